import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { CalendarRange, ChevronLeft, ChevronRight } from "lucide-react";

import type { AgentWeek, WeekReport } from "@/api/schema";
import { useChoices } from "@/features/issues/choices";
import { StatusIcon } from "@/features/issues/icons";
import { ActorAvatar } from "@/features/workspace/actor";
import { addDays, dayFromToday } from "@/lib/days";
import { formatDate } from "@/lib/format";
import { IconButton } from "@/ui/button";
import { Empty, Loaded } from "@/ui/states";

import { Figures } from "./figures";
import { costOf, measureOf } from "./metrics";
import { weekQuery } from "./queries";
import { Failures } from "./ranking";
import { ExportMenu } from "./filters";
import { t } from "./strings";

export function Week({ day }: { day?: string }) {
  return <Loaded query={useQuery(weekQuery(day))}>{(report) => <Report report={report} />}</Loaded>;
}

function Report({ report: { from, to, total, previous, agents, failures } }: { report: WeekReport }) {
  const navigate = useNavigate({ from: "/usage/{-$tab}" });
  const move = (days: number) =>
    void navigate({ search: (search) => ({ ...search, week: addDays(from, days) }) });
  return (
    <>
      <div className="flex items-center gap-1">
        <h2 className="mr-2 text-base font-semibold">
          {formatDate(from)} – {formatDate(to)}
        </h2>
        <IconButton icon={ChevronLeft} label={t.previousWeek} onClick={() => move(-7)} />
        <IconButton
          icon={ChevronRight}
          label={t.nextWeek}
          disabled={to >= dayFromToday(0)}
          onClick={() => move(7)}
          className="mr-auto"
        />
        <ExportMenu search={{ from, to }} />
      </div>
      {agents.length === 0 ? (
        <Empty icon={CalendarRange} title={t.idleWeek} />
      ) : (
        <Figures totals={total} previous={previous} />
      )}
      {agents.map((agent) => (
        <AgentCard key={agent.agent_id} week={agent} />
      ))}
      {failures.length > 0 && <Failures failures={failures} />}
    </>
  );
}

function AgentCard({ week }: { week: AgentWeek }) {
  const { agent_id: id, agent_name: name, totals, issue_count: count, done_count: done, issues } = week;
  const statuses = useChoices().status;
  return (
    <section aria-label={name} className="card overflow-hidden *:last:border-b-0">
      <div className="flex items-center gap-3 border-b bg-sunken px-3.5 py-2.5">
        <ActorAvatar type="agent" id={id} size="md" />
        <div className="min-w-0 flex-1">
          <h3 className="truncate font-semibold">{name}</h3>
          <p className="text-xs text-muted">
            {[t.workedOn(count, done), t.runCount(totals.task_count), measureOf("time").text(totals)].join(
              " · ",
            )}
          </p>
        </div>
        <span className="font-medium tabular-nums">{costOf(totals)}</span>
      </div>
      {issues.map(({ issue_id, identifier: key, title, status, totals: spent }) => (
        <Link key={issue_id} to="/issues/$key" params={{ key }} className="list-row min-h-9! px-3.5! py-1!">
          <span
            role="img"
            aria-label={statuses.find(({ value }) => value === status)?.label ?? status}
            className="px-1.5"
          >
            <StatusIcon status={status} />
          </span>
          <span className="shrink-0 text-muted max-md:hidden">{key}</span>
          <span className="flex-1 truncate">{title}</span>
          <span className="shrink-0 text-xs text-muted max-md:hidden">{t.runCount(spent.task_count)}</span>
          <span className="shrink-0 text-right text-soft tabular-nums md:min-w-24">{costOf(spent)}</span>
        </Link>
      ))}
      {count > issues.length && (
        <p className="px-3.5 py-2 text-xs text-muted">{t.largest(issues.length, count)}</p>
      )}
    </section>
  );
}
