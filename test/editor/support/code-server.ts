import { execFile, execFileSync, spawn } from "node:child_process";
import { cpSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { chromium } from "playwright-core";
import { findProgram, toolsDirectory } from "../../support/outside";

export const programs = {
  "code-server": findProgram("code-server", join(toolsDirectory, "code-server", "bin")),
  chromium: findProgram("chromium"),
};

const run = promisify(execFile);

/** Serves a workbench whose profile, under `home`, holds only the packaged extension and the driver. */
export async function startCodeServer(home: string, driverSocket: string) {
  const program = programs["code-server"] as string;
  const extensions = join(home, "extensions");
  const profile = ["--config", join(home, "config.yml"), "--user-data-dir", home, "--extensions-dir", extensions];
  const env = {
    ...process.env,
    PATH: `${dirname(program)}${delimiter}${process.env.PATH}`,
    EXTENSIONS_GALLERY: "{}",
    HEDDLE_TEST_SOCKET: driverSocket,
  };

  cpSync("test/editor/driver", join(extensions, "driver"), { recursive: true });
  // Packaging takes longer than most scenarios, so it can be left out while one is being written.
  if (process.env.HEDDLE_TEST_UNPACKAGED) {
    symlinkSync(resolve("."), join(extensions, "heddle"));
  } else {
    await run(process.execPath, ["scripts/package.mjs", "--out", home]);
    const vsix = join(home, `heddle-${process.platform}-${process.arch}.vsix`);
    await run(program, [...profile, "--install-extension", vsix], { env });
  }

  const offline = ["--disable-telemetry", "--disable-update-check", "--disable-proxy"];
  const serving = ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--ignore-last-opened"];
  const server = spawn(program, [...profile, ...offline, ...serving], { env, stdio: ["ignore", "pipe", "ignore"] });
  const pid = server.pid as number;
  for await (const line of createInterface({ input: server.stdout })) {
    const [, url] = /listening on (http:\S+)/.exec(line) ?? [];
    if (!url) continue;
    server.stdout.resume();
    return { url, stop: () => endProcesses([{ pid }, ...descendantsOf(pid)]) };
  }
  throw new Error("code-server ended before it listened.");
}

export function startBrowser() {
  return chromium.launch({
    executablePath: programs.chromium,
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--disable-quic",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
}

export function descendantsOf(root: number) {
  const table = execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,args="], { encoding: "utf8" });
  const all = [...table.matchAll(/^\s*(\d+)\s+(\d+) (.*)$/gm)].map(([, pid, parent, command = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    command,
  }));
  const family = new Set([root]);
  for (const member of family) for (const { pid, parent } of all) if (parent === member) family.add(pid);
  return all.filter(({ pid }) => pid !== root && family.has(pid));
}

/** Extension hosts outlive both the browser and the server that started them. */
function endProcesses(processes: { pid: number }[]) {
  for (const { pid } of processes) {
    try {
      process.kill(pid, "SIGKILL");
    } catch {
      // It has ended by itself.
    }
  }
}
