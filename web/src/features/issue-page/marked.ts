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

const reveal = (element: HTMLElement | null) => element?.scrollIntoView({ block: "center" });

/** Props for the element of the marked entry, which is scrolled to once. Style it with `MARKED`. */
export function markProps(isMarked: boolean) {
  return isMarked ? { ref: reveal, "aria-current": true } : {};
}

export const MARKED = "rounded-[7px] outline-accent/60 aria-[current]:outline-2";
