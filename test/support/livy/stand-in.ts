// Livy's REST protocol in front of a real Python interpreter, as Apache Livy 0.9 and Fabric document it.
// Apache publishes no runnable Livy to Maven Central.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import type { Answer, Received } from "../listen";

export interface Python {
  executable: string;
  /** A file that defines `new_session()`. */
  prelude: string;
  env?: Record<string, string>;
  cwd?: string;
}

/** Tests and the benchmark both run from the repository's root. */
export const SCRIPTS = resolve("test/support/livy");

export const NO_SPARK: Python = { executable: "python3", prelude: join(SCRIPTS, "no_spark.py") };

/** A Python process that runs statements in turn, each in the globals of its own session. */
export function startInterpreter({ executable, prelude, env, cwd }: Python) {
  const child = spawn(executable, ["-B", join(SCRIPTS, "interpreter.py"), prelude], {
    cwd,
    env: { ...process.env, PYTHONPATH: SCRIPTS, ...env },
  });
  let complaints = "";
  child.stderr.on("data", (chunk) => {
    complaints = `${complaints}${chunk}`.slice(-4000);
  });
  child.stdin.on("error", () => {});
  const exited = once(child, "exit");
  const outputs = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    async run(session: string, code: string) {
      child.stdin.write(`${JSON.stringify({ session, code })}\n`);
      const { value, done } = await outputs.next();
      return done ? { status: "error", ename: "InterpreterDied", evalue: complaints } : JSON.parse(value);
    },
    async stop() {
      child.kill();
      await exited;
    },
  };
}

export type Interpreter = ReturnType<typeof startInterpreter>;

interface Session {
  id: string | number;
  request: { name?: string; conf?: Record<string, string> };
  /** The states that it passes through, one at each look. The last stays. */
  states: string[];
  statements: { id: number; state: string; code: string; output: unknown }[];
  interpreter: Interpreter;
  released: boolean;
}

export class LivyStandIn {
  readonly sessions: Session[] = [];
  /** The states of the next sessions, and what they say about them. */
  startsAs = { states: ["starting", "idle"], details: {} };

  /** `interpreterFor` gives a new session its Python, which is stopped when the session is deleted. */
  constructor(
    private readonly flavour: "apache" | "fabric",
    private readonly interpreterFor: () => Interpreter,
  ) {}

  get live() {
    return this.sessions.filter(({ released }) => !released);
  }

  async answer({ method, url, body }: Received): Promise<Answer> {
    const [id, part, number] = url.pathname
      .replace(/.*\/sessions/, "")
      .split("/")
      .slice(1);
    if (id === undefined) return method === "POST" ? this.create(JSON.parse(body)) : this.list();
    const session = this.live.find((each) => String(each.id) === id);
    if (!session) return { status: 404, body: { msg: `Session '${id}' not found.` } };
    if (method === "DELETE") return this.release(session);
    if (part === undefined) {
      const state = session.states.length > 1 ? session.states.shift() : session.states[0];
      return { body: { id: session.id, name: session.request.name, state, ...this.startsAs.details } };
    }
    if (session.states[0] !== "idle") return { status: 500, body: { msg: `Session is in state ${session.states[0]}` } };
    return method === "POST" ? this.submit(session, JSON.parse(body)) : { body: session.statements[Number(number)] };
  }

  async close() {
    await Promise.all(this.live.map((session) => this.release(session)));
  }

  private create(request: Session["request"]): Answer {
    const id = this.flavour === "fabric" ? randomUUID() : this.sessions.length;
    const states = [...this.startsAs.states];
    this.sessions.push({ id, request, states, statements: [], interpreter: this.interpreterFor(), released: false });
    return this.flavour === "fabric" ? { status: 202, body: { id } } : { status: 201, body: { id, state: "starting" } };
  }

  private list(): Answer {
    const listed = this.live.map(({ id, request }) => ({ id, name: request.name }));
    return { body: { [this.flavour === "fabric" ? "items" : "sessions"]: listed } };
  }

  private submit(session: Session, { code, kind }: { code: string; kind: string }): Answer {
    if (kind !== "pyspark") return { status: 400, body: { msg: "Only pyspark is served." } };
    const statement = { id: session.statements.length, state: "running", code, output: null };
    session.statements.push(statement);
    session.interpreter
      .run(String(session.id), code)
      .then((output) => Object.assign(statement, { state: "available", output }));
    return { status: this.flavour === "fabric" ? 200 : 201, body: { ...statement } };
  }

  private async release(session: Session): Promise<Answer> {
    session.released = true;
    await session.interpreter.stop();
    return { body: { msg: "deleted" } };
  }
}
