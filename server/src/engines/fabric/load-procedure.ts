// Calls the procedure that Weaver installed to load a Warehouse table. The runner, not the procedure, records the load.
import * as z from "zod/mini";
import { parseInstant } from "../../common/instant";
import { HeddleError } from "../../common/problem";
import { dottedName, itemId } from "../../estate/identity";
import type { ResultSet } from "../../network/tds/connection";
import { failedWith, TdsError } from "../../network/tds/errors";
import type { TdsPool } from "../../network/tds/pool";
import type { LoadNode } from "../../plan/plan";
import type { LoadRequest } from "../../plan/request";
import type { NodeResult } from "../../run/executor";
import { qualified, textLiteral } from "../../sql/tsql";

const count = z.pipe(z.string(), z.transform(Number));
const instant = z.pipe(
  z.string(),
  z.transform((text) => parseInstant(text)?.instant),
);

const outputs = z.object({
  succeeded: z.boolean(),
  rows_read: count,
  rows_inserted: count,
  rows_updated: count,
  rows_deleted: count,
  rows_rejected: count,
  error_message: z.nullable(z.string()),
  bookmark_datetime: z.nullable(instant),
  is_static_skip: z.nullable(z.boolean()),
  is_refusal: z.nullable(z.boolean()),
});

const OUTPUT_TYPES: Record<keyof z.infer<typeof outputs>, string> = {
  succeeded: "bit",
  rows_read: "bigint",
  rows_inserted: "bigint",
  rows_updated: "bigint",
  rows_deleted: "bigint",
  rows_rejected: "bigint",
  error_message: "varchar(4000)",
  bookmark_datetime: "datetime2(6)",
  is_static_skip: "bit",
  is_refusal: "bit",
};

/** Fabric drops a procedure's outputs when it throws, so `return_refusal` makes it return a refusal instead. */
function inputsOf({ policy, reload, ignoreStabilityThreshold }: LoadRequest): Record<string, 0 | 1> {
  return {
    fault_tolerant: policy === "fault_tolerant" ? 1 : 0,
    return_refusal: 1,
    // These two are passed only when set, so that older procedures without them still work.
    ...(reload && { reload: 1 }),
    ...(ignoreStabilityThreshold && { ignore_stability_threshold: 1 }),
  };
}

/** The outputs come last, after any result sets of the authored SQL. */
function callOf(procedure: string, inputs: Record<string, number>): string {
  const names = Object.keys(OUTPUT_TYPES);
  const variables = Object.entries(OUTPUT_TYPES).map(([name, type]) => `@${name} ${type}`);
  const passed = [
    ...Object.entries(inputs).map(([name, value]) => `@${name} = ${value}`),
    ...names.map((name) => `@weaver_${name} = @${name} output`),
  ];
  return [
    `declare ${variables.join(", ")};`,
    `exec ${procedure} ${passed.join(", ")};`,
    `select ${names.map((name) => `@${name} as ${name}`).join(", ")};`,
  ].join("\n");
}

function resultOf({ columns, rows: [row = []] }: ResultSet, procedure: string): NodeResult {
  const parsed = outputs.safeParse(Object.fromEntries(columns.map(({ name }, at) => [name, row[at]])));
  if (!parsed.success) {
    const faulty = parsed.error.issues.map(({ path }) => `@weaver_${path.join("")}`).join(", ");
    throw new HeddleError({
      code: "result_contract_invalid",
      message: `${procedure} did not set ${faulty}, so its work was rolled back.`,
      help: "Check that its SQL does not RETURN early, then build its item again with Weaver.",
    });
  }
  const { data } = parsed;
  const counts = {
    read: data.rows_read,
    inserted: data.rows_inserted,
    updated: data.rows_updated,
    deleted: data.rows_deleted,
    rejected: data.rows_rejected,
  };
  if (data.is_static_skip) return { outcome: "skipped", counts };
  if (data.succeeded) return { outcome: "succeeded", counts, bookmark: data.bookmark_datetime ?? undefined };
  const message = data.error_message ?? `${procedure} reported a failure, and gave no reason.`;
  if (!data.is_refusal && counts.rejected > 0) {
    return { outcome: "succeeded_with_rejects", counts, problem: { code: "primitive_rejects", message } };
  }
  return { outcome: data.is_refusal ? "refused" : "failed", counts, problem: { code: "primitive_failure", message } };
}

/** Whether the procedure lacks one of `inputs`. The error message does not prove that, so `sys.parameters` is read. */
async function isOutdated(pool: TdsPool, procedure: string, inputs: readonly string[]): Promise<boolean> {
  const sql = `select name from sys.parameters where object_id = object_id(${textLiteral(procedure)})`;
  const { rows } = await pool.use((connection) => connection.last(sql)).catch(() => ({ rows: [] }));
  const installed = new Set(rows.map(([name]) => String(name).toLowerCase()));
  return installed.size > 0 && inputs.some((name) => !installed.has(`@${name}`));
}

/** Runs in one transaction, which commits even after a refusal so that the rejected rows are kept as evidence. */
export async function callLoadProcedure(
  pool: TdsPool,
  { subject: { key } }: LoadNode,
  request: LoadRequest,
  signal: AbortSignal,
): Promise<NodeResult> {
  const procedure = qualified("_", `Load ${dottedName(key)}`);
  const inputs = inputsOf(request);
  try {
    return await pool.transaction(
      async (connection) => resultOf(await connection.last(callOf(procedure, inputs), { signal }), procedure),
      { signal, repeatable: false },
    );
  } catch (error) {
    if (!(error instanceof TdsError)) throw error;
    if (error.problems[0].code === "connection_lost") {
      throw error.reworded({ help: "Nothing was committed, so the Warehouse rolls the load back. Run it again." });
    }
    if (failedWith(error, "refused") && error.sent && (await isOutdated(pool, procedure, Object.keys(inputs)))) {
      throw error.reworded({
        code: "procedure_outdated",
        message: `${procedure} was installed by an older version of Weaver.`,
        help: `Build ${itemId(key)} again with Weaver.`,
      });
    }
    throw error;
  }
}
