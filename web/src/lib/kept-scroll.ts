import type { UIEvent } from "react";

const offsets = new Map<string, number>();

/** Where a virtual list was scrolled to, so that coming back to it does not start from the top. */
export function keptScroll(name: string) {
  return {
    initialOffset: () => offsets.get(name) ?? 0,
    onScroll: (event: UIEvent) => void offsets.set(name, event.currentTarget.scrollTop),
  };
}
