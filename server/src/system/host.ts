/** The terminal or editor that started Heddle, and that supplies its secrets. */
export interface Host {
  /** Whether a person is there to answer a sign-in. */
  readonly interactive: boolean;
  /** Aborts when the user asks Heddle to stop. */
  readonly interrupted?: AbortSignal;
  /** The value of `${NAME}`. */
  variable(name: string): Promise<string | undefined>;
  /** A Microsoft Entra token from the editor's account. The command line has none, and signs in by itself. */
  readonly token?: (scope: string) => Promise<string>;
}
