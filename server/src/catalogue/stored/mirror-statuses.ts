// The load state of a mirrored catalogue, as the editor's snapshot keeps it.
import * as z from "zod/mini";
import type { LoadResult } from "../../estate/load-status";
import type { LoadStatusRow } from "../weaver/rows";
import { storedJson, unchanged } from "./json";
import { instant, itemKey } from "./parts";

const status = z.object({
  ...itemKey.shape,
  schemaName: z.string(),
  objectName: z.string(),
  workflowId: z.nullable(z.string()),
  // A later Weaver may have more words for a result than Heddle knows.
  result: z.custom<LoadResult>((value) => typeof value === "string"),
  startedAt: z.nullable(instant),
  completedAt: z.nullable(instant),
  durationMilliseconds: z.nullable(z.number()),
});

export const STORED_MIRROR_STATUSES = storedJson(
  "mirrored load state",
  z.array(status),
  unchanged<readonly LoadStatusRow[]>(),
);
