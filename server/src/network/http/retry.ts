// Which failures are transient, and which requests may be sent again.

export interface Patience {
  /** For one attempt, from its connection to the last byte of its reply. */
  readonly timeoutMilliseconds: number;
  readonly attempts: number;
  /** The first wait between attempts, which then doubles. `Retry-After` overrides it. */
  readonly backoffMilliseconds: number;
  /** If `Retry-After` asks for a longer wait, the request fails at once with a retryable error. */
  readonly longestWaitMilliseconds: number;
}

export const DEFAULT_PATIENCE: Patience = {
  timeoutMilliseconds: 60_000,
  attempts: 5,
  backoffMilliseconds: 1000,
  longestWaitMilliseconds: 300_000,
};

/** 430 is Fabric's answer when a capacity is full. */
const THROTTLED = new Set([429, 430]);
const TRANSIENT = new Set([408, 500, 502, 503, 504]);
const NEVER_CONNECTED = new Set(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "ENETUNREACH", "EHOSTUNREACH"]);
const CUT_OFF = new Set(["ETIMEDOUT", "ECONNRESET", "EPIPE", "ERR_READING_RESPONSE_STREAM"]);
const TLS_MISMATCH = "EPROTO";

/**
 * `turned_away`: the service did not act on the request, so any request may be sent again.
 * `interrupted`: the service may have acted, so only a repeatable request may be sent again.
 * `lasting`: a retry would fail the same way.
 */
export type FailureKind = "turned_away" | "interrupted" | "lasting";

export function failureKind(status: number | undefined, error?: { code: string; cause?: unknown }): FailureKind {
  if (status !== undefined)
    return THROTTLED.has(status) ? "turned_away" : TRANSIENT.has(status) ? "interrupted" : "lasting";
  const { code = "", cause } = error ?? {};
  // A network lost mid-connection gives the same codes as a failure to connect, so the system call tells them apart.
  const { syscall } = (cause ?? {}) as NodeJS.ErrnoException;
  const wasOpen = (syscall === "read" || syscall === "write") && code !== TLS_MISMATCH;
  if (wasOpen || CUT_OFF.has(code)) return "interrupted";
  return NEVER_CONNECTED.has(code) ? "turned_away" : "lasting";
}

/** How long to wait before another attempt, or undefined to give up. */
export function nextWaitMilliseconds(
  patience: Patience,
  attemptsMade: number,
  askedMilliseconds: number | undefined,
): number | undefined {
  if (attemptsMade >= patience.attempts) return undefined;
  if (askedMilliseconds !== undefined)
    return askedMilliseconds <= patience.longestWaitMilliseconds ? askedMilliseconds : undefined;
  // The jitter keeps nodes that were throttled together from retrying together.
  return Math.min(
    patience.backoffMilliseconds * 2 ** (attemptsMade - 1) * (1 + Math.random() / 4),
    patience.longestWaitMilliseconds,
  );
}
