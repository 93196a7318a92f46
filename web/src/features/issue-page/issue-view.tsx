import { useMutation } from "@tanstack/react-query";
import { MessageSquare, Trash2 } from "lucide-react";
import { useLayoutEffect, useRef, useState } from "react";

import { ApiError } from "@/api/client";
import type { Issue } from "@/api/schema";
import { IssueChecks } from "@/features/checks/issue-checks";
import { useCommands } from "@/features/commands/registry";
import { PullRequests } from "@/features/git-hosts/pull-requests";
import { useIssueCommands } from "@/features/issues/actions";
import { restoreIssues, usePendingEdits, withEdits } from "@/features/issues/edits";
import { t as issues } from "@/features/issues/strings";
import { ReviewSummary } from "@/features/review/review-summary";
import { IssueActions } from "@/features/saved-actions/issue-actions";
import { IssueBudget } from "@/features/usage/budgets";
import { Button } from "@/ui/button";
import { Empty, Loaded, toastError } from "@/ui/states";

import { Composer } from "./composer";
import { Dependencies } from "./dependencies";
import { Files } from "./files";
import { type Mark, Marked } from "./marked";
import { Metadata } from "./metadata";
import { IssueNotice } from "./notice";
import { Properties } from "./properties";
import { useIssue } from "./queries";
import { t } from "./strings";
import { Parent, SubIssues } from "./sub-issues";
import { Subscribers } from "./subscribers";
import { Description, Title } from "./text-fields";
import { Timeline } from "./timeline";
import { Totals } from "./totals";

/** With less room than this, the rail's contents join the reading column. */
const RAIL_FROM_PX = 860;

interface IssueViewProps {
  /** An id or a key. */
  reference: string;
  /** The entry of its history to scroll to and ring. */
  marked?: Mark;
}

/** The whole issue, without a page around it. It fills a flex column. */
export function IssueView({ reference, marked }: IssueViewProps) {
  const query = useIssue(reference);
  if (query.data && query.error instanceof ApiError && query.error.status === 404)
    return <Deleted issue={query.data} />;
  return (
    <Marked value={marked}>
      <Loaded query={query}>{(issue) => <Layout key={issue.id} saved={issue} />}</Loaded>
    </Marked>
  );
}

function Layout({ saved }: { saved: Issue }) {
  const issue = withEdits(saved, usePendingEdits());
  const [frame, roomy] = useRoom();
  const composer = useRef<{ focus: () => void }>(null);
  const write = () => composer.current?.focus();
  useCommands([
    ...useIssueCommands(() => [issue]),
    {
      group: issues.issue,
      subject: () => issue.identifier,
      label: t.writeComment,
      keys: "m",
      icon: MessageSquare,
      run: write,
    },
  ]);
  const details = (
    <>
      <PullRequests issue={issue} />
      <IssueChecks issue={issue} />
      <Dependencies issue={issue} />
      <IssueActions issue={issue} />
      <Totals issue={issue} />
      <IssueBudget issue={issue} />
      <Subscribers issue={issue} />
      <Metadata issue={issue} />
    </>
  );

  return (
    <div ref={frame} className="flex min-h-0 min-w-0 flex-1">
      <div data-scroller className="relative min-w-0 flex-1 overflow-y-auto">
        <div className="mx-auto max-w-[51rem] space-y-4 px-4 py-5 md:px-6 md:py-9">
          {issue.parent_issue_id && <Parent id={issue.parent_issue_id} />}
          <Title issue={saved} />
          {!roomy && <Properties issue={issue} asPills />}
          <IssueNotice issue={issue} />
          <Description issue={saved} />
          <Files issue={issue} />
          <ReviewSummary issue={issue} />
          <SubIssues issue={issue} />
          <Timeline issue={issue}>
            <div className="card focus-within:border-line-strong">
              <Composer ref={composer} issue={issue} />
            </div>
          </Timeline>
          {!roomy && <div className="-mx-2 grid gap-6 pt-4 sm:grid-cols-2">{details}</div>}
        </div>
      </div>
      {roomy && (
        <div className="relative w-68 shrink-0 space-y-5 overflow-y-auto border-l px-3 py-5">
          <Properties issue={issue} />
          {details}
        </div>
      )}
    </div>
  );
}

/** Its own width decides, not the window's: it may stand beside the inbox. */
function useRoom() {
  const frame = useRef<HTMLDivElement>(null);
  const [roomy, setRoomy] = useState(true);
  useLayoutEffect(() => {
    const element = frame.current!;
    const measure = () => setRoomy(element.offsetWidth >= RAIL_FROM_PX);
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);
  return [frame, roomy] as const;
}

function Deleted({ issue }: { issue: Issue }) {
  const restore = useMutation({ mutationFn: () => restoreIssues([issue]), onError: toastError });
  return (
    <Empty icon={Trash2} title={t.deleted(issue.identifier)} hint={t.deletedHint}>
      <Button busy={restore.isPending} onClick={() => restore.mutate()}>
        {t.restore}
      </Button>
    </Empty>
  );
}
