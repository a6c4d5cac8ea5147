import type { Problem } from "../../server/src/common/problem";

/** Each problem as its code and the very text that it points at. */
export function faultsIn(text: string, problems: readonly Problem[]) {
  return problems.map(({ code, place }) => `${code}: ${text.slice(place?.span?.start, place?.span?.end)}`);
}

export function sql(header: string, body = "select 1 as id") {
  return `/*\n${header}\n*/\n${body}\n`;
}

export function python(header: string, name: string, imports = "", base = "Table") {
  return `"""\n${header}\n"""\n${imports}\n\nclass ${name}(${base}):\n    def read(self):\n        return None\n`;
}
