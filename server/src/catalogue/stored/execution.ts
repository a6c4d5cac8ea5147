// What a run was asked to do, and how its steps added up.
import * as z from "zod";
import type { Plan } from "../../plan/plan";
import { storedJson, unchanged } from "./json";
import { instant, problem, texts } from "./parts";

const request = z.object({
  items: texts,
  names: texts,
  ancestors: z.boolean(),
  descendants: z.boolean(),
  ordered: z.boolean().default(false),
  stale: z.boolean(),
  asOf: z.union([z.object({ instant }), z.object({ ageMicroseconds: z.number() })]).optional(),
  reload: z.boolean(),
  policy: z.enum(["fail_fast", "continue_on_error", "fault_tolerant"]),
  abortOn: texts,
  ignoreStabilityThreshold: z.boolean(),
  concurrency: z.number().optional(),
  step: z.string().optional(),
  startCursor: z.string().optional(),
  endCursor: z.string().optional(),
  follow: z.boolean(),
  maxDurationMicroseconds: z.number().optional(),
  resnapshot: z.boolean(),
});

const message = z.object({
  ...problem.shape,
  severity: z.enum(["error", "warning", "info"]),
  word: z.object({ field: request.keyof(), index: z.number().optional() }).optional(),
  addition: z.string().optional(),
});

const plan = z.object({ request, items: texts, messages: z.array(message) });

/** A plan without its nodes, which are stored as steps. */
export type RecordedPlan = Pick<Plan, "request" | "items" | "messages">;

export const STORED_PLAN = storedJson("plan", plan, {
  fromStored: (stored): RecordedPlan => stored,
  toStored: ({ request, items, messages }) => ({ request, items, messages }),
});

/** How many steps ended in each status. */
export const STORED_TOTALS = storedJson(
  "totals",
  z.record(z.string(), z.number()),
  unchanged<Readonly<Record<string, number>>>(),
);
