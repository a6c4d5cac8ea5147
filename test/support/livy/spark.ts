import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { listen } from "../http";
import { findProgram, toolsDirectory } from "../outside";
import { LivyStandIn, startInterpreter } from "./stand-in";

/** The Python that has Spark and Delta. */
export const sparkPython = findProgram("pyspark", join(toolsDirectory, "spark", "bin"))?.replace(/pyspark$/, "python");

/** Spark is slow, so only a core of its tests runs unless this is set. */
export const ALL_OF_SPARK = Boolean(process.env.HEDDLE_TEST_ALL_SPARK);

/** Tables of a few rows spend all their time in planning, compiling and warming up. */
const FOR_TINY_TABLES = {
  "spark.driver.extraJavaOptions": "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m",
  "spark.driver.memory": "2g",
  "spark.default.parallelism": "1",
  "spark.sql.shuffle.partitions": "1",
  "spark.sql.adaptive.enabled": "false",
  "spark.sql.codegen.wholeStage": "false",
  "spark.sql.codegen.cache.maxEntries": "5000",
  // Far from UTC, so that nothing passes by the luck of the machine's zone.
  "spark.sql.session.timeZone": "Pacific/Auckland",
};

export function sparkVariables(settings: Record<string, string> = FOR_TINY_TABLES) {
  return { SPARK_SETTINGS: JSON.stringify(settings), SPARK_LOCAL_IP: "127.0.0.1" };
}

/** Real Spark behind the Livy stand-in, until it is stopped. */
export async function startSpark(settings?: Record<string, string>) {
  const cwd = mkdtempSync(join(tmpdir(), "heddle-spark-"));
  const env = sparkVariables(settings);
  const prelude = join(import.meta.dirname, "local_spark.py");
  const python = startInterpreter({ executable: sparkPython as string, prelude, env, cwd });
  const livy = new LivyStandIn("apache", () => ({ run: python.run, stop: async () => {} }));
  const server = await listen((request) => livy.answer(request));

  /** Runs Python beside Heddle's sessions, and gives what it prints. */
  async function run(code: string): Promise<string> {
    const output = await python.run("test", code);
    if (output.status !== "ok") throw new Error(`${output.ename}: ${output.evalue}`);
    return output.data["text/plain"];
  }
  await run("");
  return {
    url: server.url,
    livy,
    run,
    /** Runs Spark SQL, and gives each row's values as text. */
    sql: async (sql: string): Promise<string[][]> =>
      JSON.parse(
        await run(
          `import json; print(json.dumps([[str(v) for v in row] for row in spark.sql(${JSON.stringify(sql)}).collect()]))`,
        ),
      ),
    async stop() {
      await server.close();
      await run("spark.stop()");
      await python.stop();
      rmSync(cwd, { recursive: true, force: true });
    },
  };
}
