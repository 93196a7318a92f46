import { autoScrollForElements } from "@atlaskit/pragmatic-drag-and-drop-auto-scroll/element";
import {
  draggable,
  dropTargetForElements,
  monitorForElements,
} from "@atlaskit/pragmatic-drag-and-drop/adapter/element-adapter";
import { type RefObject, useEffect, useEffectEvent, useRef } from "react";
import { create } from "zustand";

import type { Issue } from "@/api/schema";

import { type Cell, moveIssue } from "./cells";
import { pickedIssues, useSelection } from "./selection";

/** The issue that is being dragged, and the cell and the gap in it where it would land. */
const useDrag = create<{ id?: string; over?: string; gap?: number }>(() => ({}));

// Not on the card, which a virtual list may remove in mid-drag.
monitorForElements({
  onDragStart: ({ source }) => useDrag.setState({ id: source.data.id as string }),
  onDrop: () => useDrag.setState({}, true),
});

export const useIsDragged = (id: string) => useDrag((drag) => drag.id === id);
export const useDropGap = (cell: Cell) => useDrag(({ over, gap }) => (over === cell.key ? gap : undefined));

export function useDraggable({ id }: Issue) {
  const ref = useRef<HTMLDivElement>(null);
  useEffect(
    () =>
      draggable({
        element: ref.current!,
        getInitialData: () => ({ id }),
      }),
    [id],
  );
  return ref;
}

/** `gapAt` gives the gap between the cell's issues that is nearest to a height in the viewport. */
export function useDropZone<E extends HTMLElement>(cell: Cell, gapAt: (y: number, zone: DOMRect) => number) {
  const ref = useRef<E>(null);
  const aim = useEffectEvent((y: number) => ({
    over: cell.key,
    gap: gapAt(y, ref.current!.getBoundingClientRect()),
  }));
  const land = useEffectEvent((id: unknown, gap: number) => {
    const { shown, picked } = useSelection.getState();
    const issue = shown.find((candidate) => candidate.id === id);
    const above = cell.issues.slice(0, gap).filter((other) => other.id !== id);
    if (issue) moveIssue(issue, cell, above.length, picked.has(issue.id) ? pickedIssues() : []);
  });
  useEffect(
    () =>
      dropTargetForElements({
        element: ref.current!,
        onDragEnter: ({ location }) => useDrag.setState(aim(location.current.input.clientY)),
        onDrag: ({ location }) => useDrag.setState(aim(location.current.input.clientY)),
        onDragLeave: () => useDrag.setState({ over: undefined }),
        onDrop: ({ source, location }) => land(source.data.id, aim(location.current.input.clientY).gap),
      }),
    [],
  );
  return ref;
}

/** The gap above or below the issue at `index`, for a zone that holds only that one. */
export const gapBeside = (index: number) => (y: number, zone: DOMRect) =>
  index + Number(y > zone.top + zone.height / 2);

const EDGE = 56;

/** Only at the very edge: by default a narrow column near it would slide away from the pointer. */
function isAtEdge({ element, input }: { element: Element; input: { clientX: number; clientY: number } }) {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const { clientX: x, clientY: y } = input;
  return Math.min(x - left, right - x, y - top, bottom - y) < EDGE;
}

export function useAutoScroll(scroller: RefObject<HTMLElement | null>) {
  useEffect(() => autoScrollForElements({ element: scroller.current!, canScroll: isAtEdge }), [scroller]);
}
