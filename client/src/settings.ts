import { workspace } from "vscode";

/** The settings that package.json contributes, where each has its default. */
interface Settings {
  readonly revealOutput: "always" | "onFailure" | "never";
  readonly previewRows: number;
  readonly microsoftTenant: string;
}

export function setting<Name extends keyof Settings>(name: Name): Settings[Name] {
  return workspace.getConfiguration("heddle").get(name) as Settings[Name];
}
