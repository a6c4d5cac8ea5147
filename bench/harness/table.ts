// Figures as Markdown, merged into the performance page so that a run of some rows keeps the others.
import { durationText } from "../../server/src/common/wording";
import type { Timing } from "./measure";
import type { Figure, Verdict } from "./row";

export const timeText = (milliseconds: number): string =>
  milliseconds < 10 ? `${milliseconds.toFixed(1)}ms` : durationText(milliseconds);

function timingText(timing: Timing | string): string {
  if (typeof timing === "string") return timing;
  const { milliseconds, cpuMilliseconds, peakMegabytes, capped } = timing;
  if (capped) return `over ${timeText(milliseconds)}`;
  const costs = [
    ...(cpuMilliseconds ? [`CPU ${timeText(cpuMilliseconds)}`] : []),
    ...(peakMegabytes ? [`${Math.round(peakMegabytes)} MB`] : []),
  ];
  return costs.length > 0 ? `${timeText(milliseconds)} (${costs.join(", ")})` : timeText(milliseconds);
}

const verdictText = ({ text, met }: Verdict): string =>
  `${met ? "Met" : met === false ? "**Missed**" : "Open"}: ${text}`;

export const tableLine = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;

export function figureLine(row: string, { work, heddle, peers = {}, verdicts = [] }: Figure): string {
  const others = Object.entries(peers).map(([name, timing]) => `${name}: ${timingText(timing)}`);
  return tableLine([row, work, timingText(heddle), others.join("<br>"), verdicts.map(verdictText).join("<br>")]);
}

const rowOf = (line: string): string => line.split("|")[1]?.trim() ?? "";

/** Replaces the lines of the rows that ran, in the table that follows `<!-- name -->`. */
export function mergeTable(page: string, name: string, lines: readonly string[], order: readonly string[]): string {
  const ran = new Set(lines.map(rowOf));
  return page.replace(new RegExp(`(<!-- ${name} -->\\n.*\\n.*\\n)((?:\\|.*\\n)*)`), (_, head: string, body: string) => {
    const kept = body.split("\n").filter((line) => order.includes(rowOf(line)) && !ran.has(rowOf(line)));
    const merged = [...kept, ...lines].sort((left, right) => order.indexOf(rowOf(left)) - order.indexOf(rowOf(right)));
    return `${head}${merged.map((line) => `${line}\n`).join("")}`;
  });
}
