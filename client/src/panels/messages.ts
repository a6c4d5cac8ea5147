// What the extension and its webviews say to each other.
import type { PlanGraph } from "../../../server/src/protocol/plan-graph";
import type { RunDetail, StepStatus } from "../../../server/src/protocol/runs";

export interface PlanScreen {
  readonly view: "plan";
  /** While the command line is invalid, the nodes are those of the last valid plan. */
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

/** Node ID -> its status in the current run, or in the run that has just ended. */
export type Lights = Readonly<Record<string, StepStatus>>;

/** To a webview. `lights` can be sent without `screen`, so a run's progress never resends a large graph. */
export interface Update {
  readonly screen?: Screen;
  readonly lights?: Lights;
}

/** From a webview. */
export type Wish =
  | { readonly wish: "ready" | "refresh" | "resume" | "runPlan" }
  | { readonly wish: "runNode"; readonly nodeId: string }
  | { readonly wish: "open" | "previewRejects"; readonly objectId: string };
