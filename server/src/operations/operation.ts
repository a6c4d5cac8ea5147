import type { Engine } from "../engines/engine";
import { openEngine } from "../engines/open";
import type { Site } from "../project/estate-settings";
import type { Host } from "../run/host";

/** Where an operation runs, and for whom. */
export interface Caller {
  readonly site: Site;
  readonly host: Host;
  readonly signal: AbortSignal;
  /** Returns if the user agrees to what the lines list, and throws otherwise. */
  confirm(question: string, lines: readonly string[]): Promise<void>;
}

export interface Operation extends Caller {
  readonly engine: Engine;
}

export async function withEngine<Result>(
  caller: Caller,
  work: (operation: Operation) => Promise<Result>,
): Promise<Result> {
  const engine = await openEngine(caller.site, caller.host);
  try {
    return await work({ ...caller, engine });
  } finally {
    await engine.close();
  }
}
