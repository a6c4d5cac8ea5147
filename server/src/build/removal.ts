import type { Installed } from "../catalogue/definitions";
import { HeddleError } from "../estate/problem";
import { counted } from "../estate/wording";
import { evidenceName, isEvidence } from "../load/evidence";
import type { SchemaChange } from "../load/session";
import { countOf } from "../load/sql";
import type { BuildStep } from "./step";
import { prohibitsRebuild, type Survey } from "./survey";

/** Removes what Heddle made for a definition whose document has gone, or now declares something else. */
export async function removal(survey: Survey, { id, path, definition }: Installed): Promise<BuildStep> {
  const { key } = definition;
  const step = { id, key, action: "remove", renews: false, details: [], losses: [], schemaChanges: [] } as const;
  const lose = (count: number, unit: string): string[] => {
    if (count === 0) return [];
    if (!prohibitsRebuild(definition)) return [`drops ${counted(count, unit)}`];
    throw new HeddleError({
      code: "rebuild_prohibited",
      message: `${id} says Prohibit rebuild, and this build would drop its ${counted(count, unit)}.`,
      help: "Restore the document. To be rid of it, first build it without Prohibit rebuild.",
      place: { file: path },
    });
  };

  if (definition.kind === "folder") {
    const directory = survey.setting.targets.folderDirectory?.(key);
    if (!directory) return step;
    const { folderFiles } = await import("../sources/files/listing");
    return {
      ...step,
      directory: { path: directory, action: "remove" },
      losses: lose(folderFiles(directory).length, "file"),
    };
  }
  const shape = survey.shapeOf(key);
  // Something of another kind under the name is not what Heddle made.
  if (shape?.kind !== (definition.kind === "table" ? "table" : "view")) return step;
  const schemaChanges: SchemaChange[] = [{ action: "drop", kind: shape.kind, name: key }];
  if (shape.kind === "view") return { ...step, schemaChanges };

  const session = survey.sessionOf(key);
  const [evidence] = await session.shapesOf([evidenceName(key)]);
  if (isEvidence(evidence)) schemaChanges.push({ action: "drop", kind: "table", name: evidenceName(key) });
  return { ...step, schemaChanges, losses: lose(await countOf(session, session.nameOf(key)), "row") };
}
