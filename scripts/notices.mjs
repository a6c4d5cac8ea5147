// The licences of the libraries that the bundles hold, which must travel with every copy.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const HEADING = "Heddle's bundles hold these libraries, each under its own licence.";
const RULE = `\n\n${"-".repeat(80)}\n\n`;

const LIBRARY_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const LEGAL_FILE = /^(?:licen[cs]e|copying|notice|third-?party-?notices)/i;

function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder)
    .filter((file) => LEGAL_FILE.test(file))
    .map((file) => readFileSync(join(folder, file), "utf8").trim());
  if (texts.length === 0 && !license) throw new Error(`${name} states no licence, so it cannot be bundled.`);
  const credit = author ? [`By ${author.name ?? author}.`] : [];
  return [`${name} ${version} (${license ?? "see below"})`, ...(texts.length > 0 ? texts : credit)].join("\n\n");
}

/** Takes esbuild's metafiles. */
export function thirdPartyNotices(metafiles) {
  const bundled = metafiles.flatMap(({ outputs }) =>
    Object.values(outputs).flatMap(({ inputs }) => Object.keys(inputs)),
  );
  const folders = new Set(bundled.flatMap((path) => LIBRARY_FOLDER.exec(path) ?? []));
  const notices = new Set([...folders].map(noticeOf).sort());
  return `${[HEADING, ...notices].join(RULE)}\n`;
}
