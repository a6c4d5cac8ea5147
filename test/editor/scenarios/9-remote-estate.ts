import { expect, it } from "vitest";
import { document } from "../../support/heddle";
import { describeOnSqlServer, realServer, sqlServerEstate } from "../../support/tds/real-server";
import { eventually, workbench } from "../support/workbench";

const HEADER = "Table ID: Raw.Big\nSchema:\n  id: bigint\n  amount: decimal(19,2)";

export default () =>
  describeOnSqlServer("a remote estate", () => {
    it("is a preview until its password is given, and then a snapshot with an age", async () => {
      const { configuration } = await sqlServerEstate("Main");
      const files = {
        "heddle.yml": configuration.replace(/password: .*/, () => "password: ${SQL_PASSWORD}"),
        "Warehouse/Main/Raw.Big.sql": document(HEADER, "select 9007199254740993 as id, 12345678901234567.89 as amount"),
      };
      await workbench.openWindow(workbench.folder("remote", files));
      await workbench.statusBar().getByText("preview").waitFor();
      await workbench.command("heddle.loads.focus");
      await workbench.rows("Tables", /^BigTable$/).waitFor();

      const refreshed = workbench.command("heddle.refresh");
      await workbench.typeSecret(realServer.password);
      await refreshed;
      expect(await workbench.heddle("load", "--build")).toBe(0);
      await workbench.statusBar().getByText("read just now").waitFor();
      await workbench.rows("Runs", /^loadsucceeded/).waitFor();

      await workbench.rowAction(workbench.rows("Tables", /^Bigloaded/), "Preview Rows", workbench.hasTab("Raw.Big"));
      await eventually(() => workbench.webview().locator("td").allTextContents()).toEqual(
        expect.arrayContaining(["9007199254740993", "12345678901234567.89"]),
      );
    });
  });
