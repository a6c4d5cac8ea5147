import { expect, it } from "vitest";
import { gridOf } from "../../client/src/panels/grid";

it("keeps a query's columns in their order, and its values as they were printed", () => {
  expect(gridOf('[\n{"code":"007","2025":null,"2024":1.5,"tags":["a"],"__proto__":true}\n]')).toEqual({
    columns: ["code", "2025", "2024", "tags", "__proto__"],
    rows: [["007", null, "1.5", '["a"]', "true"]],
  });
});
