import { authentication, type SecretStorage, window, workspace } from "vscode";
import { setting } from "./settings";

/** Secrets from the editor's secret storage, and tokens from its Microsoft account. */
export class Credentials {
  /** Scopes that the language server wanted and could not have without a prompt. */
  private readonly refusedScopes = new Set<string>();

  constructor(private readonly storage: SecretStorage) {}

  /** The project's stored value of `${NAME}`. It is asked for only where the environment has none. */
  async variable(root: string, name: string): Promise<string | undefined> {
    return workspace.isTrusted ? this.storage.get(secretKey(root, name)) : undefined;
  }

  /** Asks for a secret and stores it. An empty answer removes it. */
  async askForVariable(root: string, name: string): Promise<string | undefined> {
    const value = await window.showInputBox({
      title: `Value of \${${name}}`,
      prompt: "It is kept in the editor's secret storage, for this project only. An empty value removes it.",
      password: true,
      ignoreFocusOut: true,
    });
    if (value === "") await this.storage.delete(secretKey(root, name));
    else if (value !== undefined) await this.storage.store(secretKey(root, name), value);
    return value || undefined;
  }

  /** Never prompts. The editor renews the token when it nears its end. */
  async token(scope: string): Promise<string | undefined> {
    if (!workspace.isTrusted) return undefined;
    const session = await authentication.getSession("microsoft", withTenant(scope), { silent: true });
    if (!session) this.refusedScopes.add(scope);
    return session?.accessToken;
  }

  /** Prompts only if the account has not yet been allowed this scope. */
  async signInFor(scope: string): Promise<string> {
    const session = await authentication.getSession("microsoft", withTenant(scope), { createIfNone: true });
    this.refusedScopes.delete(scope);
    return session.accessToken;
  }

  /** Signs in for each scope that has been refused, and says whether there was one. */
  async signInForRefused(): Promise<boolean> {
    const scopes = [...this.refusedScopes];
    for (const scope of scopes) await this.signInFor(scope);
    return scopes.length > 0;
  }
}

/** Each project has its own secrets, so that one cannot send another's password to its own server. */
function secretKey(root: string, name: string): string {
  return JSON.stringify([root, name]);
}

/** The Microsoft provider takes the tenant as an extra scope. */
function withTenant(scope: string): string[] {
  const tenant = setting("microsoftTenant");
  return tenant ? [scope, `VSCODE_TENANT:${tenant}`] : [scope];
}
