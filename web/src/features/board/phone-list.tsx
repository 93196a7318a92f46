import { useVirtualizer } from "@tanstack/react-virtual";
import { CircleAlert } from "lucide-react";
import { type ReactNode, useRef } from "react";

import type { Issue, StatusCategory } from "@/api/schema";
import { StatusIcon } from "@/features/issues/icons";
import { needsPerson } from "@/features/issues/notice";
import { t as issues } from "@/features/issues/strings";
import { keptScroll } from "@/lib/kept-scroll";

import { Card } from "./card";
import type { Lane } from "./lanes";
import { More } from "./more";
import { t } from "./strings";

const ORDER: StatusCategory[] = [
  "blocked",
  "in_review",
  "in_progress",
  "todo",
  "backlog",
  "done",
  "cancelled",
];

interface Row {
  key: string;
  render: () => ReactNode;
}

function section(icon: ReactNode, title: string, members: Issue[], showStatus = false): Row[] {
  if (members.length === 0) return [];
  const heading = () => (
    <h2 className="flex items-center gap-2 px-1 pt-3 pb-1 font-medium">
      {icon}
      {title}
    </h2>
  );
  const cards = members.map((issue) => ({
    key: issue.id,
    render: () => <Card issue={issue} showStatus={showStatus} />,
  }));
  return [{ key: title, render: heading }, ...cards];
}

/** The board as one list, with what needs a person first. */
export function PhoneList({ lanes, header }: { lanes: Lane[]; header: ReactNode }) {
  const ordered = ORDER.flatMap((status) => lanes.filter((lane) => lane.status === status));
  const waiting = ordered.flatMap((lane) => lane.issues.filter(needsPerson));
  const rows = [
    { key: "header", render: () => header },
    ...section(<CircleAlert className="text-warning" />, t.needsYou, waiting, true),
    ...ordered.flatMap((lane) => [
      ...section(
        <StatusIcon status={lane.status} />,
        issues.statuses[lane.status],
        lane.issues.filter((issue) => !needsPerson(issue)),
      ),
      ...(lane.hasMore ? [{ key: `more ${lane.status}`, render: () => <More lane={lane} /> }] : []),
    ]),
  ];

  const scroller = useRef<HTMLDivElement>(null);
  const { initialOffset, onScroll } = keptScroll("phone board");
  const list = useVirtualizer({
    initialOffset,
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: (index) => rows[index]!.key,
    estimateSize: () => 100,
    paddingEnd: 16,
    overscan: 4,
  });
  return (
    <div ref={scroller} onScroll={onScroll} className="min-h-0 flex-1 overflow-y-auto px-3">
      <div className="relative" style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ key, index, start }) => (
          <div
            key={key}
            ref={list.measureElement}
            data-index={index}
            className="absolute inset-x-0 py-[3px]"
            style={{ top: start }}
          >
            {rows[index]!.render()}
          </div>
        ))}
      </div>
    </div>
  );
}
