import { ThemeColor, ThemeIcon } from "vscode";
import type { Health } from "../../../server/src/protocol/tree";

const GREEN = new ThemeColor("charts.green");
const AMBER = new ThemeColor("editorWarning.foreground");
const RED = new ThemeColor("testing.iconFailed");
const GREY = new ThemeColor("disabledForeground");

/** Each state has its own shape, so that colour is never the only difference. */
export const HEALTH_ICONS: Readonly<Record<Health, ThemeIcon>> = {
  green: new ThemeIcon("pass", GREEN),
  amber: new ThemeIcon("history", AMBER),
  red: new ThemeIcon("error", RED),
};

const STATUS_ICONS: Readonly<Record<string, ThemeIcon>> = {
  running: new ThemeIcon("loading~spin"),
  succeeded: HEALTH_ICONS.green,
  succeeded_with_rejects: new ThemeIcon("warning", AMBER),
  skipped: new ThemeIcon("debug-step-over", GREY),
  pending: new ThemeIcon("circle-large-outline", GREY),
  blocked: new ThemeIcon("circle-slash", GREY),
  unfinished: new ThemeIcon("question", GREY),
  interrupted: new ThemeIcon("stop-circle", AMBER),
};

/** For a run or one of its steps. Every other status is a kind of failure. */
export function statusIcon(status: string): ThemeIcon {
  return STATUS_ICONS[status] ?? HEALTH_ICONS.red;
}

/** A group's icon, coloured by the worst health among its members. */
export function tinted(icon: string, counts: Readonly<Record<Health, number>>): ThemeIcon {
  if (counts.red > 0) return new ThemeIcon(icon, RED);
  if (counts.amber > 0) return new ThemeIcon(icon, AMBER);
  return new ThemeIcon(icon, counts.green > 0 ? GREEN : undefined);
}
