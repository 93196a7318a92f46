import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { CircleUserRound, Layers, Plus } from "lucide-react";
import { Fragment, type ReactNode } from "react";

import type { Issue } from "@/api/schema";
import { openEditor } from "@/features/issues/actions";
import { usePendingEdits, withEdits } from "@/features/issues/edits";
import { StatusIcon } from "@/features/issues/icons";
import { openNewIssue } from "@/features/issues/new-issue";
import { childrenQuery, issueQuery } from "@/features/issues/queries";
import { t as issues } from "@/features/issues/strings";
import { isClosed } from "@/features/issues/vocabulary";
import { ActorAvatar } from "@/features/workspace/actor";
import { Button, IconButton } from "@/ui/button";
import { RowGroup } from "@/ui/page";
import { ErrorNote } from "@/ui/states";

import { StagePicker } from "./stage-picker";
import { t } from "./strings";

export function Parent({ id }: { id: string }) {
  const parent = useQuery(issueQuery(id)).data;
  return (
    <div className="flex h-5 items-center gap-1.5">
      <span className="mr-0.5 shrink-0 text-muted">{t.parent}</span>
      {parent && <StatusIcon status={parent.status} />}
      {parent && <IssueLink issue={parent} className="hover:underline" />}
    </div>
  );
}

function IssueLink({ issue, className }: { issue: Issue; className: string }) {
  return (
    <Link to="/issues/$key" params={{ key: issue.identifier }} className={`min-w-0 truncate ${className}`}>
      <span className="mr-1 text-muted">{issue.identifier}</span> {issue.title}
    </Link>
  );
}

const inOrder = (a: Issue, b: Issue) => (a.stage ?? Infinity) - (b.stage ?? Infinity) || a.number - b.number;

export function SubIssues({ issue }: { issue: Issue }) {
  const { data = [], error } = useQuery(childrenQuery(issue.id));
  const edits = usePendingEdits();
  const children = data.map((child) => withEdits(child, edits)).toSorted(inOrder);
  const stages = [...new Set(children.map(({ stage }) => stage))];
  const add = (stage?: number | null) => openNewIssue({ stage }, issue);

  return (
    <section aria-label={t.subIssues} className="space-y-2">
      {children.length > 0 && (
        <>
          <h2 className="flex items-center gap-2 font-semibold">
            {t.subIssues}
            <Progress issues={children} />
          </h2>
          <RowGroup>
            {stages.map((stage) => {
              const members = children.filter((child) => child.stage === stage);
              return (
                <Fragment key={stage ?? 0}>
                  {stages.some(Boolean) && (
                    <div className="flex h-8 items-center gap-2 border-b bg-sunken pr-1.5 pl-3 text-xs">
                      <h3 className="font-medium text-soft">{stage ? t.stage(stage) : t.noStage}</h3>
                      <Progress issues={members} />
                      {stage && (
                        <IconButton
                          icon={Plus}
                          label={t.addToStage(stage)}
                          className="ml-auto *:size-3.5!"
                          onClick={() => add(stage)}
                        />
                      )}
                    </div>
                  )}
                  {members.map((child) => (
                    <Row key={child.id} issue={child} parent={issue.id} />
                  ))}
                </Fragment>
              );
            })}
          </RowGroup>
        </>
      )}
      <ErrorNote error={error} />
      <Button variant="ghost" className="-ml-2" onClick={() => add()}>
        <Plus className="size-3.5" />
        {t.addSubIssue}
      </Button>
    </section>
  );
}

function Progress({ issues }: { issues: Issue[] }) {
  const closed = issues.filter((issue) => isClosed(issue.status_category)).length;
  return (
    <span className="flex items-center gap-1.5 font-normal text-muted tabular-nums">
      <svg aria-hidden viewBox="0 0 14 14" fill="none" strokeWidth="2" className="size-3.5 -rotate-90">
        <circle cx="7" cy="7" r="5.5" className="stroke-line-strong" />
        <circle
          cx="7"
          cy="7"
          r="5.5"
          pathLength={issues.length}
          strokeDasharray={`${closed} ${issues.length}`}
          className="stroke-accent"
        />
      </svg>
      {closed}/{issues.length}
    </span>
  );
}

function Row({ issue, parent }: { issue: Issue; parent: string }) {
  const edit = (field: "status" | "assignee", icon: ReactNode) => (
    <button
      type="button"
      aria-label={`${issues.change[field]}: ${issue.identifier}`}
      onClick={(event) => openEditor([issue], field, event.currentTarget)}
      className="grid size-7 shrink-0 place-items-center rounded-md hover:bg-pressed"
    >
      {icon}
    </button>
  );
  const { assignee_type: type, assignee_id: id } = issue;
  return (
    <div className="group flex h-9 items-center gap-0.5 border-b px-1.5 hover:bg-hover">
      {edit("status", <StatusIcon status={issue.status} />)}
      <IssueLink issue={issue} className="flex-1 leading-9" />
      <StagePicker issue={issue} parent={parent}>
        <IconButton
          icon={Layers}
          label={`${t.changeStage}: ${issue.identifier}`}
          className="*:size-3.5! group-hover:opacity-100! focus-visible:opacity-100! aria-expanded:opacity-100! pointer-fine:opacity-0"
        />
      </StagePicker>
      {edit(
        "assignee",
        type ? <ActorAvatar type={type} id={id} /> : <CircleUserRound className="text-muted" />,
      )}
    </div>
  );
}
