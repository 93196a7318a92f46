import { createContext, use } from "react";

/** The id of a comment, a run or a change, or the number of the event that made it. */
export type Mark = string | number | undefined;

export const Marked = createContext<Mark>(undefined);

export interface Markable {
  id: string;
  seq?: number;
}

export function useIsMarked(): (entry: Markable) => boolean {
  const mark = use(Marked);
  return ({ id, seq }) => mark !== undefined && (mark === id || mark === seq);
}

function reveal(element: HTMLElement | null) {
  if (!element) return;
  const [entry, view] = [
    element.getBoundingClientRect(),
    element.closest("[data-scroller]")!.getBoundingClientRect(),
  ];
  if (entry.top < view.top || entry.bottom > view.bottom) element.scrollIntoView();
}

/** Props for the element of the marked entry, which is scrolled to once. Style it with `MARKED`. */
export function markProps(isMarked: boolean) {
  return isMarked ? { ref: reveal, "aria-current": true } : {};
}

export const MARKED = "scroll-mt-28 outline-accent/60 aria-[current]:rounded-[7px] aria-[current]:outline-2";
