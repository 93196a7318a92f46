import { useQuery } from "@tanstack/react-query";
import { Activity } from "lucide-react";

import type { Run } from "@/api/schema";
import { t as app } from "@/app/strings";
import { Column, Page, Section } from "@/ui/page";
import { Empty, Loaded } from "@/ui/states";

import { isQueued, isWorking, newestFirst } from "./facts";
import { activeRunsQuery, recentRunsQuery } from "./queries";
import { RunList } from "./run-list";
import { t } from "./strings";

const inQueueOrder = (a: Run, b: Run) => b.priority - a.priority || newestFirst(b, a);

export function RunsPage() {
  const active = useQuery(activeRunsQuery);
  const failed = useQuery(recentRunsQuery("failed"));
  const finished = useQuery(recentRunsQuery("completed,cancelled"));
  const noneYet = [active.data?.items, failed.data, finished.data].every((runs) => runs?.length === 0);

  return (
    <Page title={app.pages.runs}>
      {noneYet ? (
        <Empty icon={Activity} title={t.none} hint={t.noneHint} />
      ) : (
        <Column>
          <Loaded query={active}>
            {({ items, truncated }) => (
              <>
                {items.length === 0 && <Section title={t.sections.running} hint={t.noneActive} />}
                <Runs title={t.sections.running} runs={items.filter(isWorking).toSorted(newestFirst)} />
                <Runs title={t.sections.queued} runs={items.filter(isQueued).toSorted(inQueueOrder)} />
                {truncated && <p className="text-muted">{t.cut(items.length)}</p>}
              </>
            )}
          </Loaded>
          <Loaded query={failed}>{(runs) => <Runs title={t.sections.failed} runs={runs} />}</Loaded>
          <Loaded query={finished}>{(runs) => <Runs title={t.sections.finished} runs={runs} />}</Loaded>
        </Column>
      )}
    </Page>
  );
}

function Runs({ title, runs }: { title: string; runs: Run[] }) {
  if (runs.length === 0) return null;
  return (
    <Section title={title}>
      <RunList runs={runs} />
    </Section>
  );
}
