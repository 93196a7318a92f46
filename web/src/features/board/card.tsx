import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import { memo } from "react";

import type { Issue } from "@/api/schema";
import { PriorityIcon, StatusIcon } from "@/features/issues/icons";
import { t } from "@/features/issues/strings";
import { ActorAvatar, ActorName } from "@/features/workspace/actor";

import { useDraggable, useIsDragged } from "./drag";
import { Facts, Progress } from "./facts";
import { PickBox, useIsPicked } from "./pick-box";
import { pointAt, useHasCursor, useIssueLink } from "./selection";

export const Card = memo(function Card({ issue, showStatus }: { issue: Issue; showStatus?: boolean }) {
  const { id, identifier, priority, assignee_type: type, assignee_id } = issue;
  const picked = useIsPicked(id);
  const hasCursor = useHasCursor(id);
  return (
    <div
      ref={useDraggable(issue)}
      onPointerMove={() => pointAt(id)}
      className={clsx("group relative rounded-lg", useIsDragged(id) && "opacity-40")}
    >
      <Link
        {...useIssueLink(issue)}
        className={clsx(
          "card flex flex-col gap-1.5 px-3 py-2.5 select-none",
          picked ? "border-accent bg-picked" : hasCursor && "border-muted/60",
        )}
      >
        <div className="flex h-5 items-center gap-1.5 text-xs text-muted">
          <span role="img" aria-label={t.priorities[priority]}>
            <PriorityIcon priority={priority} />
          </span>
          {showStatus && <StatusIcon status={issue.status} />}
          <span className="flex-1 whitespace-nowrap">{identifier}</span>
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
        <Progress issue={issue} size="card" />
        <div className="flex flex-wrap items-center gap-1 pt-0.5 empty:hidden">
          <Facts issue={issue} />
        </div>
      </Link>
      <PickBox issue={issue} className="absolute top-[9px] left-[9px]" />
    </div>
  );
});
