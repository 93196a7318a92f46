import type { LineComment } from "@/api/schema";
import { type Anchor, type FileDiff, anchorKey, anchorOf } from "@/features/diff/patch";
import { useDraft } from "@/lib/drafts";

/** A line comment that has not been sent. */
export interface Note extends Anchor {
  text: string;
  /** The line as it read then, by which to tell that it has changed since. */
  quote: string;
  /** Its number counts in the last reviewed commit, where the agent would look in the base. */
  sinceReview?: boolean;
}

interface Stored {
  body: string;
  notes: Note[];
}

const EMPTY: Stored = { body: "", notes: [] };

/** Tells notes apart where a line was replaced by another of the same number. */
export const noteKey = (note: Note) => `${anchorKey(note)}\n${note.quote}`;

export type ReviewDraft = ReturnType<typeof useReviewDraft>;

/** A review that is being written. Every key press is stored. */
export function useReviewDraft(issue: string, work: string) {
  const [draft = EMPTY, save] = useDraft<Stored>(`review.${issue}.${work}`);
  function change(changed: (stored: Stored) => Partial<Stored>) {
    save((stored = EMPTY) => {
      const next = { ...stored, ...changed(stored) };
      return next.body || next.notes.length > 0 ? next : undefined;
    });
  }
  return {
    ...draft,
    setBody: (body: string) => change(() => ({ body })),
    /** A note with no text is removed. */
    put: (note: Note) =>
      change(({ notes }) => {
        const others = notes.filter((other) => noteKey(other) !== noteKey(note));
        return { notes: note.text.trim() ? [...others, note] : others };
      }),
    clear: () => save(undefined),
  };
}

/** The text of the line that a comment would be put on. */
export function lineAt(files: FileDiff[], anchor: Anchor): string | undefined {
  const lines = files.find(({ path }) => path === anchor.path)?.hunks.flatMap((hunk) => hunk.lines);
  return lines?.find((line) => line[anchor.side] === anchor.line && anchorOf(line).side === anchor.side)
    ?.text;
}

export const isInPlace = (note: Note, files: FileDiff[]) => lineAt(files, note) === note.quote;

/** Where its number alone could mislead, a comment quotes its line. */
export function toComment(note: Note, files: FileDiff[]): LineComment {
  const { path, side, line, text, quote, sinceReview } = note;
  const exact = isInPlace(note, files) && !sinceReview;
  return {
    path,
    side,
    line,
    text: exact ? text.trim() : `> ${quote.trim().slice(0, 200)}\n\n${text.trim()}`,
  };
}
