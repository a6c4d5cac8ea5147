import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { globSync } from "tinyglobby";
import { expect, it } from "vitest";
import { scratchProject, statusesOf } from "../support/heddle";

/** A project as a release left it, with its `.heddle/local` compressed under `local`. Never make one again. */
function projectOf(release) {
  const cwd = `test/fixtures/${release}`;
  const files = globSync("**", { cwd }).map((path) => {
    const bytes = readFileSync(`${cwd}/${path}`);
    return path.endsWith(".gz") ? [`.heddle/${path.slice(0, -3)}`, gunzipSync(bytes)] : [path, bytes];
  });
  return scratchProject(Object.fromEntries(files));
}

it("carries on with an estate that release 0.1.0 left after a failed run", async () => {
  const project = projectOf("0.1.0");
  expect((await project.ok("history", "--json")).json.runs).toMatchObject([{ status: "partially_succeeded" }]);

  project.write({ "data/stock.csv": "product,held\nReed,7\n" });
  expect(statusesOf((await project.ok("load", "--resume", "--json")).report)).toEqual({ "Raw.Stock": "succeeded" });

  // The file that was loaded is not appended again, and no identity is given twice.
  project.write({ "data/orders-2.csv": "product,quantity\nBobbin,5\n" });
  await project.ok("load", "--build");
  expect(await project.query("select id, product, sold from Sales.Product order by id")).toEqual([
    { id: 1, product: "Reed", sold: 3 },
    { id: 2, product: "Shuttle", sold: 4 },
    { id: 3, product: "Bobbin", sold: 5 },
  ]);
});
