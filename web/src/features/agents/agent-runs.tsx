import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { isActive, newestFirst } from "@/features/runs/facts";
import { agentRunsQuery } from "@/features/runs/queries";
import { RunList } from "@/features/runs/run-list";
import { Section } from "@/ui/page";
import { Loaded } from "@/ui/states";

import { t } from "./page-strings";

const RECENT = 10;

/** `children` stand between its present runs and its past ones. */
export function AgentRuns({ agent, children }: { agent: string; children: ReactNode }) {
  return (
    <Loaded query={useQuery(agentRunsQuery(agent))}>
      {(page) => {
        const runs = page.items.toSorted(newestFirst);
        const [active, ended] = [runs.filter(isActive), runs.filter((run) => !isActive(run))];
        return (
          <>
            {active.length > 0 && (
              <Section title={t.current}>
                <RunList runs={active} />
              </Section>
            )}
            {children}
            <Section title={t.recent} hint={ended.length === 0 ? t.noRuns : undefined}>
              {ended.length > 0 && <RunList runs={ended.slice(0, RECENT)} />}
            </Section>
          </>
        );
      }}
    </Loaded>
  );
}
