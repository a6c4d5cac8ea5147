// From a request to its report: plan, ask, then run.
import { editedPaths, editedWarning, idsRunBy } from "../build/edited";
import { checkFormat } from "../catalogue/format";
import type { Estate } from "../estate/estate";
import type { Instant } from "../estate/instant";
import { HeddleError, type Problem } from "../estate/problem";
import { counted } from "../estate/wording";
import { preflight } from "../load/preflight";
import { reloadedTables } from "../plan/advice";
import type { Plan } from "../plan/plan";
import type { LoadRequest } from "../plan/request";
import { planSelecting } from "../project/power-bi";
import { now } from "../run/clock";
import type { RunListener } from "../run/events";
import { completeOutcomes, type Outcome, type RunReport } from "../run/outcome";
import type { Operation } from "./operation";

export interface LoadOrder {
  readonly request: LoadRequest;
  readonly dryRun: boolean;
  /** The saved plan that the request came from. */
  readonly plan?: string;
  /** The folder that holds the Power BI projects, where that is not the project's own. */
  readonly source?: string;
  readonly resume?: { readonly run?: string };
}

export interface LoadListener extends RunListener {
  /** Called once, before any event. A run that joins another has that one's plan and ID. */
  began(plan: Plan, runId: string, joined: boolean): void;
}

export function planOrThrow(request: LoadRequest, estate: Estate, at: Instant, source: string): Plan {
  const planning = planSelecting(request, estate, at, source);
  if (planning.outcome === "refused") throw new HeddleError(planning.problems);
  return planning.plan;
}

export async function load(operation: Operation, order: LoadOrder, listener: LoadListener): Promise<RunReport> {
  const { engine, site } = operation;
  const startedAt = now();
  await checkFormat(engine.records);
  const estate = await engine.readEstate();
  const { isAgreed, ...run } = order.resume
    ? await (await import("./resume")).resumption(engine, estate, order)
    : {
        plan: planOrThrow(order.request, estate, startedAt, order.source ?? site.root),
        label: order.plan ?? null,
        resumes: null,
        effectiveAt: startedAt,
        isAgreed: false,
      };

  let { plan } = run;
  let found: ReadonlyMap<string, Problem> | undefined;
  if (engine.installedBy === "heddle") {
    const edited = editedWarning(await editedPaths(site, engine.records, idsRunBy(plan, estate)));
    const { messages, invalid, resnapshots } = await preflight(engine.records, plan);
    plan = { ...plan, messages: [...plan.messages, ...edited, ...messages] };
    found = invalid;
    if (resnapshots.length > 0 && !order.dryRun && !isAgreed) {
      await operation.confirm(
        `--resnapshot will copy ${counted(resnapshots.length, "table")} again in full.`,
        resnapshots,
      );
    }
  } else {
    found = await (await engine.executor(estate)).invalidNodes?.(plan, order.dryRun);
  }
  const invalid = new Map(found);
  for (const node of plan.nodes) if (node.invalid) invalid.set(node.id, node.invalid);

  if (order.dryRun) {
    const known = plan.nodes.map(({ id }): Outcome | undefined =>
      invalid.has(id) ? { status: "invalid", problem: invalid.get(id) } : undefined,
    );
    const outcomes = completeOutcomes(plan, known, { status: "validated" });
    return { plan, outcomes, runId: null, startedAt, finishedAt: now(), interrupted: false };
  }
  const tables = reloadedTables(plan.nodes, plan.request);
  if (tables.length > 0 && !isAgreed) {
    await operation.confirm(`--reload will empty ${counted(tables.length, "table")} and load from zero.`, tables);
  }
  const { execute } = await import("./execute");
  return execute({ ...operation, estate, invalid, listener }, { ...run, plan, startedAt });
}
