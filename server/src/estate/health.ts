// Assesses whether an object's rows are current and, if not, why. Both `health` and `--stale` use this.

import { derived } from "../common/derived";
import { stronglyConnected } from "../common/digraph";
import type { Instant } from "../common/instant";
import { type Estate, type EstateObject, type InstalledGraph, isLoadable, objectAt } from "./estate";
import { hasFailed, isEstablished, type LoadStatus } from "./load-status";

export type Severity = "green" | "amber" | "red";

export interface Finding {
  readonly code:
    | "load_pending"
    | "load_failed"
    | "load_rejected"
    | "load_stale_time"
    | "load_ancestor_unestablished"
    | "load_stale_ancestor";
  readonly severity: Exclude<Severity, "green">;
  readonly message: string;
  /** The ancestor that the message names. */
  readonly ancestor?: EstateObject;
}

export interface Assessment {
  readonly subject: EstateObject;
  readonly status: LoadStatus | undefined;
  readonly severity: Severity;
  readonly findings: readonly Finding[];
}

const isView = (object: EstateObject): boolean => object.role === "Data" && object.type === "View";

/** A View has a status too, which its build sets, so a changed View makes its readers stale. */
const hasLoadStatus = (object: EstateObject): boolean => isLoadable(object) || object.mirrored || isView(object);

/** Whether the object gets a health assessment: true for a loadable, and for a mirrored object other than a View. */
export function isHealthSubject(object: EstateObject): boolean {
  return hasLoadStatus(object) && !isView(object);
}

function establishedAt(status: LoadStatus | undefined): Instant | null {
  return isEstablished(status?.result) ? (status?.completedAt ?? null) : null;
}

/** The two ancestors that decide an object's freshness: one with no current load, and the most recently loaded. */
interface Ancestry {
  readonly unestablished?: EstateObject;
  readonly newest?: { readonly object: EstateObject; readonly at: Instant };
}

function merged(left: Ancestry, right: Ancestry): Ancestry {
  const unestablished = left.unestablished ?? right.unestablished;
  const newest = right.newest && (!left.newest || right.newest.at > left.newest.at) ? right.newest : left.newest;
  return unestablished === left.unestablished && newest === left.newest ? left : { unestablished, newest };
}

const componentsOf = derived((graph: InstalledGraph) => stronglyConnected(graph.objects.map((each) => each.upstream)));

/**
 * Each object's `Ancestry`, by index. In one pass in dependency order, each object merges its own status into its
 * ancestry and passes the result to its readers.
 */
const ancestryOf = derived(({ graph, statuses }: Estate): Ancestry[] => {
  const none: Ancestry = {};
  const inherited = graph.objects.map(() => none);
  const handedDown = graph.objects.map(() => none);
  for (const members of componentsOf(graph)) {
    let above = none;
    let own = none;
    for (const member of members) {
      const object = objectAt(graph, member);
      for (const producer of object.upstream) above = merged(above, handedDown[producer] ?? none);
      if (!hasLoadStatus(object)) continue;
      const at = establishedAt(statuses[member]);
      own = merged(own, at ? { newest: { object, at } } : { unestablished: object });
    }
    // Some member of a cycle has to load last, so load times within the cycle do not make its members stale.
    const ancestry = members.length > 1 ? merged(above, { unestablished: own.unestablished }) : above;
    for (const member of members) {
      inherited[member] = ancestry;
      handedDown[member] = merged(above, own);
    }
  }
  return inherited;
});

const timeText = (instant: Instant): string => `${instant.slice(0, 19)} UTC`;

const amber = (code: Finding["code"], message: string, ancestor?: EstateObject): Finding => ({
  code,
  severity: "amber",
  message,
  ancestor,
});

function freshnessFindings(estate: Estate, subject: EstateObject, status: LoadStatus, asOf: Instant): Finding[] {
  const findings: Finding[] = [];
  const { startedAt, completedAt } = status;
  if (completedAt && completedAt < asOf) {
    const where = subject.mirrored ? " in the mirrored catalogue" : "";
    const message = `It last loaded${where} at ${timeText(completedAt)}, before ${timeText(asOf)}.`;
    findings.push(amber("load_stale_time", message));
  }
  const { unestablished, newest } = ancestryOf(estate)[subject.index] ?? {};
  if (unestablished) {
    const message = `It depends on ${unestablished.id}, which has no current load.`;
    findings.push(amber("load_ancestor_unestablished", message, unestablished));
  }
  // This object may lack rows that an ancestor committed during its load, so Heddle compares with the load's start.
  // Weaver compares with its end, and overlooks those rows.
  const readAt = estate.installedBy === "heddle" ? (startedAt ?? completedAt) : completedAt;
  if (newest && readAt && newest.at > readAt) {
    const change = `${isView(newest.object) ? "was built" : "loaded"} later, at ${timeText(newest.at)}`;
    findings.push(amber("load_stale_ancestor", `It depends on ${newest.object.id}, which ${change}.`, newest.object));
  }
  return findings;
}

function findingsOf(estate: Estate, subject: EstateObject, asOf: Instant): Finding[] {
  const status = estate.statuses[subject.index];
  if (!status || status.result === "Pending") return [amber("load_pending", "It is waiting for a load.")];
  if (hasFailed(status.result) || status.result === "Blocked") {
    const message =
      status.result === "Blocked" ? "Its last load was blocked by upstream work." : "Its last load failed.";
    return [{ code: "load_failed", severity: "red", message }];
  }
  const findings = subject.static ? [] : freshnessFindings(estate, subject, status, asOf);
  if (status.result === "Rejected") findings.unshift(amber("load_rejected", "Its last load rejected rows."));
  return findings;
}

/** A load that completed before `asOf` is too old. After the first call for an estate, calls take constant time. */
export function assessLoad(estate: Estate, subject: EstateObject, asOf: Instant): Assessment {
  const findings = findingsOf(estate, subject, asOf);
  return { subject, status: estate.statuses[subject.index], severity: findings[0]?.severity ?? "green", findings };
}

/** Assesses every health subject, in the graph's order. */
export function assessLoads(estate: Estate, asOf: Instant): Assessment[] {
  return estate.graph.objects.filter(isHealthSubject).map((subject) => assessLoad(estate, subject, asOf));
}
