import { Link } from "@tanstack/react-router";
import { useVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import { ArrowDown } from "lucide-react";
import { useCallback, useEffect, useMemo, useRef, useState } from "react";

import type { Given } from "@/api/schema";
import { formatDuration } from "@/lib/format";
import { Button } from "@/ui/button";

import type { Row } from "./rows";
import { Step } from "./step";
import { t } from "./strings";
import { useHighlight } from "./use-highlight";

/** This close to the end counts as being at it. */
const NEAR_END_PX = 24;

interface StepListProps {
  rows: Row[];
  startedAt: number;
  /** The step that the URL names. */
  linked?: number;
  live: boolean;
  plain: boolean;
  given?: Given | null;
  /** What is searched for, in lower case. */
  wanted: string;
  /** Unfold every step, so that what a filter found shows. */
  unfolded: boolean;
}

export function StepList({ rows, startedAt, linked, live, plain, given, wanted, unfolded }: StepListProps) {
  const scroller = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  const [following, setFollowing] = useState(live && !linked && !unfolded);
  const [toggled, setToggled] = useState<Record<number, boolean>>({});
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    // A new function would have every row's place worked out again, on each frame of a scroll.
    getItemKey: useCallback((index: number) => rows[index]!.message.seq, [rows]),
    estimateSize: () => 28,
    paddingStart: 12,
    paddingEnd: 32,
    scrollPaddingStart: 96,
    overscan: 10,
  });

  useHighlight(scroller, wanted);

  const height = list.getTotalSize();
  useEffect(() => {
    if (following) scroller.current?.scrollTo({ top: height });
  }, [following, height]);

  const linkedIndex = useMemo(() => rows.findIndex(({ message }) => message.seq === linked), [rows, linked]);
  useEffect(() => {
    if (linkedIndex >= 0) list.scrollToIndex(linkedIndex, { align: "start" });
  }, [linkedIndex, list]);

  function onScroll() {
    const { scrollTop, scrollHeight, clientHeight } = scroller.current!;
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) setFollowing(live);
    else if (scrollTop < lastTop.current) setFollowing(false);
    lastTop.current = scrollTop;
  }

  return (
    <div className="relative min-h-0 flex-1">
      <div
        ref={scroller}
        onScroll={onScroll}
        className="absolute inset-0 overflow-y-auto [&_::highlight(found)]:bg-progress/35"
      >
        <ol className="relative mx-auto max-w-[60rem]" style={{ height }}>
          {list.getVirtualItems().map(({ key, index, start }) => {
            const row = rows[index]!;
            const { seq, created_at, tool } = row.message;
            const open = toggled[seq] ?? (unfolded || seq === linked || tool === "Edit");
            function toggle() {
              setFollowing(false);
              setToggled({ ...toggled, [seq]: !open });
            }
            return (
              <li
                key={key}
                ref={list.measureElement}
                data-index={index}
                style={{ top: start }}
                className={clsx(
                  "absolute inset-x-0 flex items-baseline rounded-md pr-2 md:px-3",
                  seq === linked && "bg-accent/8",
                )}
              >
                <Link
                  to="."
                  search={{ step: seq }}
                  replace
                  title={t.linkToStep}
                  className="w-14 shrink-0 self-start pr-1 text-right text-[11px]/7 whitespace-nowrap text-muted tabular-nums hover:text-link"
                >
                  {formatDuration(Date.parse(created_at) - startedAt)}
                </Link>
                <div className="min-w-0 flex-1 self-center">
                  <Step {...{ row, live, plain, given, open }} onToggle={toggle} />
                </div>
              </li>
            );
          })}
        </ol>
      </div>
      {live && !following && (
        <Button onClick={() => setFollowing(true)} className="absolute right-5 bottom-4 shadow-float">
          <ArrowDown />
          {t.follow}
        </Button>
      )}
    </div>
  );
}
