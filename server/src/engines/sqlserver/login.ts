import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { HeddleError, messageOf } from "../../common/problem";
import { SCOPES, signIn } from "../../network/sign-in";
import { credentialsOf, type TdsLogin } from "../../network/tds/login";
import { expandVariables } from "../../project/variables";
import type { Host } from "../../system/host";
import type { SqlServerLogin } from "./settings";

export async function loginOf(root: string, settings: SqlServerLogin, host: Host): Promise<TdsLogin> {
  const expand = (text: string): Promise<string> => expandVariables(text, (name) => host.variable(name));
  const optional = async (text?: string): Promise<string | undefined> => text && expand(text);
  // One at a time, as the editor may prompt the user for each value.
  const server = await expand(settings.server);
  const user = await optional(settings.user);
  const password = await expand(settings.password ?? "");
  const domain = await optional(settings.domain);
  const ca = await optional(settings.ca);

  const credentials = credentialsOf({ user, password, domain }, () => signIn(host)(SCOPES.sql));
  const { trustServerCertificate } = settings;
  return { server, credentials, trustServerCertificate, ca: ca && (await readAuthority(resolve(root, ca))) };
}

function readAuthority(file: string): Promise<string> {
  return readFile(file, "utf8").catch((error) => {
    const message = `The estate's \`ca\` could not be read: ${messageOf(error)}.`;
    throw new HeddleError({ code: "ca_unreadable", message, help: "Name a PEM file, from the project's root." });
  });
}
