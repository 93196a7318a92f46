import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import { memo, useEffect, useRef } from "react";

import type { Issue } from "@/api/schema";
import { PriorityIcon, StatusIcon } from "@/features/issues/icons";
import { NOTICE_LOOKS } from "@/features/issues/notice";
import { t } from "@/features/issues/strings";
import { useProjects } from "@/features/projects/queries";
import { useActiveRuns } from "@/features/runs/queries";
import { RunActivity } from "@/features/runs/run-status";
import { ActorAvatar, ActorName } from "@/features/workspace/actor";
import { formatCost } from "@/lib/format";
import { TONES } from "@/ui/states";

import { useSelection } from "./selection";

export const Card = memo(function Card({ issue, showStatus }: { issue: Issue; showStatus?: boolean }) {
  const { id, identifier, priority, assignee_type: type, assignee_id, cost_usd_ticks: cost } = issue;
  const link = useRef<HTMLAnchorElement>(null);
  const takesFocus = useSelection((selection) => selection.byKey && selection.id === id);
  useEffect(() => {
    if (takesFocus && !document.querySelector("[role=dialog]")) link.current?.focus();
  }, [takesFocus]);
  const project = useProjects().find((candidate) => candidate.id === issue.project_id);

  return (
    <Link
      ref={link}
      to="/issues/$key"
      params={{ key: identifier }}
      draggable={false}
      onFocus={() => useSelection.setState({ id })}
      onPointerMove={() => useSelection.setState({ id, byKey: false })}
      className="card block space-y-1.5 px-3 py-2.5 select-none hover:border-line-strong"
    >
      <div className="flex h-5 items-center gap-1.5 text-xs text-muted">
        {showStatus && <StatusIcon status={issue.status_category} />}
        <span className="flex-1">{identifier}</span>
        {type && (
          <>
            <span className="max-w-28 truncate">
              <ActorName type={type} id={assignee_id} />
            </span>
            <ActorAvatar type={type} id={assignee_id} />
          </>
        )}
      </div>
      <p className="line-clamp-2 font-medium wrap-anywhere">{issue.title}</p>
      <Progress issue={issue} />
      <div className="flex h-5 items-center gap-2 text-xs text-muted">
        <span role="img" aria-label={t.priorities[priority]} title={t.priorities[priority]}>
          <PriorityIcon priority={priority} />
        </span>
        {project && <span className="truncate rounded-full border px-2 py-px">{project.title}</span>}
        {typeof cost === "number" && <span className="ml-auto tabular-nums">{formatCost(cost)}</span>}
      </div>
    </Link>
  );
});

/** What the agent is doing this second, why it waits, or why it has stopped. */
function Progress({ issue: { id, notice } }: { issue: Issue }) {
  const run = useActiveRuns().find((candidate) => candidate.issue_id === id);
  if (run) {
    return (
      <div className="rounded-md bg-hover px-2 py-1 text-xs">
        <RunActivity run={run} />
      </div>
    );
  }
  if (!notice) return null;
  const { tone, icon: Icon } = NOTICE_LOOKS[notice.kind];
  return (
    <div title={notice.text} className={clsx("flex gap-1.5 rounded-md px-2 py-1 text-xs", TONES[tone])}>
      <Icon className="mt-px size-3.5" />
      <span className="line-clamp-2 wrap-anywhere">
        <span className="mr-1 font-semibold">{t.notices[notice.kind]}</span>{" "}
        {tone !== "neutral" && notice.text}
      </span>
    </div>
  );
}
