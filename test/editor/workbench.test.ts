// One workbench serves every file in ./scenarios, in the order of their names, as starting one is slow.
import { join } from "node:path";
import { afterAll, afterEach, beforeAll } from "vitest";
import { describeNeeding } from "../support/outside";
import { programs } from "./support/code-server";
import { workbench } from "./support/workbench";

const scenarios = import.meta.glob<() => void>("./scenarios/*.ts", { eager: true, import: "default" });

describeNeeding(programs, "the packaged extension, in a real workbench", () => {
  beforeAll(() => workbench.start(), 400_000);
  afterAll(() => workbench.stop());
  afterEach(async ({ task }) => {
    if (task.result?.state !== "fail") return;
    // A failed test leaves its project half changed, so whatever runs next must open a new one.
    workbench.root = "";
    const folder = process.env.HEDDLE_TEST_SCREENSHOTS;
    if (!folder) return;
    await workbench.command("notifications.showList");
    await workbench.page.screenshot({ path: join(folder, `failed-${task.name.replace(/\W+/g, "-")}.png`) });
  });

  for (const describeScenario of Object.values(scenarios)) describeScenario();
});
