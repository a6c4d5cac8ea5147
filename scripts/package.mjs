// Packs the built extension as heddle-TARGET.vsix.
//   node scripts/package.mjs [TARGET… | --all] [--out DIR]
import { execSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { createVSIX, listFiles, PackageManager } from "@vscode/vsce";

const TARGETS = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64", "win32-x64", "win32-arm64"];

/** Works in a copy, because each target needs its own native addons in node_modules. */
async function pack(target, packagePath) {
  const stage = mkdtempSync(join(tmpdir(), "heddle-package-"));
  try {
    const files = await listFiles({ cwd: ".", packageManager: PackageManager.None });
    for (const file of [...files, ".vscodeignore", "package-lock.json"]) cpSync(file, join(stage, file));

    const [os, cpu] = target.split("-");
    const platform = `--os=${os} --cpu=${cpu} --libc=glibc`;
    const quietly = "--ignore-scripts --prefer-offline --no-audit --no-fund --loglevel=error";
    execSync(`npm ci --omit=dev ${platform} ${quietly}`, { cwd: stage, stdio: ["ignore", "ignore", "inherit"] });

    // SQLite's package brings its addon for every platform.
    const prebuilds = join(stage, "node_modules/@photostructure/sqlite/prebuilds");
    for (const other of TARGETS) if (other !== target) rmSync(join(prebuilds, other), { recursive: true });
    rmSync(join(prebuilds, target, "@photostructure+sqlite.musl.node"), { force: true });

    // These fields serve the checkout and npm's package, and vsce refuses `files` beside a .vscodeignore.
    const { scripts: _, devDependencies: __, files: ___, ...manifest } = JSON.parse(readFileSync("package.json"));
    writeFileSync(join(stage, "package.json"), JSON.stringify(manifest, null, 2));

    await createVSIX({
      cwd: stage,
      packagePath,
      target,
      useYarn: false,
      allowMissingRepository: true,
      rewriteRelativeLinks: false,
      skipLicense: true,
    });
  } finally {
    rmSync(stage, { recursive: true, force: true });
  }
}

const { values, positionals } = parseArgs({
  options: { all: { type: "boolean" }, out: { type: "string", default: "." } },
  allowPositionals: true,
});
const named = positionals.length > 0 ? positionals : [`${process.platform}-${process.arch}`];
const unknown = named.filter((target) => !TARGETS.includes(target));
if (unknown.length > 0 && !values.all) {
  console.error(`Heddle cannot be packaged for ${unknown.join(", ")}. Choose from ${TARGETS.join(", ")}.`);
  process.exit(2);
}
for (const target of values.all ? TARGETS : named) await pack(target, resolve(values.out, `heddle-${target}.vsix`));
