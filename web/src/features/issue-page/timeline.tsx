import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import type { Issue, Run } from "@/api/schema";
import { endedEarly, newestFirst } from "@/features/runs/facts";
import { issueRunsQuery } from "@/features/runs/queries";
import { RunCard } from "@/features/runs/run-card";
import { Button } from "@/ui/button";
import { ErrorNote, Loaded } from "@/ui/states";

import { Changes } from "./changes";
import { timelineQuery } from "./queries";
import { t } from "./strings";
import { Thread } from "./thread";
import { type TimelineItem, timelineItems } from "./timeline-items";

/** A long history opens with this many of its latest items, and grows by as many. */
const BATCH = 60;

export function Timeline({ issue }: { issue: Issue }) {
  const timeline = useQuery(timelineQuery(issue.id));
  const runs = useQuery(issueRunsQuery(issue.id));
  return (
    <Loaded query={timeline}>
      {({ items, truncated }) => (
        <>
          {truncated && <p className="text-muted">{t.timelineCut(issue.identifier)}</p>}
          <ErrorNote error={runs.error} />
          <Items
            issue={issue}
            items={timelineItems(items, runs.data ?? [])}
            runs={(runs.data ?? []).toSorted(newestFirst)}
          />
        </>
      )}
    </Loaded>
  );
}

function Items({ issue, items, runs }: { issue: Issue; items: TimelineItem[]; runs: Run[] }) {
  const [hidden, setHidden] = useState(Math.max(0, items.length - BATCH));
  const canRetry = (run: Run) => run === runs[0] && endedEarly(run) && run.agent_id === issue.assignee_id;
  const headsBranch = (run: Run) =>
    run === runs.find((other) => other.branch_name === run.branch_name && other.work);

  return (
    <>
      {hidden > 0 && (
        <Button className="w-full justify-center" onClick={() => setHidden(Math.max(0, hidden - BATCH))}>
          {t.showEarlier(hidden)}
        </Button>
      )}
      {items.slice(hidden).map((item) => {
        if (item.kind === "changes") return <Changes key={item.id} changes={item.changes} />;
        if (item.kind === "thread")
          return <Thread key={item.id} issue={issue} id={item.id} comments={item.comments} />;
        return (
          <RunCard
            key={item.id}
            run={item.run}
            canRetry={canRetry(item.run)}
            showBranch={headsBranch(item.run)}
          />
        );
      })}
    </>
  );
}
