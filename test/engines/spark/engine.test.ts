// The engine's dealings with Livy, which need no Spark. delta-cases.ts has those that do.
import { expect, it } from "vitest";
import { document, scratchProject } from "../../support/heddle";
import { serve } from "../../support/http";

const project = (livy: string) =>
  scratchProject(
    {
      "heddle.yml": `estates:
  lake:
    engine: spark
    livy: ${livy}/gateway
    headers: { Authorization: "Bearer \${TOKEN}" }
    spark settings: { spark.executor.cores: 2, fs.key: "\${KEY}" }`,
      "Lakehouse/Main/Tables/Raw.One.sql": document("Table ID: Raw.One", "select 1 as id;"),
    },
    { TOKEN: "token-of-mine", KEY: "key-of-mine" },
  );

it("asks for a session with the estate's headers and settings, and keeps their secrets out of a refusal", async () => {
  const { url, received } = await serve(({ method, body, headers }) =>
    method === "GET" ? {} : { status: 400, body: `Bad request ${body} from ${headers.authorization}` },
  );
  const { code, stderr } = await project(url).run("build");
  expect([code, stderr]).toEqual([1, expect.stringContaining(`POST ${url}/gateway/sessions: HTTP 400`)]);
  expect(stderr).not.toContain("of-mine");
  const { headers, body } = received.at(-1);
  expect(headers.authorization).toBe("Bearer token-of-mine");
  expect(JSON.parse(body)).toMatchObject({
    kind: "pyspark",
    conf: { "spark.executor.cores": "2", "fs.key": "key-of-mine" },
  });
});

it("says what to check when Livy turns it away, and asks for no session", async () => {
  const { url, received } = await serve([{ status: 401 }]);
  const { json } = await project(url).run("build", "--json");
  expect(json.error).toMatchObject({ code: "livy_unreachable", help: expect.stringContaining("`livy` and `headers`") });
  expect(received.map(({ method }) => method)).toEqual(["GET"]);
});
