// Refreshes a semantic model through Power BI's enhanced refresh, the only kind that can be watched and cancelled.
import * as z from "zod/mini";
import { parsedJson } from "../../common/json";
import { HeddleError, messageOf, type Problem } from "../../common/problem";
import { HttpError, hasStatus, jsonOf } from "../../network/http/reply";
import { NO_ROWS, type NodeResult } from "../../run/executor";
import { poll } from "../../system/poll";
import { bindDataSources, type Model } from "./model-connections";
import type { FabricServices } from "./services";

const refreshState = z.object({
  status: z.string(),
  extendedStatus: z.nullish(z.string()),
  startTime: z.nullish(z.string()),
  endTime: z.nullish(z.string()),
  messages: z.nullish(z.array(z.object({ type: z.nullish(z.string()), message: z.nullish(z.string()) }))),
  serviceExceptionJson: z.nullish(z.string()),
});
type RefreshState = z.infer<typeof refreshState>;

const UNDER_WAY = new Set(["Unknown", "NotStarted", "InProgress"]);
const ENDED = new Set(["Completed", "Failed", "Disabled", "Cancelled"]);
const MAY_STILL_BE_RUNNING = "The refresh had started, and may still be running. See the model's refresh history.";
const CANCEL_TIMEOUT_MILLISECONDS = 10_000;

export async function refreshModel(services: FabricServices, model: Model, signal: AbortSignal): Promise<NodeResult> {
  // Direct Lake reads as the signed-in user, which a bound connection would override.
  const unreached = model.directLake ? [] : await bindDataSources(services, model, signal);
  const refreshes = `groups/${model.workspaceId}/datasets/${model.id}/refreshes`;
  const requestId = await start(services, refreshes, signal);
  const state = await watch(services, `${refreshes}/${requestId}`, signal);

  const succeeded = state.status === "Completed";
  const message = succeeded ? null : failureText(state);
  const { status, startTime: start_time = null, endTime: end_time = null } = state;
  const notes = unreached.map(
    (path): Problem => ({
      code: "connection_missing",
      message: `The model reads ${path}, and no connection has that path.`,
      help: "If the refresh fails, create one in Fabric.",
    }),
  );
  return {
    outcome: succeeded ? "succeeded" : "failed",
    counts: NO_ROWS,
    problem: message ? { code: "primitive_failure", message } : undefined,
    notes,
    details: { rows: { status, request_id: requestId, start_time, end_time, error_message: message, succeeded } },
  };
}

async function start({ powerBi }: FabricServices, path: string, signal: AbortSignal): Promise<string> {
  const body = { type: "full", commitMode: "transactional", retryCount: 0 };
  try {
    const { headers, label } = await powerBi.send({ method: "POST", path, body, startsWork: true, signal });
    const named = [headers.location?.split("/").at(-1), headers["x-ms-request-id"]];
    const id = named.find((each) => z.guid().safeParse(each).success);
    if (id) return id;
    throw new HttpError(`${label}: the reply names no refresh.`, { retryable: false, outcomeUnknown: true });
  } catch (error) {
    if (!(error instanceof HttpError)) throw error;
    const busy = hasStatus(error, 400, 409) && /in progress|already (executing|running)/i.test(error.message);
    if (!busy && !error.outcomeUnknown) throw error;
    const help = busy
      ? "A model takes one refresh at a time."
      : "The refresh may have started. See the model's refresh history.";
    throw new HeddleError(
      { code: "primitive_failure", message: error.message, help },
      { retryable: busy || error.retryable },
    );
  }
}

async function watch(services: FabricServices, path: string, signal: AbortSignal): Promise<RefreshState> {
  try {
    return await poll(services.polling(signal), async () => {
      const reply = await services.powerBi.send({ path, signal });
      const state = jsonOf(reply, refreshState);
      const underWay = reply.status === 202 ? !ENDED.has(state.status) : UNDER_WAY.has(state.status);
      return underWay ? {} : { done: state };
    });
  } catch (error) {
    if (signal.aborted) await cancel(services, path);
    if (signal.aborted || !(error instanceof HeddleError)) throw error;
    throw new HeddleError({ ...error.problems[0], help: MAY_STILL_BE_RUNNING }, { retryable: error.retryable });
  }
}

async function cancel({ powerBi }: FabricServices, path: string): Promise<void> {
  const signal = AbortSignal.timeout(CANCEL_TIMEOUT_MILLISECONDS);
  try {
    await powerBi.send({ method: "DELETE", path, signal });
  } catch (error) {
    const message = `The run was stopped, but the refresh could not be cancelled: ${messageOf(error)}`;
    throw new HeddleError({ code: "interrupted", message, help: MAY_STILL_BE_RUNNING }, { retryable: true });
  }
}

/** The service repeats a cause for each table, or says only that a table was cancelled. Each cause is kept once. */
function failureText({ status, extendedStatus, messages, serviceExceptionJson }: RefreshState): string {
  const errors = messages?.filter(({ type }) => type !== "Warning").map(({ message }) => message);
  const all = [...new Set(sentencesIn([errors, serviceExceptionJson]))];
  const causes = all.filter((sentence) => !sentence.includes("because another operation in the transaction failed"));
  const said = (causes.length > 0 ? causes : all).join("; ");
  return `The refresh ended as ${extendedStatus ?? status}${said ? `: ${said}` : "."}`;
}

const MESSAGE_FIELDS = ["errorDescription", "message", "error", "pbi.error", "details", "detail", "value"];

/** Causes arrive as JSON inside strings inside JSON. */
function sentencesIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(sentencesIn);
  if (typeof value === "string") {
    const inner = parsedJson(value);
    return typeof inner === "object"
      ? sentencesIn(inner)
      : [value.replace(/<\/?(oii|pii|ccon)>/g, "").trim()].filter(Boolean);
  }
  const fields = z.record(z.string(), z.unknown()).safeParse(value).data;
  if (!fields) return [];
  const sentences = MESSAGE_FIELDS.flatMap((name) => sentencesIn(fields[name]));
  return sentences.length > 0 ? sentences : sentencesIn(fields.errorCode ?? fields.code);
}
