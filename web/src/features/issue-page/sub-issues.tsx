import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Plus } from "lucide-react";

import type { Issue } from "@/api/schema";
import { StatusIcon } from "@/features/issues/icons";
import { openNewIssue } from "@/features/issues/new-issue";
import { childrenQuery, issueQuery } from "@/features/issues/queries";
import { ActorAvatar } from "@/features/workspace/actor";
import { Button } from "@/ui/button";
import { RowGroup } from "@/ui/page";
import { ErrorNote } from "@/ui/states";

import { t } from "./strings";

function IssueLink({ issue, className }: { issue: Issue; className: string }) {
  return (
    <Link to="/issues/$key" params={{ key: issue.identifier }} className={className}>
      <StatusIcon status={issue.status_category} />
      <span className="shrink-0 text-muted">{issue.identifier}</span>
      <span className="flex-1 truncate">{issue.title}</span>
      {issue.assignee_type && <ActorAvatar type={issue.assignee_type} id={issue.assignee_id} />}
    </Link>
  );
}

export function Parent({ id }: { id: string }) {
  const parent = useQuery(issueQuery(id)).data;
  return (
    <div className="flex h-5 items-center gap-2">
      <span className="shrink-0 text-muted">{t.parent}</span>
      {parent && <IssueLink issue={parent} className="flex min-w-0 items-center gap-1.5 hover:underline" />}
    </div>
  );
}

export function SubIssues({ issue }: { issue: Issue }) {
  const { data: children = [], error } = useQuery(childrenQuery(issue.id));
  const done = children.filter((child) => child.status_category === "done").length;
  return (
    <section aria-label={t.subIssues} className="space-y-2">
      {children.length > 0 && (
        <>
          <h2 className="font-semibold">
            {t.subIssues}
            <span className="ml-2 font-normal text-muted tabular-nums">
              {done}/{children.length}
            </span>
          </h2>
          <RowGroup>
            {children
              .toSorted((a, b) => a.number - b.number)
              .map((child) => (
                <IssueLink
                  key={child.id}
                  issue={child}
                  className="flex h-9 items-center gap-2 border-b px-3 hover:bg-hover"
                />
              ))}
          </RowGroup>
        </>
      )}
      <ErrorNote error={error} />
      <Button variant="ghost" className="-ml-2" onClick={() => openNewIssue({}, issue)}>
        <Plus className="size-3.5" />
        {t.addSubIssue}
      </Button>
    </section>
  );
}
