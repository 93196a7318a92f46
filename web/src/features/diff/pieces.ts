import { diffWordsWithSpace } from "diff";

import type { Line } from "./patch";

/** A longer line, such as a minified file's, starts cut and is not coloured. */
export const MOST_CHARACTERS = 2000;
const MOST_WORD_EDITS = 40;
/** With less than this share in common, two lines are not versions of one another. */
const LEAST_LIKENESS = 0.4;

export type Colour = "plain" | "keyword" | "string" | "constant" | "name" | "comment";
export type Token = [length: number, colour: Colour];

export interface Piece {
  text: string;
  colour: Colour;
  /** It is not in the line's partner. */
  changed: boolean;
}

/** The line as stretches that differ from its partner, or do not. */
function stretches({ text, kind, partner }: Line): [length: number, changed: boolean][] {
  if (!partner || text.length + partner.text.length > MOST_CHARACTERS) return [];
  const [before, after] = kind === "removed" ? [text, partner.text] : [partner.text, text];
  const parts = diffWordsWithSpace(before, after, { maxEditLength: MOST_WORD_EDITS }) ?? [];
  const shared = parts.reduce((sum, part) => sum + (part.added || part.removed ? 0 : part.value.length), 0);
  if (shared < LEAST_LIKENESS * Math.max(before.length, after.length)) return [];
  return parts
    .filter((part) => !part[kind === "removed" ? "added" : "removed"])
    .map(({ value, added, removed }) => [value.length, added || removed]);
}

/** Cuts a line wherever its colour changes, or a changed word starts or ends. */
export function piecesOf(line: Line, tokens: Token[] = []): Piece[] {
  const [colours, changes] = [ends(tokens), ends(stretches(line))];
  const cuts = [...new Set([...colours, ...changes].map(([end]) => end)).add(line.text.length)];
  return cuts
    .toSorted((a, b) => a - b)
    .map((end, at, all) => ({
      text: line.text.slice(all[at - 1], end),
      colour: colours.find(([until]) => until >= end)?.[1] ?? "plain",
      changed: changes.find(([until]) => until >= end)?.[1] ?? false,
    }));
}

function ends<T>(runs: [length: number, value: T][]): [end: number, value: T][] {
  let end = 0;
  return runs.map(([length, value]) => [(end += length), value]);
}
