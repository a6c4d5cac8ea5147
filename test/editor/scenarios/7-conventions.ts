import { describe, expect, it } from "vitest";
import { workbench } from "../support/workbench";

export default () =>
  describe("conventions", () => {
    it("starts nothing in a folder with no project, and offers to create one", async () => {
      await workbench.openWindow(workbench.folder("empty", { "notes.sql": "select 1" }));
      await workbench.openFile("notes.sql");
      await workbench.command("heddle.loads.focus");
      await workbench.page.getByRole("button", { name: "Create Project" }).waitFor();
      await workbench.evaluate(({ extensions }) => extensions.getExtension("heddle.heddle")?.activate());
      expect(await workbench.heddleProcesses()).toEqual([]);
      await workbench.screenshot("welcome");
    });
  });
