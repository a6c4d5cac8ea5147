import { readFileSync } from "node:fs";

/** A new self-signed certificate for `localhost`, and its key, in PEM. */
export async function makeCertificate() {
  const { generate } = await import("selfsigned");
  const made = await generate([{ name: "commonName", value: "localhost" }], {
    keyType: "ec",
    algorithm: "sha256",
    extensions: [{ name: "subjectAltName", altNames: [{ type: 2, value: "localhost" }] }],
  });
  return { cert: made.cert, key: made.private };
}

/** The certificate that the global set-up has told every process of the test run to trust. */
export function trustedCertificate() {
  const file = process.env.NODE_EXTRA_CA_CERTS ?? "";
  return { cert: readFileSync(file, "utf8"), key: readFileSync(`${file}.key`, "utf8") };
}
