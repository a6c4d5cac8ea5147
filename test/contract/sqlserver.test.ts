import { onTestFinished } from "vitest";
import { openEngine } from "../../server/src/engines/open";
import { describeOnSqlServer, sqlServerEstate } from "../support/tds/real-server";
import { contractSuite } from "./suite";

const engines = new Map();

/** Each case keeps its connections between commands, as Babelfish is slow to warm a new one. */
async function withEngine(caller, work) {
  const { site, host } = caller;
  if (!engines.has(site.root)) {
    engines.set(site.root, await openEngine(site, host));
    onTestFinished(() => engines.get(site.root).close());
  }
  return work({ ...caller, engine: engines.get(site.root) });
}

describeOnSqlServer("on a real T-SQL server", () => {
  contractSuite(
    {
      itemType: "Warehouse",
      configuration: async () => (await sqlServerEstate("Main")).configuration,
      types: { int: "int", bigint: "bigint", text: "nvarchar(100)", decimal: "decimal(20,2)" },
      withEngine,
    },
    40,
  );
});
