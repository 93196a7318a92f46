import { useDraggable, useDroppable } from "@dnd-kit/core";
import { useVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import { Plus } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";

import type { Issue } from "@/api/schema";
import { StatusIcon } from "@/features/issues/icons";
import { openNewIssue } from "@/features/issues/new-issue";
import { t as issues } from "@/features/issues/strings";
import { keptScroll } from "@/lib/kept-scroll";
import { IconButton } from "@/ui/button";
import { Loading } from "@/ui/states";

import { Card } from "./card";
import type { Lane } from "./lanes";
import { More } from "./more";
import { useSelection } from "./selection";
import { t } from "./strings";

/** Loading starts this many cards before the end. */
const LOOK_AHEAD = 30;

/** What a column tells a drag that passes over it. */
export interface DropZone {
  lane: Lane;
  /** The gap between cards that is nearest to a height in the viewport. */
  gapAt: (y: number) => number;
}

interface ColumnProps {
  lane: Lane;
  /** Where a dragged card would land, if it is over this column. */
  dropGap?: number;
}

export function Column(props: ColumnProps) {
  const { status, issues: cards, hasMore } = props.lane;
  const folded = (status === "blocked" || status === "cancelled") && cards.length === 0 && !hasMore;
  return folded ? <FoldedColumn {...props} /> : <OpenColumn {...props} />;
}

type DropTargetProps = ColumnProps & DropZone & { className: string; highlight: string; children: ReactNode };

function DropTarget({ lane, dropGap, gapAt, className, highlight, children }: DropTargetProps) {
  const { setNodeRef } = useDroppable({ id: lane.status, data: { lane, gapAt } satisfies DropZone });
  return (
    <section
      ref={setNodeRef}
      aria-label={issues.statuses[lane.status]}
      data-drop-gap={dropGap}
      className={clsx("flex flex-col rounded-lg", className, dropGap === undefined ? "bg-sunken" : highlight)}
    >
      {children}
    </section>
  );
}

/** A status off the usual path takes no room while it is empty, but still takes a card. */
function FoldedColumn({ lane, dropGap }: ColumnProps) {
  const name = issues.statuses[lane.status];
  return (
    <DropTarget
      lane={lane}
      dropGap={dropGap}
      gapAt={() => 0}
      className="w-10 shrink-0 items-center gap-2 pt-3"
      highlight="bg-accent/10"
    >
      <StatusIcon status={lane.status} />
      <h2 className="font-medium text-muted [writing-mode:vertical-rl]">{name}</h2>
    </DropTarget>
  );
}

function OpenColumn({ lane, dropGap }: ColumnProps) {
  const scroller = useRef<HTMLDivElement>(null);
  const { initialOffset, onScroll } = keptScroll(JSON.stringify(lane.filter));
  const list = useVirtualizer({
    initialOffset,
    count: lane.issues.length,
    getScrollElement: () => scroller.current,
    getItemKey: (index) => lane.issues[index]!.id,
    estimateSize: () => 108,
    overscan: 2,
  });
  const items = list.getVirtualItems();

  function gapAt(y: number) {
    const offset = y - scroller.current!.getBoundingClientRect().top + scroller.current!.scrollTop;
    const item = list.getVirtualItemForOffset(offset);
    return item ? item.index + Number(offset > item.start + item.size / 2) : 0;
  }
  const gapOffset = items.find((item) => item.index === dropGap)?.start ?? list.getTotalSize();

  const selected = useSelection(({ id, byKey }) =>
    byKey ? lane.issues.findIndex((issue) => issue.id === id) : -1,
  );
  useEffect(() => {
    if (selected >= 0) list.scrollToIndex(selected);
  }, [selected, list]);

  const name = issues.statuses[lane.status];
  return (
    <DropTarget
      lane={lane}
      dropGap={dropGap}
      gapAt={gapAt}
      className="max-w-84 min-w-62 flex-1"
      highlight="bg-hover"
    >
      <div className="flex h-10 shrink-0 items-center gap-2 pr-1.5 pl-3">
        <StatusIcon status={lane.status} />
        <h2 className="font-medium">{name}</h2>
        <span className="flex-1 text-muted tabular-nums">{lane.total?.toLocaleString()}</span>
        <IconButton
          icon={Plus}
          label={t.newIn(name)}
          onClick={() => openNewIssue(lane.filter.assignee_id ? { status: lane.status } : lane.filter)}
        />
      </div>
      <div ref={scroller} onScroll={onScroll} className="min-h-0 flex-1 overflow-y-auto px-1.5">
        {lane.loading && <Loading rows={3} />}
        <div className="relative" style={{ height: list.getTotalSize() }}>
          {items.map(({ key, index, start }) => (
            <div
              key={key}
              ref={list.measureElement}
              data-index={index}
              className="absolute inset-x-0 py-[3px]"
              style={{ top: start }}
            >
              <DraggableCard issue={lane.issues[index]!} />
            </div>
          ))}
          {dropGap !== undefined && (
            <div
              className="absolute inset-x-0 h-0.5 rounded bg-accent"
              style={{ top: Math.max(0, gapOffset - 1) }}
            />
          )}
        </div>
        {lane.hasMore && (
          <More lane={lane} eager={(items.at(-1)?.index ?? 0) >= lane.issues.length - LOOK_AHEAD} />
        )}
      </div>
    </DropTarget>
  );
}

function DraggableCard({ issue }: { issue: Issue }) {
  const { setNodeRef, listeners, isDragging } = useDraggable({ id: issue.id });
  return (
    <div ref={setNodeRef} {...listeners} className={clsx(isDragging && "pointer-events-none opacity-40")}>
      <Card issue={issue} />
    </div>
  );
}
