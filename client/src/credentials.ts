import { authentication, type SecretStorage, window, workspace } from "vscode";
import { setting } from "./settings";

/** Secrets from the editor's secret storage, and tokens from its Microsoft account. */
export class Credentials {
  /** For each secret or token that was requested but missing, the prompt that would get it. */
  private readonly missed = new Map<string, () => Promise<string | undefined>>();

  constructor(private readonly storage: SecretStorage) {}

  /** The project's stored value of `${NAME}`. Callers try the environment first. */
  async variable(root: string, name: string): Promise<string | undefined> {
    if (!workspace.isTrusted) return undefined;
    const value = await this.storage.get(secretKey(root, name));
    if (value === undefined) this.missed.set(secretKey(root, name), () => this.askForVariable(root, name));
    return value;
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

  /** Never prompts. VS Code renews a token that is about to expire. */
  async token(scope: string): Promise<string | undefined> {
    if (!workspace.isTrusted) return undefined;
    const session = await authentication.getSession("microsoft", withTenant(scope), { silent: true });
    if (!session) this.missed.set(scope, () => this.signInFor(scope));
    return session?.accessToken;
  }

  /** Prompts only if the account has not yet been allowed this scope. */
  async signInFor(scope: string): Promise<string> {
    const session = await authentication.getSession("microsoft", withTenant(scope), { createIfNone: true });
    return session.accessToken;
  }

  /**
   * Runs `attempt`, and on failure prompts for a missing secret or token and retries, as the language server never
   * prompts. This loops because a failed connection reveals only one missing credential at a time.
   */
  async prompting(attempt: () => Promise<void>): Promise<void> {
    const asked = new Set<string>();
    for (;;) {
      this.missed.clear();
      try {
        return await attempt();
      } catch (error) {
        const [need, prompt] = [...this.missed].find(([each]) => !asked.has(each)) ?? [];
        if (need === undefined || (await prompt?.()) === undefined) throw error;
        asked.add(need);
      }
    }
  }
}

/** Secrets are stored per project, so that project A cannot send project B's password to A's server. */
function secretKey(root: string, name: string): string {
  return JSON.stringify([root, name]);
}

/** The Microsoft provider takes the tenant as an extra scope. */
function withTenant(scope: string): string[] {
  const tenant = setting("microsoftTenant");
  return tenant ? [scope, `VSCODE_TENANT:${tenant}`] : [scope];
}
