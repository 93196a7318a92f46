import { CircleUserRound } from "lucide-react";
import { memo } from "react";

import type { Issue } from "@/api/schema";
import { useStatusName } from "@/features/fields/queries";
import { PriorityIcon, StatusIcon } from "@/features/issues/icons";
import { t } from "@/features/issues/strings";
import { ActorAvatar, useActorNames } from "@/features/workspace/actor";
import { formatDate } from "@/lib/format";

import { Facts, Progress } from "./facts";
import type { Group } from "./groups";
import { PickBox } from "./pick-box";
import { EditButton, IssueRow, TitleLink } from "./row";
import { Rows } from "./rows";
import { keyWidth, useSections } from "./sections";

export function List({ groups }: { groups: Group[] }) {
  const rows = useSections(groups, { row: (issue) => <Line issue={issue} /> });
  return (
    <Rows
      name={`list ${location.href}`}
      rowHeight={40}
      rows={rows}
      className="border-t"
      style={keyWidth(groups)}
    />
  );
}

const Line = memo(function Line({ issue }: { issue: Issue }) {
  const { priority, status, assignee_type: type, assignee_id: id } = issue;
  const [statusName, nameOf] = [useStatusName(), useActorNames()];
  /** These are no tab stops, as each has a key. */
  const button = (field: "priority" | "status" | "assignee", value: string) => ({
    issue,
    field,
    tabIndex: -1,
    title: value,
    "aria-label": `${t.fields[field]}: ${value}`,
    className: "size-6 shrink-0 justify-center rounded-md",
  });
  return (
    <IssueRow issue={issue} className="gap-1 pr-3.5 pl-2 md:pr-4.5">
      <PickBox issue={issue} className="pointer-coarse:opacity-100" />
      <EditButton {...button("priority", t.priorities[priority])}>
        <PriorityIcon priority={priority} />
      </EditButton>
      <span className="box-content min-w-(--key) shrink-0 px-1 text-xs text-muted tabular-nums max-md:hidden">
        {issue.identifier}
      </span>
      <EditButton {...button("status", statusName(status))}>
        <StatusIcon status={status} />
      </EditButton>
      <div className="flex min-w-0 flex-1 items-center gap-2 pr-2 pl-0.5">
        <TitleLink issue={issue} />
        <Progress issue={issue} size="line" />
      </div>
      <div className="flex max-w-[45%] items-center gap-1 pr-1 max-lg:hidden">
        <Facts issue={issue} />
      </div>
      <time
        dateTime={issue.created_at}
        className="min-w-13 shrink-0 pr-1.5 text-right text-xs text-muted max-md:hidden"
      >
        {formatDate(issue.created_at)}
      </time>
      <EditButton {...button("assignee", type ? nameOf({ type, id }) : t.unassigned)}>
        {type ? <ActorAvatar type={type} id={id} /> : <CircleUserRound className="size-5 text-line-strong" />}
      </EditButton>
    </IssueRow>
  );
});
