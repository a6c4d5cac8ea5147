// A node in the shape of Weaver's reports. The JSON report and the Log's details both hold it.

import { isoText } from "../../common/instant";
import { type Problem, placeText } from "../../common/problem";
import { itemId } from "../../estate/identity";
import type { Work } from "../../estate/lanes";
import { isLoad, type PlanNode } from "../../plan/plan";
import { elapsedOf, isFailure, type Outcome } from "../../run/outcome";
import { dispatchLocationOf, type PrimitiveKind, primitiveKindOf } from "./loads";

/** The fields that a report needs from a node, whether it comes from a fresh plan or a past run. */
export interface ReportedNode extends Work {
  readonly id: string;
  /** Null for a node that loads no object. */
  readonly logicalId: string | null;
  readonly dispatchLocation: string | null;
}

export function reportedNode(node: PlanNode): ReportedNode {
  const { id, kind, target } = node;
  const logicalId = isLoad(node) ? node.subject.id : null;
  return { id, kind, target, logicalId, dispatchLocation: dispatchLocationOf(node) };
}

export interface MessageJson {
  readonly severity: "error" | "warning" | "info";
  readonly code: string;
  readonly message: string;
  readonly detail: string | null;
  readonly source: string | null;
  readonly executor?: string;
  /** Heddle's own finer code, where `code` is one of Weaver's. */
  readonly reason?: string;
  readonly place?: string;
}

export function messageJson(
  severity: MessageJson["severity"],
  problem: Problem,
  source: string | null,
  code = problem.code,
): MessageJson {
  return {
    severity,
    code,
    message: problem.message,
    detail: problem.help ?? null,
    source,
    executor: problem.executor,
    reason: code === problem.code ? undefined : problem.code,
    place: problem.place && placeText(problem.place),
  };
}

function messagesOf(kind: PrimitiveKind, { status, problem, unexpected, result }: Outcome): MessageJson[] {
  const notes = (result?.notes ?? []).map((note) => messageJson("info", note, kind));
  if (!problem || status === "pending") return notes;
  const failure = kind === "endpoint_refresh" ? "endpoint_refresh_failure" : "primitive_failure";
  const main = (): MessageJson => {
    if (status === "blocked") return messageJson("error", problem, "run.runner");
    if (status === "invalid")
      return messageJson(
        "error",
        problem,
        problem.code === "catalogue_binding_invalid" ? "run.identity" : "run.resolution",
      );
    if (unexpected) return messageJson("error", problem, "run.dispatch", "dispatch_exception");
    if (problem.code === "result_contract_invalid") return messageJson("error", problem, kind);
    if (status === "failed") return messageJson("error", problem, kind, failure);
    return messageJson(
      "warning",
      problem,
      kind,
      status === "succeeded_with_rejects" ? "primitive_rejects" : problem.code,
    );
  };
  return [main(), ...notes];
}

function rowsOf({ status, ran, result, problem }: Outcome): Record<string, unknown> | null {
  if (!ran) return null;
  const errorMessage = problem?.message ?? null;
  if (!result) return { succeeded: false, error_message: errorMessage };
  return {
    succeeded: !isFailure(status) && status !== "succeeded_with_rejects",
    rows_read: result.counts.read,
    rows_inserted: result.counts.inserted,
    rows_updated: result.counts.updated,
    rows_deleted: result.counts.deleted,
    rows_rejected: result.counts.rejected,
    error_message: errorMessage,
    bookmark_datetime: result.bookmark ? isoText(result.bookmark) : null,
    is_static_skip: status === "skipped",
    is_refusal: result.outcome === "refused",
  };
}

export interface NodeJson extends Readonly<Record<string, unknown>> {
  readonly messages: readonly MessageJson[];
}

export function weaverNodeJson(node: ReportedNode, outcome: Outcome, dryRun = false): NodeJson {
  const { status, ran, result } = outcome;
  const kind = primitiveKindOf(node);
  const unreached = !dryRun && (status === "blocked" || status === "pending");
  return {
    node_id: node.id,
    logical_id: node.logicalId,
    physical_target: itemId(node.target),
    primitive_kind: kind,
    dispatch_location: unreached ? null : node.dispatchLocation,
    status,
    executed: ran !== undefined,
    started_at: ran ? isoText(ran.startedAt) : null,
    finished_at: ran ? isoText(ran.finishedAt) : null,
    rows: rowsOf(outcome),
    messages: messagesOf(kind, outcome),
    ...result?.details,
  };
}

/** Weaver's fields, and Heddle's beside them. */
export function nodeJson(node: ReportedNode, outcome: Outcome, dryRun = false): NodeJson {
  return Object.assign(weaverNodeJson(node, outcome, dryRun), {
    retryable: outcome.retryable ?? false,
    duration_seconds: outcome.ran ? elapsedOf(outcome) / 1000 : null,
    position: outcome.result?.position,
  });
}
