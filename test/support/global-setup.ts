import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { makeCertificate } from "./certificate";

export default async function setUp() {
  // Tests of the command line and the editor run the real bundle.
  execFileSync(process.execPath, ["esbuild.mjs"], { stdio: "inherit" });

  // Every process of the run trusts one certificate, so servers on loopback are verified as real ones are.
  const directory = mkdtempSync(join(tmpdir(), "heddle-"));
  const file = join(directory, "localhost.pem");
  const { cert, key } = await makeCertificate();
  writeFileSync(file, cert);
  writeFileSync(`${file}.key`, key);
  process.env.NODE_EXTRA_CA_CERTS = file;
  return () => rmSync(directory, { recursive: true });
}
