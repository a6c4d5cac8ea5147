// Connections to one database, and the rules for what may be tried again.
import { setTimeout as sleep } from "node:timers/promises";
import { Pool } from "tarn";
import { TdsConnection, unlessCancelled } from "./connection";
import { cancellation, failedWith, unknownOutcome } from "./errors";
import type { TdsLogin } from "./login";

export type Work<Result> = (connection: TdsConnection) => Promise<Result>;

export interface Loan {
  readonly connection: TdsConnection;
  giveBack(): Promise<void>;
}

export interface TransactionOptions {
  readonly signal?: AbortSignal;
  /**
   * False for work that runs someone else's SQL. It is then not repeated after a lost connection,
   * since it may be long, and may be what ended the connection.
   */
  readonly repeatable: boolean;
}

/** A run waits out a failover, but a command soon gives up on a server that it has never reached. */
const MOST_TRIES = { conflict: 10, reconnecting: 10, connecting: 4 };
/** An absent server is not tried again after this long, which one login that times out uses up. */
const PATIENCE_MILLISECONDS = 45_000;
const FIRST_WAIT_MILLISECONDS = 100;
const LONGEST_WAIT_MILLISECONDS = 5000;

/** The longest delay that a timer takes. A login has a time limit of its own. */
const FOREVER = 2 ** 31 - 1;

export class TdsPool {
  private readonly pool: Pool<TdsConnection>;
  private readonly given = new Set<TdsConnection>();
  private readonly closed = new AbortController();
  private reached = false;
  private closing: Promise<unknown> | undefined;

  /**
   * The login may be a look-up, which is made when a connection is first needed. `interrupted` ends only attempts to
   * reach the server for the first time, as a run that is stopped must still be recorded.
   */
  constructor(
    private readonly login: TdsLogin | (() => Promise<TdsLogin>),
    private readonly interrupted?: AbortSignal,
  ) {
    this.pool = new Pool({
      create: () => this.connect(),
      validate: (connection) => connection.isOpen,
      destroy: (connection) => connection.close(),
      min: 0,
      // Only the scheduler limits connections. A load needs a second for a moment, and must never wait for it.
      max: Number.MAX_SAFE_INTEGER,
      acquireTimeoutMillis: FOREVER,
      createTimeoutMillis: FOREVER,
      // Well within the minutes by which tokens are renewed early, and after which gateways drop idle connections.
      idleTimeoutMillis: 120_000,
      propagateCreateError: true,
    });
  }

  /** Lends a connection once. After a failure its state is unknown, so it is closed, which also rolls back. */
  async use<Result>(work: Work<Result>, signal?: AbortSignal): Promise<Result> {
    const connection = await this.acquire(signal);
    try {
      return await work(connection);
    } catch (error) {
      connection.close();
      throw error;
    } finally {
      this.pool.release(connection);
    }
  }

  /** Runs work that changes nothing, again if the failure may pass. */
  read<Result>(work: Work<Result>, signal?: AbortSignal): Promise<Result> {
    return this.repeating(() => this.use(work, signal), signal);
  }

  /**
   * Runs work in a transaction. The commit is a request of its own, so any failure before it is known to have
   * changed nothing, and only the loss of its answer leaves the outcome unknown.
   */
  transaction<Result>(work: Work<Result>, { signal, repeatable }: TransactionOptions): Promise<Result> {
    let begun = false;
    const attempt = (): Promise<Result> => {
      begun = false;
      return this.use(async (connection) => {
        await connection.query("begin transaction", { signal });
        begun = true;
        const result = await work(connection);
        await commit(connection);
        return result;
      }, signal);
    };
    return this.repeating(attempt, signal, () => repeatable || !begun);
  }

  /** Lends a connection for as long as it is wanted. Its session is wiped when it comes back. */
  async lend(signal: AbortSignal): Promise<Loan> {
    const connection = await this.repeating(() => this.acquire(signal), signal);
    const giveBack = async (): Promise<void> => {
      await connection.reset().catch(() => connection.close());
      this.pool.release(connection);
    };
    return { connection, giveBack };
  }

  /** A connection that is never lent again, for SQL that may leave anything in its session. */
  async dedicated(signal?: AbortSignal): Promise<TdsConnection> {
    const connection = await this.repeating(() => this.connect(signal), signal);
    for (const each of this.given) if (!each.isOpen) this.given.delete(each);
    this.given.add(connection);
    return connection;
  }

  async close(): Promise<void> {
    this.closed.abort();
    for (const connection of this.given) connection.close();
    this.closing ??= this.pool.destroy();
    await this.closing;
  }

  private async acquire(signal: AbortSignal | undefined): Promise<TdsConnection> {
    const { promise } = this.pool.acquire();
    try {
      return await unlessCancelled(promise, signal);
    } catch (error) {
      promise.then(
        (late) => this.pool.release(late),
        () => {},
      );
      throw error;
    }
  }

  private async connect(signal?: AbortSignal): Promise<TdsConnection> {
    const signals = [this.closed.signal, signal, this.reached ? undefined : this.interrupted];
    const stop = AbortSignal.any(signals.filter((each) => each !== undefined));
    const login = typeof this.login === "function" ? await unlessCancelled(this.login(), stop) : this.login;
    const connection = await TdsConnection.open(login, stop);
    this.reached = true;
    return connection;
  }

  private repeating<Result>(
    attempt: () => Promise<Result>,
    signal: AbortSignal | undefined,
    mayReconnect = (): boolean => true,
  ): Promise<Result> {
    const giveUpAt = Date.now() + PATIENCE_MILLISECONDS;
    const mostTries = (): number => (this.reached ? MOST_TRIES.reconnecting : MOST_TRIES.connecting);
    return repeating(attempt, signal, (tries) => mayReconnect() && tries < mostTries() && Date.now() < giveUpAt);
  }
}

/** A transaction on a connection whose `#temp` tables it needs. So it is repeated only after a conflict. */
export function transactionOn(
  connection: TdsConnection,
  signal: AbortSignal,
  work: () => Promise<void>,
): Promise<void> {
  const attempt = async (): Promise<void> => {
    try {
      await connection.query("begin transaction", { signal });
      await work();
      await commit(connection);
    } catch (error) {
      await connection.rollBack();
      throw error;
    }
  };
  return repeating(attempt, signal, () => false);
}

/** It cannot be cancelled, as that would leave the outcome unknown. */
async function commit(connection: TdsConnection): Promise<void> {
  const wasOpen = connection.isOpen;
  try {
    await connection.query("commit transaction");
  } catch (error) {
    throw wasOpen && failedWith(error, "unavailable") ? unknownOutcome(error) : error;
  }
}

async function repeating<Result>(
  attempt: () => Promise<Result>,
  signal: AbortSignal | undefined,
  mayReconnect: (tries: number) => boolean,
): Promise<Result> {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      const again = failedWith(error, "conflict")
        ? tries < MOST_TRIES.conflict
        : failedWith(error, "unavailable") && mayReconnect(tries);
      if (!again) throw error;
    }
    // The wait is random so that two writers that collided do not collide again.
    const wait = Math.min(FIRST_WAIT_MILLISECONDS * 2 ** tries, LONGEST_WAIT_MILLISECONDS) * (0.5 + Math.random() / 2);
    await sleep(wait, undefined, { signal }).catch(() => Promise.reject(cancellation()));
  }
}
