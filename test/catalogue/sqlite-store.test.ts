import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { SqliteStore } from "../../server/src/catalogue/sqlite-store";
import { from, read } from "../../server/src/catalogue/store";
import { LOG } from "../../server/src/catalogue/weaver-tables";
import { scratchDirectory } from "../support/files";
import { storeSuite } from "./store-suite";

async function open(files = {}) {
  const store = new SqliteStore(join(scratchDirectory(files), "catalogue.sqlite"));
  onTestFinished(() => store.close());
  return store;
}

describe("the SQLite store", () => {
  storeSuite(open);

  it("names a file that is no catalogue", async () => {
    const store = await open({ "catalogue.sqlite": "not a database, but long enough to have a header" });
    await expect(read(store, { log: from(LOG) })).rejects.toThrow(/catalogue\.sqlite cannot be used/);
  });
});
