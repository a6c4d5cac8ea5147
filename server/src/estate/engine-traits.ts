import type { SqlSyntax } from "../sql/syntax";
import type { ItemKey } from "./identity";
import type { Concurrency, Lane, Work } from "./lanes";

/**
 * What is true of an engine before anything connects to it. Code outside `engines/` asks these, and never asks for
 * the engine's name. `Settings` are those of an estate on this engine.
 */
export interface EngineTraits<Settings = unknown> {
  /** As `heddle.yml` spells it. It is for messages. */
  readonly name: string;
  /** Heddle builds the estate and runs its loads, or else calls the loads that Weaver installed. */
  readonly installedBy: "heddle" | "weaver";
  /** Whether the estate is on this machine. The editor reads a local catalogue in place, and copies a remote one. */
  readonly isLocal: boolean;
  /** Whether several processes can work on the estate at once. Otherwise a second one can only follow a run. */
  readonly sharesWork: boolean;
  /** Whether `raw.orders` finds `Raw.Orders`, whatever the database's settings. */
  readonly ignoresNameCase: boolean;
  readonly supports: Features;
  /** The dialect of `heddle query`. */
  readonly querySyntax: SqlSyntax;
  /** The dialect of an item's documents. */
  syntaxOf(item: ItemKey): SqlSyntax;
  laneOf(work: Work, concurrency: Concurrency): Lane;
  /**
   * What tells the estate from any other of its name. Replication slots and the editor's snapshots are named after
   * it, so changing it for an engine that takes sources would orphan its slots.
   */
  addressOf(settings: Settings, root: string): readonly (string | undefined)[];
  /** The Fabric workspace, for the JSON report. */
  workspaceOf?(settings: Settings): string;
}

export interface Features {
  /** Tables with a `Source`. */
  readonly sources: boolean;
  /** Documents in Python. */
  readonly python: boolean;
  readonly semanticModels: boolean;
  /** Incremental SQL tables with no primary key, whose rows a rerun adds again. */
  readonly appendingSql: boolean;
}

/** What an engine has with no more work than running SQL. */
export const SQL_ONLY: Features = { sources: false, python: false, semanticModels: false, appendingSql: false };
