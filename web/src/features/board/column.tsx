import { useVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import { useCallback, useRef } from "react";

import { keptScroll } from "@/lib/kept-scroll";
import { Loading } from "@/ui/states";

import { Card } from "./card";
import { cellOf } from "./cells";
import { useAutoScroll, useDropGap, useDropZone } from "./drag";
import type { Group } from "./groups";
import { ColumnHeading } from "./heading";
import { LOOK_AHEAD, More } from "./more";
import { useFollowCursor } from "./selection";

const USUAL_PATH = new Set(["backlog", "todo", "in_progress", "in_review", "done"]);

/** Off the usual path, a column takes no room while it is empty, but still takes a card. */
export function isFolded({ choice, issues, hasMore }: Group): boolean {
  return !USUAL_PATH.has(choice.value) && issues.length === 0 && !hasMore;
}

export function FoldedColumn({ group }: { group: Group }) {
  const cell = cellOf(group);
  const gap = useDropGap(cell);
  return (
    <section
      ref={useDropZone(cell, () => 0)}
      aria-label={group.choice.label}
      data-drop-gap={gap}
      className={clsx(
        "flex w-10 shrink-0 flex-col items-center gap-2 rounded-lg py-3",
        gap === undefined ? "bg-sunken" : "bg-accent/10",
      )}
    >
      {group.choice.icon}
      <h2 className="truncate font-medium text-muted [writing-mode:vertical-rl]">{group.choice.label}</h2>
    </section>
  );
}

export function OpenColumn({ group }: { group: Group }) {
  const { issues, choice, listing } = group;
  const scroller = useRef<HTMLDivElement>(null);
  const { initialOffset, onScroll } = keptScroll(JSON.stringify(listing));
  const list = useVirtualizer({
    initialOffset,
    count: issues.length,
    getScrollElement: () => scroller.current,
    // A new function would make it lay out every card again, at each step of a scroll.
    getItemKey: useCallback((index: number) => issues[index]!.id, [issues]),
    estimateSize: () => 96,
    overscan: 2,
  });
  const items = list.getVirtualItems();
  useAutoScroll(scroller);
  useFollowCursor((id) => issues.findIndex((issue) => issue.id === id), list.scrollToIndex);

  const cell = cellOf(group);
  const gap = useDropGap(cell);
  const zone = useDropZone(cell, (y) => {
    const offset = y - scroller.current!.getBoundingClientRect().top + scroller.current!.scrollTop;
    const item = list.getVirtualItemForOffset(offset);
    return item ? item.index + Number(offset > item.start + item.size / 2) : 0;
  });
  const gapOffset = items.find((item) => item.index === gap)?.start ?? list.getTotalSize();

  return (
    <section
      ref={zone}
      aria-label={choice.label}
      data-drop-gap={gap}
      className={clsx(
        "flex max-w-84 min-w-62 flex-1 flex-col rounded-lg",
        gap === undefined ? "bg-sunken" : cell.manual ? "bg-hover" : "bg-accent/10",
      )}
    >
      <ColumnHeading group={group} />
      <div ref={scroller} onScroll={onScroll} className="min-h-0 flex-1 overflow-y-auto px-1.5">
        {group.loading && <Loading rows={3} />}
        <div className="relative" style={{ height: list.getTotalSize() }}>
          {items.map(({ key, index, start }) => (
            <div
              key={key}
              ref={list.measureElement}
              data-index={index}
              className="absolute inset-x-0 py-[3px]"
              style={{ top: start }}
            >
              <Card issue={issues[index]!} showStatus={!choice.change.status} />
            </div>
          ))}
          {gap !== undefined && cell.manual && (
            <div
              className="pointer-events-none absolute inset-x-0 h-0.5 rounded bg-accent"
              style={{ top: Math.max(0, gapOffset - 1) }}
            />
          )}
        </div>
        {group.hasMore && (
          <More group={group} eager={(items.at(-1)?.index ?? 0) >= issues.length - LOOK_AHEAD} />
        )}
      </div>
    </section>
  );
}
