import { describeOnSqlServer, sqlServerEstate } from "../support/tds/real-server";
import { contractSuite } from "./suite";

describeOnSqlServer("on a real T-SQL server", () => {
  contractSuite(
    {
      itemType: "Warehouse",
      configuration: async () => (await sqlServerEstate("Main")).configuration,
      types: { int: "int", bigint: "bigint", text: "nvarchar(100)", decimal: "decimal(38,10)" },
    },
    40,
  );
});
