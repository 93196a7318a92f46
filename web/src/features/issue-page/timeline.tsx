import { useQuery } from "@tanstack/react-query";
import { ArrowDown } from "lucide-react";
import { type ReactNode, useMemo, useRef } from "react";

import type { Issue, Run } from "@/api/schema";
import { endedEarly, newestFirst } from "@/features/runs/facts";
import { issueRunsQuery } from "@/features/runs/queries";
import { RunCard } from "@/features/runs/run-card";
import { Button } from "@/ui/button";
import { ErrorNote, Loaded, Loading } from "@/ui/states";
import { Windowed } from "@/ui/windowed";

import { Changes } from "./changes";
import { MARKED, markProps, useIsMarked } from "./marked";
import { timelineQuery } from "./queries";
import { t } from "./strings";
import { Thread } from "./thread";
import { type TimelineItem, entriesOf, timelineItems } from "./timeline-items";

/** With more entries than this, the end is a long scroll away. */
const LONG = 25;

/** The issue's history, followed by `children`. */
export function Timeline({ issue, children }: { issue: Issue; children: ReactNode }) {
  const section = useRef<HTMLElement>(null);
  const timeline = useQuery(timelineQuery(issue.id));
  const runs = useQuery(issueRunsQuery(issue.id));
  const items = useMemo(
    () => timelineItems(timeline.data ?? [], runs.data ?? []),
    [timeline.data, runs.data],
  );
  return (
    <section ref={section} aria-label={t.activity} className="scroll-mb-9 space-y-3 border-t pt-4">
      <div className="flex h-7.5 items-center justify-between">
        <h2 className="text-base font-semibold">{t.activity}</h2>
        {(timeline.data?.length ?? 0) > LONG && (
          <Button
            variant="ghost"
            className="-mr-2"
            onClick={() => section.current!.scrollIntoView({ block: "end" })}
          >
            <ArrowDown className="size-3.5" />
            {t.jumpToLatest}
          </Button>
        )}
      </div>
      <ErrorNote error={runs.error} />
      {/* Runs that came later would push a marked entry out of view. */}
      {runs.isPending ? (
        <Loading />
      ) : (
        <Loaded query={timeline}>{() => <Items issue={issue} items={items} runs={runs.data ?? []} />}</Loaded>
      )}
      {children}
    </section>
  );
}

function Items({ issue, items, runs }: { issue: Issue; items: TimelineItem[]; runs: Run[] }) {
  const isMarked = useIsMarked();
  const latest = runs.toSorted(newestFirst);
  const canRetry = (run: Run) =>
    endedEarly(run) && run === latest.find((other) => other.agent_id === run.agent_id);
  const headsBranch = (run: Run) =>
    run === latest.find((other) => other.branch_name === run.branch_name && other.work);

  return (
    <Windowed
      items={items}
      pinned={(item) => entriesOf(item).some(isMarked)}
      estimate={110}
      className="space-y-3"
    >
      {(item) => {
        if (item.kind === "changes") return <Changes key={item.id} changes={item.changes} />;
        if (item.kind === "thread") return <Thread key={item.id} issue={issue} comments={item.comments} />;
        return (
          <div key={item.id} {...markProps(isMarked(item.run))} className={MARKED}>
            <RunCard run={item.run} canRetry={canRetry(item.run)} showBranch={headsBranch(item.run)} />
          </div>
        );
      }}
    </Windowed>
  );
}
