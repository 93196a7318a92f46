import { useQuery } from "@tanstack/react-query";

import type { Page } from "@/api/client";
import type { Run } from "@/api/schema";
import { isActive, newestFirst, spending, workingTime } from "@/features/runs/facts";
import { agentRunsQuery } from "@/features/runs/queries";
import { RunList } from "@/features/runs/run-list";
import { formatDuration } from "@/lib/format";
import { useNow } from "@/lib/hooks";
import { Section, Stat } from "@/ui/page";
import { Loaded } from "@/ui/states";

import { t } from "./page-strings";

const MONTH_MS = 30 * 86_400_000;
const RECENT = 10;

export function AgentRuns({ agent }: { agent: string }) {
  return (
    <Loaded query={useQuery(agentRunsQuery(agent))}>
      {(page) => {
        const runs = page.items.toSorted(newestFirst);
        const [active, ended] = [runs.filter(isActive), runs.filter((run) => !isActive(run))];
        return (
          <>
            {ended.length > 0 && <Record items={ended} truncated={page.truncated} />}
            {active.length > 0 && (
              <Section title={t.current}>
                <RunList runs={active} />
              </Section>
            )}
            <Section title={t.recent} hint={ended.length === 0 ? t.noRuns : undefined}>
              {ended.length > 0 && <RunList runs={ended.slice(0, RECENT)} />}
            </Section>
          </>
        );
      }}
    </Loaded>
  );
}

function Record({ items, truncated }: Page<Run>) {
  const now = useNow(60_000);
  const runs = items.filter((run) => now - Date.parse(run.created_at) < MONTH_MS);
  // Being stopped by a person is no verdict on the agent.
  const judged = runs.filter((run) => run.status !== "cancelled");
  const succeeded = judged.filter((run) => run.status === "completed");
  return (
    <Section title={truncated && runs.length === items.length ? t.lastRuns(runs.length) : t.lastMonth}>
      <dl className="card grid grid-cols-2 gap-4 p-4 text-base md:grid-cols-4">
        <Stat label={t.stats.runs}>{runs.length}</Stat>
        <Stat label={t.stats.success}>
          {judged.length > 0 ? `${Math.round((100 * succeeded.length) / judged.length)}%` : "–"}
        </Stat>
        <Stat label={t.stats.time}>{formatDuration(workingTime(runs))}</Stat>
        <Stat label={t.stats.cost}>{spending(runs)?.cost ?? "–"}</Stat>
      </dl>
    </Section>
  );
}
