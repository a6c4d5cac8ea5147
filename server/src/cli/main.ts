#!/usr/bin/env node
import { runCommandLine } from "./command-line";

// Each running DuckDB query holds one of libuv's threads, and the default four would stall every file operation.
process.env.UV_THREADPOOL_SIZE ??= "16";

void runCommandLine(process.argv.slice(2)).then((exitCode) => {
  process.exitCode = exitCode;
});
