import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import { type ComponentProps, type ReactNode, useCallback, useRef } from "react";

import type { Issue } from "@/api/schema";
import { keptScroll } from "@/lib/kept-scroll";

import { useAutoScroll } from "./drag";
import { LOOK_AHEAD } from "./more";
import { useFollowCursor } from "./selection";

export interface Row {
  key: string;
  /** A heading stays at the top while its rows pass under it. */
  heading?: boolean;
  issues?: Issue[];
  render: () => ReactNode;
  /** Is rendered a little before it is scrolled to, so that it can load what follows. */
  more?: boolean;
}

interface RowsProps extends ComponentProps<"div"> {
  rows: Row[];
  /** Names the scroll position, to come back to. */
  name: string;
  rowHeight: number;
  /** Stays at the top. */
  header?: { height: number; content: ReactNode };
}

/** A virtual list, which every layout but the plain board is made of. */
export function Rows({ rows, name, rowHeight, header, className, ...frame }: RowsProps) {
  const scroller = useRef<HTMLDivElement>(null);
  const { initialOffset, onScroll } = keptScroll(name);
  const top = header?.height ?? 0;
  const headingOver = (first = 0) => rows.findLastIndex((row, index) => index <= first && row.heading);
  const list = useVirtualizer({
    initialOffset,
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]!.key, [rows]),
    estimateSize: () => rowHeight,
    scrollPaddingStart: 40,
    scrollPaddingEnd: top + 72,
    paddingEnd: 72,
    overscan: 4,
    rangeExtractor(range) {
      const ahead = rows.slice(range.endIndex, range.endIndex + LOOK_AHEAD).findIndex((row) => row.more);
      const extra = [headingOver(range.startIndex), ahead < 0 ? -1 : range.endIndex + ahead];
      const indexes = new Set([...defaultRangeExtractor(range), ...extra.filter((index) => index >= 0)]);
      return [...indexes].toSorted((a, b) => a - b);
    },
  });
  useAutoScroll(scroller);
  useFollowCursor(
    (id) => rows.findIndex((row) => row.issues?.some((issue) => issue.id === id)),
    list.scrollToIndex,
  );

  const stuck = headingOver(list.range?.startIndex);
  return (
    <div ref={scroller} onScroll={onScroll} className="isolate min-h-0 flex-1 overflow-auto">
      <div {...frame} className={className}>
        {header && (
          <div className="sticky top-0 z-3 bg-surface" style={{ height: top }}>
            {header.content}
          </div>
        )}
        <div className="relative" style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ key, index, start }) => (
            <div
              key={key}
              ref={list.measureElement}
              data-index={index}
              className={clsx(index === stuck ? "sticky z-2" : "absolute inset-x-0")}
              style={{ top: index === stuck ? top : start }}
            >
              {rows[index]!.render()}
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}
