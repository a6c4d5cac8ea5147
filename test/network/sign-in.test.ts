import { afterEach, expect, it, vi } from "vitest";
import { SCOPES, signIn } from "../../server/src/network/sign-in";
import { fakeAzureCli } from "../support/azure-cli";

afterEach(() => vi.unstubAllEnvs());

function terminal(options = {}, variables = {}) {
  const az = fakeAzureCli(options);
  for (const [name, value] of Object.entries(az.env)) vi.stubEnv(name, value);
  return { az, tokens: signIn({ interactive: false, variable: async (name) => variables[name] }) };
}

it("asks the Azure CLI once for each scope, however many nodes ask at once", async () => {
  const { az, tokens } = terminal();
  await Promise.all([SCOPES.sql, SCOPES.oneLake, SCOPES.sql, SCOPES.sql].map((scope) => tokens(scope)));
  expect(az.asked()).toEqual(["https://database.windows.net", "https://storage.azure.com"]);
});

it("renews a token that is about to expire", async () => {
  const { tokens } = terminal({ minutes: 4 });
  expect(await tokens(SCOPES.sql)).not.toBe(await tokens(SCOPES.sql));
});

it("renews a token that a service refused", async () => {
  const { tokens } = terminal();
  expect(await tokens(SCOPES.sql)).not.toBe(await tokens(SCOPES.sql, true));
});

it("says how to sign in", async () => {
  await expect(terminal({ signedIn: false }).tokens(SCOPES.sql)).rejects.toMatchObject({
    problems: [{ code: "sign_in_failed", help: expect.stringContaining("az login") }],
  });
});

it("never uses a person's rights in place of a service principal that is half set up", async () => {
  const { az, tokens } = terminal({}, { AZURE_CLIENT_SECRET: "secret" });
  await expect(tokens(SCOPES.sql)).rejects.toThrow("needs AZURE_TENANT_ID and AZURE_CLIENT_ID");
  expect(az.asked()).toEqual([]);
});

it("takes the editor's account where there is one", async () => {
  const host = { interactive: true, variable: async () => undefined, token: async (scope) => `editor ${scope}` };
  expect(await signIn(host)(SCOPES.sql)).toBe(`editor ${SCOPES.sql}`);
});
