import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { listen } from "../listen";
import { toolsDirectory } from "../tools";
import { LivyStandIn, SCRIPTS, startInterpreter } from "./stand-in";

/** The Python that has Spark and Delta. */
export const sparkPython = [join(toolsDirectory, "spark", "bin", "python")].find((path) => existsSync(path));

/** Spark is slow, so only a core of its tests runs unless this is set. */
export const ALL_OF_SPARK = Boolean(process.env.HEDDLE_TEST_ALL_SPARK);

/** Tables of a few rows spend all their time in planning, compiling and warming up. */
const FOR_TINY_TABLES = {
  "spark.driver.extraJavaOptions": "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -Xms1g",
  "spark.driver.memory": "2g",
  "spark.default.parallelism": "1",
  "spark.sql.shuffle.partitions": "1",
  "spark.sql.adaptive.enabled": "false",
  "spark.sql.codegen.wholeStage": "false",
  "spark.sql.codegen.factoryMode": "NO_CODEGEN",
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
  const prelude = join(SCRIPTS, "local_spark.py");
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

export type Spark = Awaited<ReturnType<typeof startSpark>>;
