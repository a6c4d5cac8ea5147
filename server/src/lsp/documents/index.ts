// Writing a document or the configuration.
import type { Feature } from "../feature";
import { headerCompletions } from "./header-completions";
import { explanations } from "./hover";
import { definitions, references, symbols } from "./navigation";
import { projectProblems, remarks } from "./remarks";
import { sqlCompletions } from "./sql-completions";

export const DOCUMENTS: Feature = {
  remarks,
  projectProblems,
  completions: (file, offset) => [...headerCompletions(file, offset), ...sqlCompletions(file, offset)],
  explanations,
  definitions,
  references,
  symbols,
};
