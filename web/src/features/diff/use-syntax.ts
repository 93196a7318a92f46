import { useEffect, useSyncExternalStore } from "react";

import type { Side } from "@/api/schema";

import type { Hunk, Line } from "./patch";
import { MOST_CHARACTERS, type Token } from "./pieces";
import type { SyntaxRequest } from "./syntax-worker";

/** Colouring runs apart from the page: a long file takes a second, and scrolling must not wait for it. */
let worker: Worker | undefined;
const asked = new WeakSet<Hunk>();
const coloured = new WeakMap<Line, Token[]>();
const listeners = new Set<() => void>();

function listen(notify: () => void) {
  listeners.add(notify);
  return () => void listeners.delete(notify);
}

function colour(hunk: Hunk) {
  if (asked.has(hunk)) return;
  asked.add(hunk);
  const on = (side: Side) => hunk.lines.filter((line) => line[side] !== undefined);
  const source = (side: Side) =>
    on(side)
      .map(({ text }) => (text.length > MOST_CHARACTERS ? "" : text))
      .join("\n");
  const { port1, port2 } = new MessageChannel();
  port1.addEventListener("message", ({ data }: MessageEvent<Record<Side, Token[][]>>) => {
    for (const side of ["old", "new"] as const) {
      for (const [at, line] of on(side).entries()) coloured.set(line, data[side][at] ?? []);
    }
    port1.close();
    for (const notify of listeners) notify();
  });
  port1.start();
  const request: SyntaxRequest = { path: hunk.path, old: source("old"), new: source("new") };
  worker ??= new Worker(new URL("./syntax-worker.ts", import.meta.url), { type: "module" });
  worker.postMessage(request, [port2]);
}

/** A line's tokens, once its hunk has been coloured. */
export function useSyntax(line: Line): Token[] | undefined {
  useEffect(() => colour(line.hunk), [line.hunk]);
  return useSyncExternalStore(listen, () => coloured.get(line));
}
