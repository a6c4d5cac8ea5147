import { workspace } from "vscode";

/** The extension's settings. package.json declares them and their defaults. */
interface Settings {
  readonly revealOutput: "always" | "onFailure" | "never";
  readonly previewRows: number;
  readonly microsoftTenant: string;
}

export function setting<Name extends keyof Settings>(name: Name): Settings[Name] {
  return workspace.getConfiguration("heddle").get(name) as Settings[Name];
}
