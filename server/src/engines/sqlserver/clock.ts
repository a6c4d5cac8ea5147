import { addMicroseconds, type Instant, NEVER_LOADED } from "../../common/instant";
import type { TdsPool } from "../../network/tds/pool";

/** The server's clock, which may tick only every few milliseconds, adjusted so that every reading increases. */
export function serverClock(pool: () => TdsPool): () => Promise<Instant> {
  let last = NEVER_LOADED;
  return async () => {
    const { rows } = await pool().read((connection) =>
      connection.last("select cast(sysutcdatetime() as datetime2(6))"),
    );
    const told = String(rows[0]) as Instant;
    last = told > last ? told : addMicroseconds(last, 1);
    return last;
  };
}
