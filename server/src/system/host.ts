/** Whoever started Heddle, as a giver of secrets: a terminal's environment, or the editor. */
export interface Host {
  /** Whether a person is there to answer a sign-in. */
  readonly interactive: boolean;
  /** Aborts when they ask Heddle to stop. */
  readonly interrupted?: AbortSignal;
  /** The value of `${NAME}`. */
  variable(name: string): Promise<string | undefined>;
  /** A Microsoft Entra token from the editor's account. The command line has none, and signs in by itself. */
  readonly token?: (scope: string) => Promise<string>;
}
