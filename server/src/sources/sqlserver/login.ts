// A SQL Server connection, as a URL or as the `Key=value;` string that Azure and .NET hand out.
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { unescape as percentDecoded } from "node:querystring";
import { HeddleError } from "../../common/problem";
import { SCOPES, signIn } from "../../network/sign-in";
import { credentialsOf, type TdsLogin } from "../../network/tds/login";
import type { Settings } from "../settings";
import type { SourceContext } from "../source";

const URL_FORM = /^(?:sqlserver|mssql):\/\/(?:([^:/?]*)(?::([^/?]*))?@)?([^/?@]+)(?:\/([^?@]*))?(?:\?([^@]*))?$/is;
const PAIR = /([^=;]*)(?:=\s*(?:"((?:[^"]|"")*)"|'((?:[^']|'')*)'|\{((?:[^}]|\}\})*)\}|([^;]*))\s*)?(?:;|$)/gy;

const SYNONYMS: Readonly<Record<string, string>> = {
  datasource: "server",
  address: "server",
  initialcatalog: "database",
  userid: "user",
  uid: "user",
  pwd: "password",
};

function keyOf(written: string): string {
  const key = written.toLowerCase().replace(/[\s_]/g, "");
  return SYNONYMS[key] ?? key;
}

/** A connection string's settings by canonical name, such as `user` for `User Id`. Invalid text gives no `server`. */
export function parseConnection(text: string): Map<string, string> {
  const [url, user = "", password = "", server = "", database = "", query = ""] = URL_FORM.exec(text) ?? [];
  if (url) {
    const parts = Object.entries({ user, password, server, database }).filter(([, value]) => value !== "");
    const options = [...new URLSearchParams(query)].map(([key, value]) => [keyOf(key), value] as const);
    return new Map([...options, ...parts.map(([key, value]) => [key, percentDecoded(value)] as const)]);
  }
  return new Map(
    [...text.matchAll(PAIR)].map(([, key = "", double, single, braced, plain = ""]) => [
      keyOf(key),
      double?.replaceAll('""', '"') ?? single?.replaceAll("''", "'") ?? braced?.replaceAll("}}", "}") ?? plain.trim(),
    ]),
  );
}

export async function loginOf(
  name: string,
  settings: Settings,
  { deployment, host }: SourceContext,
): Promise<TdsLogin> {
  const written = settings.connection(name);
  // A variable that stands for one value of a `Key=value;` string is quoted, so that it may hold a semicolon.
  const quoted = written.replace(/=\s*(\$\{\w+\})\s*(?=;|$)/g, '="$1"');
  const isPairs = /^[^:$]*=/.test(written);
  const text = isPairs
    ? await settings.expand(quoted, (value) => value.replaceAll('"', '""'))
    : await settings.expandUrl(written);
  const {
    server,
    database,
    user,
    password = "",
    domain,
    ca,
    trustservercertificate = "",
  } = Object.fromEntries(parseConnection(text));
  const invalid = (message: string, help: string): HeddleError =>
    new HeddleError({ code: "connection_invalid", message, help });
  if (!server) {
    const help =
      "Write sqlserver://user:password@host:1433/database, or Server=host;Database=name;User Id=user;Password=….";
    throw invalid(`The connection ${name} names no SQL Server.`, help);
  }
  const credentials = credentialsOf({ user: user || undefined, password, domain }, () => signIn(host)(SCOPES.sql));
  const unreadable = (): never => {
    throw invalid(
      `The connection ${name} names a \`ca\` that cannot be read.`,
      "Give its path from the project's root.",
    );
  };
  return {
    server,
    database,
    credentials,
    ca: ca && (await readFile(resolve(deployment.root, ca), "utf8").catch(unreadable)),
    trustServerCertificate: /^(true|yes)$/i.test(trustservercertificate),
  };
}
