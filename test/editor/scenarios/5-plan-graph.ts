import { describe, expect, it } from "vitest";
import { document, LOCAL_ESTATE } from "../../support/heddle";
import { eventually, workbench } from "../support/workbench";

const box = (name: string) => workbench.webview().locator(".box").filter({ hasText: name });
const text = (words: string) => workbench.webview().getByText(words).first();
const activeFile = () =>
  workbench.evaluate(({ window }) => window.visibleTextEditors.map(({ document }) => document.fileName).join());

function layeredProject(size: number) {
  const layers = ["Raw", "Stage", "Core", "Fact", "Mart", "Report"];
  const width = size / layers.length;
  const name = (at: number) => `${layers[Math.floor(at / width)]}.T${at}`;
  const files = Array.from({ length: size }, (_, at) => {
    const from = at < width ? "" : ` from ${name(at - width)} a, ${name((at * 7) % (at - (at % width)))} b`;
    return [`Warehouse/Main/${name(at)}.sql`, document(`Table ID: ${name(at)}`, `select 1 as id${from}`)];
  });
  return { "heddle.yml": LOCAL_ESTATE, ...Object.fromEntries(files) };
}

export default () =>
  describe("the plan graph", () => {
    it("follows the cursor, tells roles apart, says why, and lights up during a run", async () => {
      await workbench.openFlights();
      await workbench.command("heddle.loads.focus");
      await workbench.openFile("flights.load", "delays: load");
      await workbench.palette("Heddle: Show Plan Graph");
      await text("Loads 2 tables").waitFor();

      await workbench.openFile("flights.load", "routes: load");
      await box("Flight.Route").and(workbench.webview().locator(".seed")).waitFor();
      expect(await box("Ref.Airport").getAttribute("class")).toContain("ancestor");
      expect(await box("Flight.Leg").getAttribute("class")).toContain("crossed");

      await workbench.focusUntil(box("Ref.Airport"), text("Flight.Route depends on it"));
      await workbench.webview().getByRole("button", { name: "Run in local" }).click();
      await eventually(() => workbench.webview().locator(".box.is-succeeded").count()).toBe(5);
      await workbench.command("workbench.action.closePanel");
      await workbench.screenshot("graph", ["light", "contrast"]);
    });

    it("moves by keyboard, opens a node's document, and runs one node", async () => {
      await workbench.openFlights();
      await workbench.command("heddle.showPlan", {
        root: workbench.root,
        arguments: ["load", "--name", "Raw[.]Airport", "--descendants"],
      });
      await workbench.focusUntil(box("Raw.Airport"), text("It matches Raw[.]Airport"));
      // The graph runs across or down, whichever suits the panel, and the other key finds nothing that way.
      const [from, to] = [await box("Raw.Airport").boundingBox(), await box("Ref.Airport").boundingBox()];
      await workbench.page.keyboard.press(to.y > from.y + from.height ? "ArrowDown" : "ArrowRight");
      await text("It depends on Raw.Airport").waitFor();

      await workbench.page.keyboard.press("Enter");
      await eventually(activeFile).toContain("Ref.Airport.sql");
      await workbench.webview().getByRole("button", { name: "Run this step" }).click();
      await eventually(() => workbench.output()).toMatch(/--step \S*Ref\.Airport.*Load succeeded: 1 succeeded/s);
    });

    it("folds a plan of 3,000 tables, and shows any of them among its neighbours", async () => {
      await workbench.openWindow(workbench.folder("large", layeredProject(3000)));
      await workbench.statusBar().waitFor();
      await workbench.command("heddle.showPlan");
      await eventually(() => box("500 steps").count()).toBe(6);
      await box("Core").click();
      await workbench.screenshot("graph-folded");

      await workbench.type("T1234\n");
      await box("Stage.T734").waitFor();
      await box("Fact.T1734").waitFor();
      await workbench.screenshot("graph-neighbours");
      await workbench.webview().getByRole("button", { name: "Show all 3,000" }).click();
      await eventually(() => box("500 steps").count()).toBe(6);
    });
  });
