import { expect } from "vitest";
import { NEVER_LOADED } from "../../server/src/common/instant";
import { asCells } from "./harness";
import { parcels } from "./table-cases";

const INCREMENTAL = "Primary key: id\nIncremental: true";
const ROWS = [
  [1, "10"],
  [2, "20"],
];

async function loaded(estate, header) {
  const table = await parcels(estate, header);
  await table.load(ROWS);
  return table;
}

export const BUILD_CASES = {
  async "changes no data or state for a comment or a description"(estate) {
    const table = await loaded(estate, INCREMENTAL);
    const before = await table.recorded();
    estate.table(
      "Mart.Parcel",
      `${INCREMENTAL}\nDescription: Parcels.`,
      "-- all of them\nselect id,state from Src.Parcel",
    );
    expect((await estate.build()).steps).toEqual([]);
    expect(await table.recorded()).toEqual(before);
  },

  async "keeps the rows of a changed body, adds its new column, and leaves descendants stale but full"(estate) {
    estate.view("Mart.Seen", "select * from Mart.Parcel");
    estate.table("Mart.Later", "Primary key: id", "select id from Mart.Seen");
    const table = await loaded(estate, INCREMENTAL);
    estate.table("Mart.Parcel", INCREMENTAL, "select id, id * 2 as twice, state from Src.Parcel");
    const { steps } = await estate.build();
    expect(steps[0].details).toEqual([
      expect.stringContaining("adds the column twice"),
      expect.stringContaining("--reload"),
    ]);
    expect(await table.rows("id", "state", "twice")).toEqual(
      asCells([
        [1, "10", null],
        [2, "20", null],
      ]),
    );
    expect(await table.recorded()).toMatchObject({ result: "Pending", bookmark: NEVER_LOADED });
    expect(await estate.rows("Mart.Later", "id")).toEqual(asCells([[1], [2]]));
    expect(Object.keys(await estate.load("--stale"))).toEqual(["status", "Mart.Parcel", "Mart.Later"]);
    expect(await estate.rows("Mart.Seen", "twice")).toEqual(asCells([[2], [4]]));
  },

  async "fills a new column that is outside the Comparison columns, and then ignores it again"(estate) {
    const header = "Primary key: id\nComparison columns: state";
    const table = await loaded(estate, header);
    const body = "select id, state, id + (select count(*) from Src.Parcel) as seen from Src.Parcel";
    estate.table("Mart.Parcel", header, body);
    await estate.build();
    await table.load(ROWS);
    await table.load([...ROWS, [3, "30"]]);
    expect(await table.rows("seen")).toEqual(asCells([[3], [4], [6]]));
  },

  async "asks before it drops a column of a table that keeps its own history"(estate) {
    const columns = { id: "int", state: "text" };
    const body = (list) => `select ${list} from Src.Parcel union select ${list} from Mart.Parcel`;
    await (await parcels(estate, estate.schemaOf(columns), columns, body("id, state"))).load(ROWS);
    estate.table("Mart.Parcel", estate.schemaOf({ id: "int" }), body("id"));
    await expect(estate.build()).rejects.toThrow(/drops the column state/);
  },

  async "repeats no identity in a table that had one before"(estate) {
    const table = await loaded(estate, "Primary key: id\nIdentity: sk");
    const more = [...ROWS, [3, "30"], [4, "40"]];
    for (const [header, rows] of [
      ["", more.slice(0, 3)],
      ["Identity: sk", more],
    ]) {
      estate.table("Mart.Parcel", `Primary key: id\n${header}`, "select id, state from Src.Parcel");
      await estate.build({ yes: true });
      await table.load(rows);
    }
    expect(await table.rows("sk")).toEqual(asCells([[1], [2], [3], [4]]));
  },

  async "drops or retypes a column of an incremental table only when told to"(estate) {
    const table = await loaded(estate, INCREMENTAL);
    estate.table("Mart.Parcel", INCREMENTAL, `select id, cast(state as ${estate.types.int}) as state from Src.Parcel`);
    await expect(estate.build()).rejects.toThrow(/retypes the column state/);
    expect((await estate.build({ dryRun: true })).steps[0].losses).toHaveLength(1);
    expect((await table.recorded()).result).toBe("Succeeded");
    await estate.build({ yes: true });
    expect(await table.rows()).toEqual(asCells(ROWS));

    estate.table("Mart.Parcel", `${INCREMENTAL}\nProhibit rebuild: true`, "select id from Src.Parcel");
    await expect(estate.build({ yes: true })).rejects.toThrow(/Prohibit rebuild.*drops the column state/);
    estate.table("Mart.Parcel", INCREMENTAL, "select id from Src.Parcel");
    await expect(estate.build()).rejects.toThrow(/drops the column state/);
    await estate.build({ yes: true });
    expect(await estate.columnsOf("Mart.Parcel")).not.toContain("state");
    expect(await table.rows("id")).toEqual(asCells([[1], [2]]));
  },

  async "never retypes a value that cannot be derived again into another"(estate) {
    const table = await parcels(estate, INCREMENTAL);
    await table.load([[1, "007"]]);
    estate.table("Mart.Parcel", INCREMENTAL, "select id, 7 as state from Src.Parcel");
    await expect(estate.build({ yes: true })).rejects.toThrow(/holds '007' in state/);
    expect(await table.rows()).toEqual(asCells([[1, "007"]]));
  },

  async "reshapes a table that the next load makes again, without asking"(estate) {
    const table = await loaded(estate, "Primary key: id");
    estate.table("Mart.Parcel", "Primary key: code", "select state as code from Src.Parcel");
    await estate.build();
    expect((await estate.load()).status).toBe("succeeded");
    expect(await table.rows("code")).toEqual([["10"], ["20"]]);
  },

  async "removes a table that has rows only when told to"(estate) {
    await loaded(estate, "Primary key: id");
    estate.remove("Mart.Parcel");
    await expect(estate.build()).rejects.toThrow(/Mart\.Parcel: drops 2 rows/);
    await estate.build({ yes: true });
    expect(await estate.columnsOf("Mart.Parcel")).toBeUndefined();
    expect(await estate.recorded("Mart.Parcel")).toMatchObject({ result: undefined, bookmark: undefined, log: [{}] });
  },

  async "never touches an object that it did not create"(estate) {
    const table = await parcels(estate, "Primary key: id");
    await estate.inSession(async (session) => {
      const columns = [{ name: "mine", type: await session.resolveType(estate.types.int) }];
      await session.alter(
        ["Theirs", "Parcel_Reject"].map((object) => ({
          action: "create table",
          name: { schema: "Mart", object },
          columns,
        })),
      );
    });
    expect((await table.load(ROWS)).status).toBe("succeeded");
    expect((await table.load([[null, "a"]], "--fault-tolerant")).problem.code).toBe("evidence_name_taken");
    estate.table("Mart.Theirs", "", "select 1 as other");
    await expect(estate.build({ yes: true })).rejects.toThrow(/did not create/);
    expect([await estate.columnsOf("Mart.Theirs"), await estate.columnsOf("Mart.Parcel_Reject")]).toEqual([
      ["mine"],
      ["mine"],
    ]);
  },

  async "changes nothing when one document is wrong"(estate) {
    const table = await loaded(estate, "Primary key: id");
    estate.table("Mart.Parcel", "Primary key: id", "select id, state, 1 as more from Src.Parcel");
    estate.table("Mart.Wrong", "", "select nonesuch from Mart.Parcel");
    const { problems } = await estate.build().catch((error) => error);
    expect(problems).toMatchObject([
      { message: expect.stringContaining("nonesuch"), place: { file: expect.stringContaining("Mart.Wrong.sql") } },
    ]);
    expect(await estate.columnsOf("Mart.Parcel")).not.toContain("more");
    expect((await table.recorded()).result).toBe("Succeeded");
  },
};
