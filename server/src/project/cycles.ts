import { cycleThrough, stronglyConnected } from "../common/digraph";
import type { Problem } from "../common/problem";
import { compareText } from "../common/text";
import { grouped } from "../common/wording";
import { itemId, nameInItem } from "../estate/identity";
import type { Entry } from "./namespace";
import type { Resolver } from "./resolver";

/** The dependency graph of some objects and all their ancestors. */
export class Ancestry {
  private readonly entries: Entry[] = [];
  private readonly indexes = new Map<Entry, number>();
  private readonly upstream: number[][] = [];
  private readonly components: number[][];

  constructor(starts: Iterable<Entry>, resolver: Resolver) {
    const indexOf = (entry: Entry): number => {
      const index = this.indexes.get(entry) ?? this.entries.push(entry) - 1;
      this.indexes.set(entry, index);
      return index;
    };
    for (const entry of starts) indexOf(entry);
    // The loop also visits the entries that it adds.
    for (const entry of this.entries) {
      this.upstream.push(resolver.upstreamOf(entry).map((read) => indexOf(read.entry)));
    }
    this.components = stronglyConnected(this.upstream);
  }

  /** Upstream before downstream, wherever no cycle prevents it. */
  ordered(): Entry[] {
    return this.entriesAt(this.components.flat());
  }

  readBy(entry: Entry): Entry[] {
    return this.entriesAt(this.upstream[this.indexes.get(entry) ?? -1] ?? []);
  }

  /** The strongly connected groups, in which each member reads every other, directly or not. Members sort by ID. */
  tangles(): Entry[][] {
    return this.components
      .filter((component) => component.length > 1)
      .map((component) => this.entriesAt(component).sort((one, other) => compareText(one.id, other.id)));
  }

  /** A shortest cycle from one member of a tangle: each reads the next, and the last reads the first. */
  cycleIn(tangle: readonly Entry[], first = tangle[0]): Entry[] {
    const members = [first, ...tangle.filter((member) => member !== first)];
    const indexes = members.flatMap((member) => (member && this.indexes.get(member)) ?? []);
    return this.entriesAt(cycleThrough(indexes, this.upstream));
  }

  private entriesAt(indexes: readonly number[]): Entry[] {
    return indexes.map((at) => this.entries[at]).filter((entry) => entry !== undefined);
  }
}

const MOST_NAMED = 20;

/** Reports a cycle, at the first member's reference to the second. */
export function cycleProblem(members: readonly Entry[], resolver: Resolver): Problem {
  const [first, second] = members;
  const inOneItem = members.every(({ key }) => first && itemId(key) === itemId(first.key));
  const names = members.slice(0, MOST_NAMED).map(({ id, key }) => (inOneItem ? nameInItem(key) : id));
  if (members.length > MOST_NAMED) names.push(`${grouped(members.length - MOST_NAMED)} more`);
  return {
    code: "cycle",
    message: `These read one another in a cycle: ${[...names, names[0]].join(" → ")}.`,
    help: "Remove one of the references.",
    place: first && resolver.upstreamOf(first).find(({ entry }) => entry.id === second?.id)?.place,
  };
}
