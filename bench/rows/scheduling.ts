// Heddle's own scheduler on a simulated clock. A few tables take far longer than the rest, as in real estates.
import { estateOf } from "../../server/src/catalogue/weaver/read-estate";
import { grouped } from "../../server/src/common/wording";
import { DEFAULT_ENGINE } from "../../server/src/engines";
import { finishTime } from "../../server/src/run/forecast";
import { expectedDurations, remainingPaths } from "../../server/src/run/priority";
import { type Figure, type Row, ratioText, within } from "../harness/row";
import { loadedCatalogue, planEverything } from "../installed-estate";
import { layeredEstate, seededDraws } from "../layered-estate";

const ESTATES = 20;

/** Each rule's finish as a multiple of a bound that no schedule can beat: the longest path, or the work per lane. */
function trial(size: number, lanes: number, seed: number): { heddle: number; weaver: number } {
  const draw = seededDraws(seed + 1);
  const share = (): number => (draw(1e6) + 1) / 1e6;
  const rows = loadedCatalogue(layeredEstate(size, seed));
  // A Pareto tail from one second up to an hour.
  const statuses = rows.statuses.map((row) => ({ ...row, durationMilliseconds: Math.min(1000 / share(), 36e5) }));
  const estate = estateOf({ ...rows, statuses }, "heddle");
  const plan = planEverything(estate);
  const limits = { engine: DEFAULT_ENGINE, concurrency: { eachWarehouse: lanes, allLakehouses: lanes } };
  const recorded = expectedDurations(plan, estate);
  // No load takes just as long as it did last time.
  const actual = recorded.map((duration) => duration * (0.8 + 0.4 * share()));
  const bound = Math.max(...remainingPaths(plan, actual), actual.reduce((sum, each) => sum + each) / lanes);
  // Weaver ranks by the number of nodes in the longest chain, which is what equal durations give.
  const equal = recorded.map(() => 1);
  return {
    heddle: finishTime(plan, limits, recorded, actual) / bound,
    weaver: finishTime(plan, limits, equal, actual) / bound,
  };
}

function figureOf(size: number, lanes: number, seed: number): Figure {
  const trials = Array.from({ length: ESTATES }, (_, at) => trial(size, lanes, seed + 2 * at));
  const mean = (ratios: number[]): number => ratios.reduce((sum, each) => sum + each) / ratios.length;
  const text = (ratios: number[]): string =>
    `${ratioText(mean(ratios))} the bound, at worst ${ratioText(Math.max(...ratios))}`;
  const own = trials.map(({ heddle }) => heddle);
  return {
    work: `${grouped(size)} tables on ${lanes} lanes, mean of ${ESTATES} estates`,
    heddle: text(own),
    peers: { "Weaver's rule": text(trials.map(({ weaver }) => weaver)) },
    verdicts: [within(1.1, mean(own), 1, "the bound")],
  };
}

export const scheduling: Row = async ({ seed }) => [
  figureOf(60, 4, seed),
  figureOf(150, 12, seed),
  figureOf(1200, 12, seed),
];
