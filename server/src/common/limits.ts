/** Far above real use. Past one of these a file is refused at once, so that no file can stall the editor. */
export const LIMITS = {
  /** In characters. */
  documentSize: 4_000_000,
  yamlSize: 1_000_000,
  /** Lists and mappings within one another. */
  yamlDepth: 32,
  /** Brackets, or T-SQL blocks, within one another. */
  sqlDepth: 1_000,
  problemsInFile: 100,
} as const;
