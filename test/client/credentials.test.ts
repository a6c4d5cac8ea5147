// The editor's account is a stand-in here: a real one needs a person and Microsoft's servers.
import { beforeEach, expect, it, vi } from "vitest";
import { Credentials } from "../../client/src/credentials";

const editor = vi.hoisted(() => ({ trusted: true, tenant: "", typed: "", allowed: new Set(), prompts: [] }));

vi.mock("vscode", () => ({
  workspace: {
    get isTrusted() {
      return editor.trusted;
    },
    getConfiguration: () => ({ get: () => editor.tenant }),
  },
  window: { showInputBox: async ({ title }) => editor.prompts.push(title) && editor.typed },
  authentication: {
    async getSession(provider, scopes, { createIfNone }) {
      const accessToken = [provider, ...scopes].join(" ");
      if (createIfNone && !editor.allowed.has(accessToken))
        editor.prompts.push(accessToken) && editor.allowed.add(accessToken);
      return editor.allowed.has(accessToken) ? { accessToken } : undefined;
    },
  },
}));

let credentials: Credentials;

beforeEach(() => {
  Object.assign(editor, { trusted: true, tenant: "", typed: "secret", allowed: new Set(), prompts: [] });
  const stored = new Map();
  credentials = new Credentials({
    get: stored.get.bind(stored),
    store: stored.set.bind(stored),
    delete: stored.delete.bind(stored),
  });
});

async function connect() {
  if (!(await credentials.token("rest"))) throw new Error("no token for rest");
  if (!(await credentials.token("sql"))) throw new Error("no token for sql");
  if (!(await credentials.variable("/a", "KEY"))) throw new Error("no KEY");
}

it("prompts only when the user asks to connect, and then once for each need", async () => {
  await expect(connect()).rejects.toThrow("no token for rest");
  expect(editor.prompts).toEqual([]);
  await credentials.prompting(connect);
  await credentials.prompting(connect);
  expect(editor.prompts).toEqual(["microsoft rest", "microsoft sql", "Value of ${KEY}"]);
});

it("gives up with the connection's error when a prompt is dismissed", async () => {
  editor.typed = undefined;
  await expect(credentials.prompting(connect)).rejects.toThrow("no KEY");
});

it("signs in to the tenant of the settings", async () => {
  editor.tenant = "tenant-id";
  expect(await credentials.signInFor("sql")).toBe("microsoft sql VSCODE_TENANT:tenant-id");
});

it("gives nothing to another project, or in an untrusted workspace", async () => {
  await credentials.prompting(connect);
  expect(await credentials.variable("/b", "KEY")).toBeUndefined();
  editor.trusted = false;
  expect([await credentials.variable("/a", "KEY"), await credentials.token("sql")]).toEqual([undefined, undefined]);
});
