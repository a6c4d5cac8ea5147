import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { locate, readConfiguration } from "../../server/src/configuration/configuration";
import { duckdb } from "../../server/src/engines/duckdb/definition";
import { fabric } from "../../server/src/engines/fabric/definition";
import { findProjectRoot } from "../../server/src/project/root";
import { expandVariables } from "../../server/src/project/variables";
import { faultsIn } from "../project/support";
import { scratchDirectory } from "../support/files";

const FOUR_ESTATES = `default: onprem
estates:
  local:
    engine: duckdb # here
    memory limit: 2GB
  onprem:
    engine: sqlserver
    server: sql.example.org:1433
    user: loader
    password: \${SQL_PASSWORD}
    catalogue: Control
    targets: { Warehouse/Ops: Ops }
    connections:
      app: \${APP_URL}
    warehouse concurrency: 2
  lake:
    engine: spark
    livy: https://livy.example.org
  prod:
    engine: fabric
    workspace: Airline
    catalogue: Warehouse/Weaver
    protected: yes
`;

const WEAVER = `workspace: Airline Dev
catalogue: Warehouse/Weaver
targets:
  Lakehouse/Landing: Landing_Dev
  Warehouse/Ops: { name: Ops_Dev }
execution:
  run: { spark_concurrency: 2 }
  build: { onelake_concurrency: 16 }
`;

describe("heddle.yml", () => {
  it("names estates on four engines, with variables left as written", () => {
    const { estates, defaultEstate, problems } = readConfiguration(scratchDirectory({ "heddle.yml": FOUR_ESTATES }));
    expect(problems).toEqual([]);
    expect(estates).toMatchObject([
      {
        name: "local",
        engine: duckdb,
        memoryLimit: "2GB",
        protected: false,
        concurrency: { eachWarehouse: 4, allLakehouses: 4 },
      },
      { name: "onprem", password: "${SQL_PASSWORD}", trustServerCertificate: false, concurrency: { eachWarehouse: 2 } },
      { name: "lake", livy: "https://livy.example.org" },
      { name: "prod", workspace: "Airline", catalogue: "Warehouse/Weaver", protected: true },
    ]);
    expect(defaultEstate).toMatchObject({ targets: { "Warehouse/Ops": "Ops" }, connections: { app: "${APP_URL}" } });
  });

  it("reads the same with a BOM and CRLF", () => {
    const read = (text) => readConfiguration(scratchDirectory({ "heddle.yml": text }));
    expect(read(`\uFEFF${FOUR_ESTATES.replaceAll("\n", "\r\n")}`)).toEqual(read(FOUR_ESTATES));
  });

  const estate = (lines) => `estates:\n  a:\n    ${lines.split("; ").join("\n    ")}\n`;
  it.each([
    ["", "missing_key: ", undefined],
    ["estate:\n  a: { engine: duckdb }", "unknown_key: estate", "estates"],
    [`default: loca\n${estate("engine: duckdb").replace("a:", "local:")}`, "unknown_estate: loca", "local"],
    [estate("engine: duck"), "invalid_value: duck", "duckdb"],
    [estate("engin: duckdb"), "unknown_key: engin", "engine"],
    [estate("protected: true"), "missing_key: protected: true", undefined],
    [estate("engine: duckdb; protcted: true"), "unknown_key: protcted", "protected"],
    [estate("engine: duckdb; protected: ture"), "invalid_value: ture", "true"],
    [estate("engine: duckdb; livy: x"), "misplaced_key: livy", undefined],
    [estate("engine: duckdb; engine: spark"), "repeated_key: engine", undefined],
    [estate("engine: duckdb; spark concurrency: 0"), "invalid_value: 0", undefined],
    [estate("engine: duckdb; targets: { Ops: Ops }"), "invalid_value: Ops", undefined],
    [estate("engine: duckdb; targets: { Warehouse/Ops: ../Ops }"), "invalid_value: ../Ops", undefined],
    [estate("engine: duckdb; targets: { Warehouse/A: X, Warehouse/B: x }"), "shared_target: Warehouse/B", undefined],
    [estate("engine: spark"), "missing_key: spark", undefined],
    [estate("engine: sqlserver; server: a; catalogue: b; user: c"), "missing_key: user", undefined],
    [estate("engine: fabric; workspace: A; catalogue: Weaver"), "invalid_value: Weaver", undefined],
    ["estates:\n  ../up: { engine: duckdb }", "invalid_value: ../up", undefined],
    ["estates:\n  a: { engine: duckdb }\n  A: { engine: duckdb }", "invalid_value: A", undefined],
  ])("points at the fault in %j", (text, fault, suggestion) => {
    const { problems } = readConfiguration(scratchDirectory(), text);
    expect(faultsIn(text, problems)).toEqual([fault]);
    expect(problems[0].suggestion).toBe(suggestion);
  });

  it.each([
    "password: *hunter2",
    "password: |hunter2",
    "password: ]hunter2",
    "password:hunter2: x",
    "password: !hunter2",
    "password: hunter2: x",
    "password:hunter2",
    'password: "\\hunter2"',
  ])("never repeats a password in a message: %s", (line) => {
    const { problems } = readConfiguration(scratchDirectory(), estate(`engine: sqlserver; ${line}; user: a`));
    expect(problems).not.toEqual([]);
    expect(JSON.stringify(problems)).not.toContain("unter2");
  });
});

describe("locating a command", () => {
  it("finds the project from a folder inside it", () => {
    const root = scratchDirectory({ "heddle.yml": FOUR_ESTATES, "Warehouse/Ops/x": "" });
    expect(findProjectRoot(join(root, "Warehouse/Ops"))).toBe(root);
    expect(locate(join(root, "Warehouse/Ops"), {})).toMatchObject({ root, settings: { name: "onprem" } });
    expect(locate("/", { project: root, estate: "lake" }).settings.name).toBe("lake");
  });

  it("takes Weaver's configuration as a protected Fabric estate", () => {
    expect(locate(scratchDirectory({ "workspace-config.yml": WEAVER }), {}).settings).toMatchObject({
      engine: fabric,
      workspace: "Airline Dev",
      protected: true,
      targets: { "Lakehouse/Landing": "Landing_Dev", "Warehouse/Ops": "Ops_Dev" },
      concurrency: { eachWarehouse: 4, allLakehouses: 2 },
    });
  });

  it("follows Weaver's workspace options", () => {
    const root = scratchDirectory({ "workspace-config.yml": WEAVER, "other.yml": WEAVER.replace("Weaver", "Other") });
    const settings = (choice) => locate(root, choice).settings;
    expect(settings({ workspace: "Prod" })).not.toHaveProperty("catalogue");
    expect(settings({ catalogue: "Warehouse/B" })).toMatchObject({
      workspace: "Airline Dev",
      catalogue: "Warehouse/B",
    });
    expect(settings({ workspaceConfig: join(root, "other.yml"), workspace: "Prod" })).toMatchObject({
      name: "Prod",
      workspace: "Prod",
      catalogue: "Warehouse/Other",
    });
  });

  it.each([
    [{}, {}, /There is no heddle.yml/],
    [{ "heddle.yml": "estates: [" }, {}, /not valid YAML/],
    [{ "heddle.yml": Buffer.from("\uFEFFestates:", "utf16le") }, {}, /not UTF-8/],
    [{ "heddle.yml": FOUR_ESTATES }, { estate: "pro" }, /No estate is called pro/],
    [{ "heddle.yml": FOUR_ESTATES }, { environment: "E" }, /--environment applies only to a fabric estate/],
    [{ "workspace-config.yml": WEAVER }, { catalogue: "Weaver" }, /--catalogue takes the form Warehouse\/Name/],
    [{ "workspace-config.yml": `${WEAVER}lakehouses: {}` }, {}, /lakehouses is not a key/],
    [{}, { workspaceConfig: "absent.yml" }, /cannot be read/],
  ])("says why it cannot (%#)", (files, choice, reason) => {
    expect(() => locate(scratchDirectory(files), choice)).toThrow(reason);
  });
});

describe("variables", () => {
  const lookUp = async (name) => ({ USER: "$& ${USER}", EMPTY: "" })[name];

  it("are replaced once, with their values kept as text", async () => {
    expect(await expandVariables("${USER}:${EMPTY}:$USER", lookUp)).toBe("$& ${USER}::$USER");
  });

  it("may name a Fabric workspace and its items", () => {
    const estate =
      "engine: fabric\n    workspace: ${HEDDLE_TEST_STAGE}\n    targets:\n      Warehouse/Ops: Ops_${HEDDLE_TEST_STAGE}";
    const root = scratchDirectory({ "heddle.yml": `estates:\n  a:\n    ${estate}` });
    expect(() => locate(root, {})).toThrow("${HEDDLE_TEST_STAGE} has no value.");
    vi.stubEnv("HEDDLE_TEST_STAGE", "Dev");
    expect(locate(root, {}).settings).toMatchObject({ workspace: "Dev", targets: { "Warehouse/Ops": "Ops_Dev" } });
  });

  it("must be set", async () => {
    await expect(expandVariables("a${SECRET}", lookUp)).rejects.toThrow("${SECRET} has no value.");
  });
});
