import { describe, expect, it } from "vitest";
import { readLoadFile } from "../../server/src/command/load-file";
import { overlay, readSavedPlans, savedPlan } from "../../server/src/command/saved-plans";
import { argumentWords } from "../../server/src/command/write";
import { scratchDirectory } from "../support/files";

describe("a saved plan", () => {
  const plans = () =>
    readSavedPlans(
      scratchDirectory({
        "a.load": "morning: load --stale\ntwice: load",
        "more/b.load": "twice: load\nbroken: load --stael",
        "node_modules/c.load": "morning: load",
      }),
    );

  it("is found in any .load file of the project, whatever is wrong with the others", () => {
    expect(savedPlan("morning", plans()).request.stale).toBe(true);
  });

  it.each([
    ["mornin", { code: "unknown_plan", suggestion: "morning" }],
    ["twice", { message: "The label twice is used at a.load:2:1 and more/b.load:1:1." }],
    ["broken", { place: { file: "more/b.load", line: 2, column: 14 } }],
  ])("labelled %s is refused", (label, problem) => {
    expect(thrownBy(() => savedPlan(label, plans())).problems[0]).toMatchObject(problem);
  });
});

function thrownBy(action) {
  try {
    return action();
  } catch (error) {
    return error;
  }
}

describe("flags beside --plan", () => {
  const over = (saved, given) =>
    overlay(...readLoadFile(`load ${saved}\nload --plan p ${given}`).map((each) => each.command));

  it.each([
    ["--name A --ancestors", "--name B --dry-run", "--name A --ancestors --plan p --name B --dry-run"],
    ["--stale --as-of 1h", "--as-of 2h", "--stale --plan p --as-of 2h"],
    ["--continue-on-error --abort-on A", "--fail-fast", "--plan p --fail-fast"],
    ["--workspace W --catalogue Warehouse/C", "--estate local", "--plan p --estate local"],
    ["--name A --estate prod", "--resume", "--estate prod --plan p --resume"],
  ])("'%s' with '%s' is '%s'", (saved, given, result) => {
    const { command, problems } = over(saved, given);
    expect([argumentWords(command.arguments).join(" "), problems]).toEqual([`load ${result}`, []]);
  });

  it("are checked together with the saved ones", () => {
    expect(over("--stale", "--reload").problems).toMatchObject([{ code: "argument" }]);
    expect(over("", "--as-of 1h").problems).toMatchObject([{ missing: "--stale" }]);
  });
});
