// The peers come from PyPI at pinned versions, each in a Python environment of its own.
import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { toolsDirectory } from "../../test/support/tools";
import { type Command, measure, type Run, type Timing } from "./measure";

export interface Peer {
  /** Names its environment too. */
  readonly name: string;
  readonly packages: readonly string[];
  /** Dependencies that it runs without. */
  readonly without?: readonly string[];
  /** As uv writes a version, such as `>=3.12`. It must be on the PATH. */
  readonly python?: string;
}

const NO_TELEMETRY = {
  DO_NOT_TRACK: "1",
  DBT_SEND_ANONYMOUS_USAGE_STATS: "false",
  SQLMESH__DISABLE_ANONYMIZED_ANALYTICS: "true",
  RUNTIME__DLTHUB_TELEMETRY: "false",
};

const environmentOf = (name: string): string => join(toolsDirectory, "peers", name);

/** A peer that cannot be had here. The table names it and says why. */
export class Unavailable extends Error {}

function uv(args: readonly string[], input = ""): void {
  const program = join(environmentOf("uv"), "bin", "uv");
  if (!existsSync(program)) {
    execFileSync("python3", ["-m", "venv", environmentOf("uv")]);
    execFileSync(join(environmentOf("uv"), "bin", "pip"), ["install", "--quiet", "uv==0.14.0"]);
  }
  const env = { ...process.env, UV_NATIVE_TLS: "1", UV_PYTHON_DOWNLOADS: "never" };
  execFileSync(program, ["--quiet", ...args], { env, input, stdio: "pipe" });
}

const failures = new Map<Peer, Unavailable>();

/** Installs the peer unless it is there, and gives the path of one of its programs. */
export function peerProgram(peer: Peer, program: string): string {
  const { name, packages, without = [], python = "3" } = peer;
  const home = environmentOf(name);
  const receipt = join(home, `installed-${encodeURIComponent(packages.join())}`);
  if (!existsSync(receipt) && !failures.has(peer)) {
    console.error(`Installing ${packages.join(" ")}`);
    try {
      uv(["venv", "--allow-existing", "--python", python, home]);
      // Byte code is compiled now, or the first timed run would pay for it.
      uv(
        ["pip", "install", "--python", home, "--compile-bytecode", "--excludes", "-", ...packages],
        without.join("\n"),
      );
      writeFileSync(receipt, "");
    } catch (error) {
      const output = String(error);
      console.error(output.slice(-600));
      const reason = /failed to download/i.test(output) ? "cannot be installed offline" : "could not be installed";
      failures.set(peer, new Unavailable(/No interpreter/.test(output) ? `needs Python ${python}` : reason));
    }
  }
  const failure = failures.get(peer);
  if (failure) throw failure;
  return join(home, "bin", program);
}

/** Times one of a peer's programs, with its telemetry off. */
export async function runPeer(peer: Peer, command: Command): Promise<Run> {
  return measure({ ...command, program: peerProgram(peer, command.program), env: { ...NO_TELEMETRY, ...command.env } });
}

/** The timing, or the reason why its peer is left out. Any other failure is the row's. */
export async function orLeftOut<Result = Timing>(work: () => Promise<Result>): Promise<Result | string> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Unavailable) return error.message;
    throw error;
  }
}
