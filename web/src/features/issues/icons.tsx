import clsx from "clsx";

import type { Priority, StatusCategory } from "@/api/schema";
import { useStatuses } from "@/features/fields/queries";

const STATUS_COLOURS: Record<StatusCategory, string> = {
  backlog: "text-muted",
  todo: "text-muted",
  in_progress: "text-progress",
  in_review: "text-success",
  blocked: "text-danger",
  done: "text-accent",
  cancelled: "text-muted",
};
const PIES: Partial<Record<StatusCategory, string>> = {
  in_progress: "M8 4.25a3.75 3.75 0 0 1 0 7.5z",
  in_review: "M8 4.25A3.75 3.75 0 1 1 4.25 8H8z",
};
const MARKS: Partial<Record<StatusCategory, string>> = {
  blocked: "M5.25 8h5.5",
  done: "m5.25 8.25 2 2 3.5-4.25",
  cancelled: "m5.75 5.75 4.5 4.5m0-4.5-4.5 4.5",
};

/** Takes a status's key. A custom one has its category's shape, in its own colour. */
export function StatusIcon({ status }: { status: string }) {
  const custom = useStatuses().find(({ key, built_in }) => key === status && !built_in);
  return <CategoryIcon category={custom?.category ?? (status as StatusCategory)} color={custom?.color} />;
}

export function CategoryIcon({ category, color }: { category: StatusCategory; color?: string | null }) {
  const [pie, mark] = [PIES[category], MARKS[category]];
  return (
    <svg
      aria-hidden
      viewBox="0 0 16 16"
      fill="none"
      strokeWidth="1.5"
      className={clsx("size-4 shrink-0", STATUS_COLOURS[category])}
      style={{ color: color ?? undefined }}
    >
      <circle
        cx="8"
        cy="8"
        r="6"
        stroke="currentColor"
        fill={mark && "currentColor"}
        strokeDasharray={category === "backlog" ? "1.57" : undefined}
      />
      {pie && <path d={pie} fill="currentColor" />}
      {mark && <path d={mark} strokeLinecap="round" strokeLinejoin="round" className="stroke-surface" />}
    </svg>
  );
}

const BARS = { none: 0, low: 1, medium: 2, high: 3 };

export function PriorityIcon({ priority }: { priority: Priority }) {
  return (
    <svg aria-hidden viewBox="0 0 16 16" fill="currentColor" className="size-4 shrink-0 text-muted">
      {priority === "urgent" ? (
        <>
          <rect x="1.5" y="1.5" width="13" height="13" rx="3" className="fill-urgent" />
          <path d="M8 4.75v3.75m0 2.7v.05" stroke="white" strokeWidth="1.75" strokeLinecap="round" />
        </>
      ) : (
        [0, 1, 2].map((bar) => {
          const [y, height] = priority === "none" ? [7.25, 1.5] : [9 - bar * 3, 5 + bar * 3];
          const opacity = priority === "none" || bar < BARS[priority] ? 1 : 0.3;
          return <rect key={bar} x={2 + bar * 4.5} width="3" rx="0.75" {...{ y, height, opacity }} />;
        })
      )}
    </svg>
  );
}
