/** The options with which a command says where it runs. Paths are absolute. */
export interface EstateChoice {
  readonly project?: string;
  readonly estate?: string;
  readonly workspace?: string;
  readonly workspaceConfig?: string;
  readonly catalogue?: string;
  readonly environment?: string;
}

/** Whether the options name an estate, so that no default applies. */
export function namesEstate({ estate, workspace, workspaceConfig }: EstateChoice): boolean {
  return (estate ?? workspace ?? workspaceConfig) !== undefined;
}
