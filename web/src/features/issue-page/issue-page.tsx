import { useQuery } from "@tanstack/react-query";
import { useParams } from "@tanstack/react-router";
import { Link2, MessageSquare, Play } from "lucide-react";
import { useRef } from "react";

import type { Issue } from "@/api/schema";
import { t as app } from "@/app/strings";
import { useCommands } from "@/features/commands/registry";
import { useIssueCommands } from "@/features/issues/actions";
import { usePendingEdits, withEdits } from "@/features/issues/edits";
import { NOTICE_LOOKS } from "@/features/issues/notice";
import { issueQuery, loadedIssues } from "@/features/issues/queries";
import { t as issues } from "@/features/issues/strings";
import { useRerun } from "@/features/runs/run-actions";
import { useIsNarrow } from "@/lib/hooks";
import { Button, IconButton } from "@/ui/button";
import { Clamped } from "@/ui/clamped";
import { copyText } from "@/ui/copy";
import { Page } from "@/ui/page";
import { Callout, Loaded } from "@/ui/states";

import { Composer } from "./composer";
import { Properties, Totals } from "./rail";
import { t } from "./strings";
import { Parent, SubIssues } from "./sub-issues";
import { Description, Title } from "./text-fields";
import { Timeline } from "./timeline";

export function IssuePage() {
  const { key } = useParams({ from: "/issues/$key" });
  const query = useQuery({
    ...issueQuery(key),
    placeholderData: () => loadedIssues().find((issue) => issue.identifier === key),
  });
  return (
    <Page
      title={query.data?.identifier ?? key}
      documentTitle={query.data && `${query.data.identifier} ${query.data.title}`}
      parent={{ label: app.pages.issues, link: { to: "/issues" } }}
      actions={<IconButton icon={Link2} label={t.copyLink} onClick={() => void copyText(location.href)} />}
    >
      <Loaded query={query}>{(issue) => <IssueView key={issue.id} saved={issue} />}</Loaded>
    </Page>
  );
}

/** The whole issue, without the page around it. */
export function IssueView({ saved }: { saved: Issue }) {
  const issue = withEdits(saved, usePendingEdits());
  const narrow = useIsNarrow();
  const composer = useRef<{ focus: () => void }>(null);
  useCommands([
    ...useIssueCommands(() => [issue]),
    {
      group: issues.issue,
      label: t.writeComment,
      keys: "m",
      icon: MessageSquare,
      run: () => composer.current?.focus(),
    },
  ]);

  return (
    <div className="flex min-h-0 flex-1">
      <div className="relative min-w-0 flex-1 overflow-y-auto">
        <div className="mx-auto max-w-[51rem] space-y-4 px-4 py-5 md:px-6 md:py-9">
          {issue.parent_issue_id && <Parent id={issue.parent_issue_id} />}
          <Title issue={saved} />
          {narrow && <Properties issue={issue} />}
          <IssueNotice issue={issue} />
          <Description issue={saved} />
          <SubIssues issue={issue} />
          <section aria-label={t.activity} className="space-y-3 border-t pt-5">
            <h2 className="text-base font-semibold">{t.activity}</h2>
            <Timeline issue={issue} />
            <div className="card focus-within:border-line-strong">
              <Composer ref={composer} issue={issue} />
            </div>
          </section>
          {narrow && <Totals issue={issue} />}
        </div>
      </div>
      {!narrow && (
        <div className="relative w-64 shrink-0 space-y-6 overflow-y-auto border-l px-3 py-5">
          <Properties issue={issue} />
          <Totals issue={issue} />
        </div>
      )}
    </div>
  );
}

function IssueNotice({ issue: { id, notice, assignee_type } }: { issue: Issue }) {
  const start = useRerun(id);
  if (!notice) return null;
  return (
    <Callout {...NOTICE_LOOKS[notice.kind]} title={issues.notices[notice.kind]}>
      <p className="whitespace-pre-wrap">
        {notice.kind === "no_changes" ? t.noChanges : <Clamped>{notice.text}</Clamped>}
      </p>
      {notice.kind === "not_started" && assignee_type === "agent" && (
        <Button disabled={start.isPending} onClick={() => start.mutate()}>
          <Play className="size-3.5" />
          {t.start}
        </Button>
      )}
    </Callout>
  );
}
