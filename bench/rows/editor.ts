// Times from the client's side of the wire. No text is typed twice, so no answer comes from a cache of plans.
import { setTimeout as pause } from "node:timers/promises";
import { counted, grouped } from "../../server/src/common/wording";
import { recordAsLoaded } from "../editor/catalogue";
import { EditorSession } from "../editor/session";
import { percentile } from "../harness/measure";
import { type Bench, type Figure, faster, type Row, within } from "../harness/row";
import { timeText } from "../harness/table";
import { ITEM } from "../installed-estate";
import { layeredEstate, type Table, withDescendants } from "../layered-estate";
import { HEDDLE } from "../tools/heddle";
import { eachPeer, narrowSeeds, timeSelection, writeProject } from "../tools/projects";

const SAMPLES = 40;
const FRAME_MILLISECONDS = 16;
const MEMORY_MEGABYTES = 300;
/** A quick typist's gap between keys. */
const KEY_MILLISECONDS = 30;
/** The server starts on its background work once typing has paused for about a quarter of this. */
const PAUSE_MILLISECONDS = 1000;

interface Action {
  /** Typed first, and not timed. */
  readonly text?: string;
  act(): Promise<unknown>;
  /** What the answer must hold. */
  readonly expected: string;
}

function actionsOf(
  session: EditorSession,
  tables: readonly Table[],
): Record<string, (seed: Table, round: number) => Action> {
  const typing = (text: string, expected: string): Action => ({ act: () => session.type(text), expected });
  const naming = (name: string, flags = ""): string => `load --name 'Stage[.]${name}' ${flags}`;
  const inName = naming("").indexOf("]") + 1;
  const sizeOf = (seed: Table): string => counted(withDescendants(seed, tables).length, "table");
  const tree = (parent: object): Promise<unknown> =>
    session.request("heddle/tree", { root: session.root, filter: {}, parent, limit: 500 });
  return {
    "narrow, just after the start": (seed) => typing(naming(seed.name.toLowerCase(), "--descendants"), sizeOf(seed)),
    narrow: (seed) => typing(naming(seed.name, "--descendants"), sizeOf(seed)),
    "misspelt name": ({ name }) => typing(`load --name 'Stgae[.]${name}'`, `Stage[.]${name}`),
    "--stale": (_, round) => typing(`load --stale --as-of ${round + 1}h`, "tables"),
    "whole estate": (_, round) => typing(`load --concurrency ${round + 1}`, counted(tables.length, "table")),
    Completion: ({ name }) => ({
      text: naming(name.slice(0, -1), `# ${name}`),
      act: () => session.ask("completion", inName + name.length - 1),
      expected: name.slice(0, -1),
    }),
    Hover: ({ name }) => ({ text: naming(name), act: () => session.ask("hover", inName), expected: name }),
    CodeLens: ({ name }) => ({
      text: naming(name, "--ancestors"),
      act: () => session.ask("codeLens"),
      expected: "Run",
    }),
    "Tree, an item": () => ({ act: () => tree({ kind: "item", item: ITEM }), expected: "Stage" }),
    "Tree, a schema": () => ({ act: () => tree({ kind: "schema", item: ITEM, schema: "Core" }), expected: "Core.T" }),
  };
}

type Sample = Record<"milliseconds" | "cpuMilliseconds", number>;

async function timeAction({ text, act, expected }: Action, session: EditorSession): Promise<Sample> {
  if (text !== undefined) await session.type(text);
  await pause(KEY_MILLISECONDS);
  const cpuBefore = session.cpuMilliseconds();
  const started = performance.now();
  const answer = await act();
  const milliseconds = performance.now() - started;
  // The kernel adds up a thread's time when it stops running.
  await pause(2);
  const cpuMilliseconds = session.cpuMilliseconds() - cpuBefore;
  const said = JSON.stringify(answer);
  if (!said.includes(expected)) throw new Error(`The server's answer lacks '${expected}': ${said.slice(0, 300)}`);
  return { milliseconds, cpuMilliseconds };
}

interface Sitting {
  readonly size: number;
  readonly startMilliseconds: number;
  readonly samples: ReadonlyMap<string, readonly Sample[]>;
  readonly peakMegabytes: number;
}

async function sit(bench: Bench, size: number): Promise<Sitting> {
  const tables = layeredEstate(size, bench.seed);
  const root = writeProject(bench, HEDDLE, tables);
  await recordAsLoaded(root);
  const started = performance.now();
  const session = new EditorSession(root);
  try {
    await session.start();
    await session.type("load --name 'Raw[.]T0'");
    const startMilliseconds = performance.now() - started;
    await pause(PAUSE_MILLISECONDS);
    const seeds = narrowSeeds(tables).slice(0, SAMPLES);
    const samples = new Map<string, Sample[]>();
    for (const [name, actionFor] of Object.entries(actionsOf(session, tables))) {
      const times: Sample[] = [];
      for (const [round, seed] of seeds.entries()) times.push(await timeAction(actionFor(seed, round), session));
      samples.set(name, times);
      await session.settle();
    }
    return { size, startMilliseconds, samples, peakMegabytes: session.peakMegabytes() ?? Number.NaN };
  } finally {
    await session.stop();
  }
}

export const editor: Row = async (bench) => {
  const small = await sit(bench, bench.size(3000));
  const large = await sit(bench, bench.size(30_000));
  const peers = await eachPeer((tool) => timeSelection(bench, tool, small.size));
  const at = ({ samples }: Sitting, name: string, share: number, clock: keyof Sample = "milliseconds"): number =>
    percentile(samples.get(name)?.map((sample) => sample[clock]) ?? [], share);
  const both = (textOf: (sitting: Sitting) => string): string =>
    [small, large].map((sitting) => `${grouped(sitting.size)}: ${textOf(sitting)}`).join("<br>");

  const figures = [...small.samples.keys()].map((name): Figure => {
    const heddle = both((sitting) => {
      const [median, p95, cpu] = [
        at(sitting, name, 0.5),
        at(sitting, name, 0.95),
        at(sitting, name, 0.5, "cpuMilliseconds"),
      ];
      return `${timeText(median)} (CPU ${timeText(cpu)}), p95 ${timeText(p95)}`;
    });
    if (/^[A-Z]/.test(name)) return { work: name, heddle };
    const growth = within(12, at(large, name, 0.5), at(small, name, 0.5), "the time for ten times the tables");
    const work = `Keystroke to diagnostics: ${name}`;
    if (name.endsWith("start")) return { work, heddle };
    if (name !== "narrow") return { work, heddle, verdicts: [growth] };
    const frame = within(1, at(large, name, 0.95), FRAME_MILLISECONDS, `a 16 ms frame at p95`);
    return {
      work,
      heddle,
      peers,
      verdicts: [faster(200, { milliseconds: at(small, name, 0.5) }, peers), frame, growth],
    };
  });
  return [
    ...figures,
    { work: "Start to first diagnostics", heddle: both(({ startMilliseconds }) => timeText(startMilliseconds)) },
    {
      work: "The server's peak memory",
      heddle: both(({ peakMegabytes }) => `${Math.round(peakMegabytes)} MB`),
      verdicts: [within(1, large.peakMegabytes, MEMORY_MEGABYTES, `${MEMORY_MEGABYTES} MB`)],
    },
  ];
};
