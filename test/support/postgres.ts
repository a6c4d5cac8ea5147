import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import pg from "pg";
import { findProgram } from "./tools";

export const postgresProgram = findProgram("postgres", "/usr/lib/postgresql/15/bin");

/** Any role that a test creates must give its password. */
const ACCESS = "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n";

/** PostgreSQL refuses to run as root. */
function owner(): { uid?: number; gid?: number } {
  if (process.getuid?.() !== 0) return {};
  const id = (flag: string) => Number(execFileSync("id", [flag, "nobody"]));
  return { uid: id("-u"), gid: id("-g") };
}

export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

/** A throwaway server on loopback, with logical replication. */
export async function startPostgres(settings = {}) {
  const program = postgresProgram ?? "postgres";
  const directory = mkdtempSync(join(tmpdir(), "heddle-postgres-"));
  const options = { ...owner(), cwd: directory };
  if (options.uid && options.gid) chownSync(directory, options.uid, options.gid);
  const initdb = join(dirname(program), "initdb");
  execFileSync(initdb, ["-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"], options);

  writeFileSync(join(directory, "data", "pg_hba.conf"), ACCESS);

  const port = await freePort();
  const all = {
    port,
    listen_addresses: "127.0.0.1",
    unix_socket_directories: "",
    wal_level: "logical",
    max_replication_slots: 50,
    fsync: "off",
    lc_messages: "C",
    ...settings,
  };
  const flags = Object.entries(all).map(([name, value]) => `--${name}=${value}`);
  const server = spawn(program, ["-D", "data", ...flags], { ...options, stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(server, "exit");
  await new Promise<void>((resolve, reject) => {
    let log = "";
    server.stderr.on("data", (text) => {
      log = (log + text).slice(-4000);
      if (log.includes("ready to accept connections")) resolve();
    });
    exited.then(() => reject(new Error(log)));
  });

  const urlOf = (database: string) => `postgres://postgres@127.0.0.1:${port}/${database}`;
  /** Runs statements on a connection of their own, and gives the last one's rows as text. */
  const sqlOn = (database: string) => async (text: string) => {
    const client = new pg.Client({ connectionString: urlOf(database), types: { getTypeParser: () => String } });
    await client.connect();
    try {
      return [await client.query({ text, rowMode: "array" })].flat().at(-1)?.rows;
    } finally {
      await client.end();
    }
  };

  let databases = 0;
  return {
    /** An empty database. */
    async database() {
      const name = `source_${++databases}`;
      await sqlOn("postgres")(`create database ${name}`);
      return { name, url: urlOf(name), sql: sqlOn(name) };
    },
    async stop() {
      server.kill("SIGQUIT");
      await exited;
      rmSync(directory, { recursive: true, force: true });
    },
  };
}
