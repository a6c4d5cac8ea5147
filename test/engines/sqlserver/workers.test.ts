import { expect, it, onTestFinished, vi } from "vitest";
import { TdsConnection } from "../../../server/src/network/tds/connection";
import { document, scratchProject } from "../../support/heddle";
import { describeOnSqlServer, loginTo, runOn, sqlServerEstate } from "../../support/tds/real-server";

const TABLES = Array.from({ length: 9 }, (_, n) => `T${n}`);

describeOnSqlServer("on a real T-SQL server", () => {
  it("shares one execution among three workers, and loads each table once though one is killed", async () => {
    const { configuration, catalogue, targets } = await sqlServerEstate("Main");
    await runOn(targets[0], "create table dbo.Gate (n int); insert into dbo.Gate values (1), (2)");
    const documents = TABLES.map((name) => [
      `Warehouse/Main/Raw.${name}.sql`,
      document(`Table ID: Raw.${name}\nDependencies: []`, "select n from dbo.Gate"),
    ]);
    const plan = { "heddle.yml": configuration, "plans.load": "nightly: load --concurrency 1\n" };
    const { ok, start } = scratchProject({ ...plan, ...Object.fromEntries(documents) });
    await ok("build");

    // Every load reads the gate, so none can end while this transaction holds it.
    const gate = await TdsConnection.open(loginTo(targets[0]));
    onTestFinished(() => gate.close());
    await gate.query("begin transaction; alter table dbo.Gate add held int");
    const watch = await TdsConnection.open(loginTo(catalogue));
    onTestFinished(() => watch.close());
    const rows = async (sql: string) => (await watch.last(sql)).rows;

    const [killed, ...survivors] = [1, 2, 3].map(() => start("load", "--plan", "nightly", "--json"));
    const running = "select distinct [Worker ID] from _heddle.Step where Status = 'running'";
    await vi.waitUntil(async () => (await rows(running)).length === 3, { timeout: 200_000, interval: 500 });
    killed.child.kill("SIGKILL");
    await killed.ended;
    await gate.rollBack();

    const ends = await Promise.all(survivors.map(({ ended }) => ended));
    expect(ends.map(({ code, report }) => [code, report.totals.succeeded])).toEqual(Array(2).fill([0, 9]));
    expect(await rows("select Status from _heddle.Execution")).toEqual([["succeeded"]]);
    expect(await rows("select [Object name], [Rows inserted] from _.LoadStatistic order by 1")).toEqual(
      TABLES.map((name) => [name, "2"]),
    );
    expect(await rows("select Subject from _heddle.Lease")).toEqual([]);
  }, 400_000);
});
