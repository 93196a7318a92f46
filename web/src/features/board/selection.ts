import { type MouseEvent, useEffect, useRef } from "react";
import { create } from "zustand";

import type { Issue } from "@/api/schema";

interface Selection {
  /** The issue that shortcuts act on, unless some are picked. */
  cursor?: string;
  /** A cursor that was moved by key also takes the focus and is scrolled to. */
  byKey: boolean;
  picked: ReadonlySet<string>;
  /** Where a Shift-click's range begins. */
  anchor?: string;
  /** The issues on show, in reading order. */
  shown: Issue[];
}

export const useSelection = create<Selection>(() => ({ byKey: false, picked: new Set(), shown: [] }));

function setPicked(ids: string[], on: boolean) {
  const picked = new Set(useSelection.getState().picked);
  for (const id of ids) picked[on ? "add" : "delete"](id);
  useSelection.setState({ picked });
}

/** When the issue under the keyboard's cursor leaves, the next one takes its place. */
export function setShown(shown: Issue[]) {
  const { cursor, byKey, shown: before } = useSelection.getState();
  const index = byKey ? before.findIndex(({ id }) => id === cursor) : -1;
  const left = index >= 0 && !shown.some(({ id }) => id === cursor);
  useSelection.setState({ shown, cursor: left ? (shown[index] ?? shown.at(-1))?.id : cursor });
}

export function pickAll() {
  useSelection.setState(({ shown }) => ({ picked: new Set(shown.map(({ id }) => id)) }));
}

export const clearPicked = () => useSelection.setState({ picked: new Set(), anchor: undefined });

export function togglePicked(id: string, { shiftKey = false } = {}) {
  const { picked, anchor, shown } = useSelection.getState();
  const [from, to] = [anchor, id].map((end) => shown.findIndex((issue) => issue.id === end)) as [
    number,
    number,
  ];
  const range = shiftKey && from >= 0 ? shown.slice(Math.min(from, to), Math.max(from, to) + 1) : undefined;
  setPicked(range?.map((issue) => issue.id) ?? [id], !picked.has(id));
  useSelection.setState({ anchor: id });
}

/** An issue that has left the page is not acted on, though it was picked. */
export function pickedIssues({ shown, picked } = useSelection.getState()): Issue[] {
  return shown.filter(({ id }) => picked.has(id));
}

export function issuesInHand(): Issue[] {
  const { shown, cursor } = useSelection.getState();
  const picked = pickedIssues();
  return picked.length > 0 ? picked : shown.filter(({ id }) => id === cursor);
}

/** The props that make an issue's link follow the cursor and move it. */
export function useIssueLink({ id, identifier }: Issue) {
  const ref = useRef<HTMLAnchorElement>(null);
  const takesFocus = useSelection(({ byKey, cursor }) => byKey && cursor === id);
  useEffect(() => {
    // Not from a dialog, a menu or a text field, as a card can appear at any moment.
    if (takesFocus && !document.querySelector("[role=dialog], [role=menu], input:focus"))
      ref.current?.focus();
  }, [takesFocus]);
  return {
    ref,
    to: "/issues/$key" as const,
    params: { key: identifier },
    draggable: false,
    onFocus: () => useSelection.setState({ cursor: id }),
    onClick(event: MouseEvent) {
      if (!event.shiftKey) return;
      event.preventDefault();
      togglePicked(id, event);
    },
  };
}

export const useHasCursor = (id: string) => useSelection(({ cursor }) => cursor === id);

export const pointAt = (id: string) => useSelection.setState({ cursor: id, byKey: false });

/** Scrolls a virtual list to the cursor when a key moves it. */
export function useFollowCursor(indexOf: (id: string) => number, scrollTo: (index: number) => void) {
  const index = useSelection(({ cursor, byKey }) => (byKey && cursor ? indexOf(cursor) : -1));
  useEffect(() => {
    if (index >= 0) scrollTo(index);
  }, [index, scrollTo]);
}
