import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";

import { t as agents } from "@/features/agents/page-strings";
import { Button } from "@/ui/button";
import { Section, Stat } from "@/ui/page";

import { t as budgetStrings } from "./budget-strings";
import { BudgetList } from "./budgets";
import { costOf, measureOf, successRate } from "./metrics";
import { budgetsQuery, usageQuery } from "./queries";
import { Failures } from "./ranking";
import { t } from "./strings";

/** An agent's last 30 days, and the budgets that are its own. */
export function AgentRecord({ agent }: { agent: string }) {
  const report = useQuery(usageQuery({ agent_id: agent })).data;
  const budgets = useQuery(budgetsQuery).data?.filter(({ agent_id }) => agent_id === agent) ?? [];
  const more = (
    <Button asChild variant="ghost">
      <Link to="/usage/{-$tab}" params={{ tab: undefined }} search={{ agent_id: agent }}>
        {t.seeUsage}
      </Link>
    </Button>
  );
  return (
    <>
      {report && report.total.task_count > 0 && (
        <Section title={agents.lastMonth} action={more}>
          <dl className="card grid grid-cols-2 gap-4 p-4 text-base md:grid-cols-5">
            <Stat label={agents.stats.runs}>{report.total.task_count}</Stat>
            <Stat label={agents.stats.success}>{successRate(report.total)}</Stat>
            <Stat label={agents.stats.time}>{measureOf("time").text(report.total)}</Stat>
            <Stat label={t.metrics.tokens}>{measureOf("tokens").text(report.total)}</Stat>
            <Stat label={agents.stats.cost}>{costOf(report.total)}</Stat>
          </dl>
          {report.failures.length > 0 && <Failures failures={report.failures} />}
        </Section>
      )}
      {budgets.length > 0 && (
        <Section title={budgetStrings.budgets}>
          <BudgetList budgets={budgets} />
        </Section>
      )}
    </>
  );
}
