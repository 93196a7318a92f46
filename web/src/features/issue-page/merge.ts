import { diffArrays } from "diff";

/** Past this many differing lines, finding the shortest diff would hold up the page. */
const MOST_EDITS = 2000;

/** For each line of `base`, whether it was removed, and what was put in before it. */
function editsOf(base: string[], text: string[]) {
  const parts = diffArrays(base, text, { maxEditLength: MOST_EDITS }) ?? [
    { removed: true, added: false, value: base },
    { removed: false, added: true, value: text },
  ];
  const [removed, added] = [new Set<number>(), new Map<number, string[]>()];
  let line = 0;
  for (const part of parts) {
    if (part.added) added.set(line, part.value);
    else {
      if (part.removed) part.value.forEach((_, offset) => removed.add(line + offset));
      line += part.value.length;
    }
  }
  return { removed, added };
}

/** Both people's changes to `base`. Where both wrote in the same place, theirs comes first and mine follows. */
export function merge(base: string, theirs: string, mine: string): string {
  const lines = base.split("\n");
  const [first, second] = [editsOf(lines, theirs.split("\n")), editsOf(lines, mine.split("\n"))];
  return [...lines, undefined]
    .flatMap((line, at) => {
      const [early, late] = [first.added.get(at) ?? [], second.added.get(at) ?? []];
      const kept = line === undefined || first.removed.has(at) || second.removed.has(at) ? [] : [line];
      const same = early.length === late.length && early.every((text, index) => text === late[index]);
      return [...early, ...(same ? [] : late), ...kept];
    })
    .join("\n");
}
