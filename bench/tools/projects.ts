// The layered estate as each tool's project, built once for all the rows that use it.
import { checkWork } from "../harness/duckdb";
import { type Timing, typical } from "../harness/measure";
import { once } from "../harness/once";
import { orLeftOut, Unavailable } from "../harness/peers";
import { type Bench, type PeerTimings, writeFiles } from "../harness/row";
import { layeredEstate, queryOf, type Table, withDescendants } from "../layered-estate";
import { DBT_CORE } from "./dbt";
import { SQLBUILD } from "./sqlbuild";
import { SQLMESH } from "./sqlmesh";
import type { Tool } from "./tool";

export const PEER_TOOLS = [DBT_CORE, SQLMESH, SQLBUILD];

const BUILD_LIMIT_MILLISECONDS = 40_000;

/** Asks each peer in turn. */
export async function eachPeer(time: (tool: Tool) => Promise<Timing | string>): Promise<PeerTimings> {
  const timings: Record<string, Timing | string> = {};
  for (const tool of PEER_TOOLS) timings[tool.name] = await orLeftOut(() => time(tool));
  return timings;
}

export function writeProject(bench: Bench, tool: Tool, tables: readonly Table[]): string {
  const cwd = bench.directory(`${tool.name}-${tables.length}`);
  writeFiles(cwd, tool.configuration());
  for (const table of tables) writeFiles(cwd, tool.filesOf({ table, query: (refer) => queryOf(table, refer) }));
  return cwd;
}

export interface Project {
  readonly cwd: string;
  readonly tables: readonly Table[];
  readonly firstBuild: Timing;
}

const projects = once<Project>();

export function firstBuiltProject(bench: Bench, tool: Tool, size: number): Promise<Project> {
  return projects(`${tool.name} ${size}`, async () => {
    const tables = layeredEstate(size, bench.seed);
    const cwd = writeProject(bench, tool, tables);
    return { cwd, tables, firstBuild: await tool.run(cwd, tool.build, BUILD_LIMIT_MILLISECONDS) };
  });
}

/** A project whose caches are warm. To time a peer with cold ones would flatter Heddle. */
export async function builtProject(bench: Bench, tool: Tool, size: number): Promise<Project> {
  const project = await firstBuiltProject(bench, tool, size);
  if (project.firstBuild.capped) throw new Unavailable("left out, as its first build hit the time limit");
  return project;
}

/** Tables of the second layer that have a few descendants. */
export function narrowSeeds(tables: readonly Table[]): Table[] {
  const read = new Set(tables.flatMap(({ parents }) => parents));
  return tables.filter((table) => table.schema === "Stage" && read.has(table));
}

const selections = once<Timing>();

/** A new process that lists one table and its descendants, which must be just the right ones. */
export function timeSelection(bench: Bench, tool: Tool, size: number): Promise<Timing> {
  return selections(`${tool.name} ${size}`, async () => {
    const { cwd, tables } = await builtProject(bench, tool, size);
    const [seed] = narrowSeeds(tables);
    if (!seed) throw new Error("The estate is too small to select from.");
    const run = await typical(() => tool.run(cwd, tool.select(seed)));
    const answer = tool.listing?.(cwd, run.stdout) ?? run.stdout;
    const listed = new Set(answer.toUpperCase().match(/(?<=[._"])T\d+/g));
    checkWork(
      tool.name,
      [...listed].sort(),
      withDescendants(seed, tables)
        .map(({ name }) => name)
        .sort(),
    );
    return run;
  });
}
