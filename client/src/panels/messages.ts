// What the extension and its webviews say to each other.
import type { PlanGraph } from "../../../server/src/protocol/plan-graph";
import type { RunDetail, StepStatus } from "../../../server/src/protocol/runs";

export interface PlanScreen {
  readonly view: "plan";
  /** While the command line has no plan, the nodes are those of its last good one. */
  readonly graph: PlanGraph;
}

export interface TimelineScreen {
  readonly view: "timeline";
  readonly run: RunDetail;
}

export interface RowsScreen {
  readonly view: "rows";
  readonly title: string;
  readonly source: string;
  readonly result:
    | { readonly state: "waiting" | "reading" }
    | { readonly state: "failed"; readonly reason: string }
    | ({ readonly state: "read"; readonly more: boolean } & Grid);
}

export interface Grid {
  readonly columns: readonly string[];
  /** Each value is the text that the query printed. */
  readonly rows: readonly (readonly (string | null)[])[];
}

export type Screen = PlanScreen | TimelineScreen | RowsScreen;

/** Node ID -> how it stands in the run under way, or in the one just ended. */
export type Lights = Readonly<Record<string, StepStatus>>;

/** To a webview. Lights come apart from the screen, so that a run never sends a large graph twice. */
export interface Update {
  readonly screen?: Screen;
  readonly lights?: Lights;
}

/** From a webview. */
export type Wish =
  | { readonly wish: "ready" | "refresh" | "resume" | "runPlan" }
  | { readonly wish: "runNode"; readonly nodeId: string }
  | { readonly wish: "open" | "previewRejects"; readonly objectId: string };
