export type Health = "green" | "amber" | "red";

export interface TreeFilter {
  /** Keeps the loadables in these states. */
  readonly health?: readonly Health[];
  /** Keeps the loadables whose name holds this text, in any case. */
  readonly text?: string;
}

export type TreeParent =
  | { readonly kind: "estate" }
  | { readonly kind: "item"; readonly item: string }
  | { readonly kind: "schema"; readonly item: string; readonly schema: string }
  | { readonly kind: "upstream" | "downstream"; readonly id: string };

/** The words that make `load` select an entry. */
export interface Selector {
  readonly item: string;
  /** A `--name` pattern. An item needs none. */
  readonly pattern?: string;
}

/** An item, a schema, or what an object reads or is read by. */
export interface GroupEntry {
  readonly kind: "group";
  readonly label: string;
  /** What to ask for when it opens. */
  readonly contents: TreeParent;
  readonly counts: Readonly<Record<Health, number>>;
  readonly selector: Selector;
}

export interface ObjectEntry {
  readonly kind: "object";
  readonly id: string;
  readonly label: string;
  readonly type: string;
  /** Null for an object that never loads, such as a View met on a walk. */
  readonly load: {
    readonly health: Health;
    /** Why it is not Green. */
    readonly reason: string | null;
    readonly result: string | null;
    /** In milliseconds since 1970. */
    readonly completedAt: number | null;
    readonly durationMilliseconds: number | null;
    readonly selector: Selector;
  } | null;
  readonly upstream: number;
  readonly downstream: number;
}

export type TreeEntry = GroupEntry | ObjectEntry;
