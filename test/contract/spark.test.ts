import { afterAll, beforeAll, vi } from "vitest";
import { ALL_OF_SPARK, sparkPython, startSpark } from "../support/livy/spark";
import { describeNeeding } from "../support/outside";
import { contractSuite } from "./suite";

describeNeeding({ spark: sparkPython }, "on real Spark", () => {
  vi.setConfig({ testTimeout: 900_000 });
  let spark: Awaited<ReturnType<typeof startSpark>>;
  let estates = 0;
  beforeAll(async () => {
    spark = await startSpark();
  });
  afterAll(() => spark.stop());

  contractSuite(
    {
      itemType: "Lakehouse",
      configuration: () =>
        `estates:\n  lake:\n    engine: spark\n    livy: ${spark.url}\n    targets: { Lakehouse/Main: T${++estates} }\n`,
      types: { int: "int", bigint: "bigint", text: "string", decimal: "decimal(20, 2)" },
    },
    8,
  );
});
