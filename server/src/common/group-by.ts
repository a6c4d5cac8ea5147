type Group<Member> = [Member, ...Member[]];

/** `Map.groupBy`, which Node 20 lacks. Groups and their members keep their order. */
export function groupBy<Member, Key>(
  members: Iterable<Member>,
  keyOf: (member: Member) => Key,
): Map<Key, Group<Member>> {
  const groups = new Map<Key, Group<Member>>();
  for (const member of members) {
    const key = keyOf(member);
    const group = groups.get(key);
    if (group) group.push(member);
    else groups.set(key, [member]);
  }
  return groups;
}

/** The groups alone, where their keys are not needed. */
export function groupsOf<Member>(members: Iterable<Member>, keyOf: (member: Member) => unknown): Group<Member>[] {
  return [...groupBy(members, keyOf).values()];
}

/** Splits a list into chunks of at most `size` members. No chunk is empty. */
export function slicesOf<Member>(members: readonly Member[], size: number): Member[][] {
  return Array.from({ length: Math.ceil(members.length / size) }, (_, at) => members.slice(at * size, (at + 1) * size));
}
