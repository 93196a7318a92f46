import { Link } from "@tanstack/react-router";
import { ScrollText } from "lucide-react";

import type { Run } from "@/api/schema";
import { AgentHoverCard } from "@/features/agents/hover-card";
import { useActorNames } from "@/features/workspace/actor";
import { formatCount } from "@/lib/format";
import { Button } from "@/ui/button";
import { Badge, Problem } from "@/ui/states";
import { Ago, Elapsed } from "@/ui/time";

import { Branch } from "./branch";
import { isActive, isQueued, spending } from "./facts";
import { RunProgress, Setbacks } from "./recovery";
import { t as report } from "./report-strings";
import { RetryButton, StopButton } from "./run-actions";
import { RunBadge } from "./run-status";
import { SandboxReport } from "./sandbox-report";
import { t } from "./strings";
import { WorkReport } from "./work-report";

export function useTrigger(run: Run): string {
  return t.triggers[run.caused_by_task_id ? "agent" : run.kind](
    useActorNames()({ type: "member", id: run.requested_by }),
  );
}

export function RunFailure({ run }: { run: Run }) {
  if (run.status !== "failed") return null;
  return <Problem what={run.error ?? t.statuses.failed} next={run.next_step} />;
}

interface RunCardProps {
  run: Run;
  canRetry: boolean;
  /** It holds the head of its branch, so the branch's actions belong on it. */
  showBranch: boolean;
}

export function RunCard({ run, canRetry, showBranch }: RunCardProps) {
  const spent = spending([run]);
  const active = isActive(run);
  return (
    <article aria-label={t.runBy(run.agent_name)} className="rounded-lg border bg-sunken">
      <div className="flex flex-wrap items-center gap-x-2.5 gap-y-2 px-3.5 py-3">
        <AgentHoverCard id={run.agent_id} size="md" />
        <div className="min-w-48 flex-1">
          <div className="flex items-center gap-2">
            <span className="truncate font-medium">{run.agent_name}</span>
            <RunBadge status={run.status} />
            {run.purpose !== "own" && (
              <Badge>
                {run.purpose === "consult" && run.squad_id ? t.delegate : t.purposes[run.purpose]}
              </Badge>
            )}
            <Ago instant={run.completed_at ?? run.created_at} />
          </div>
          <div className="flex flex-wrap text-xs text-muted *:not-last:after:mx-1.5 *:not-last:after:content-['·']">
            <span title={run.trigger_summary}>{useTrigger(run)}</span>
            {run.caused_by_task_id && run.trigger_summary && (
              <span className="max-w-64 truncate">{run.trigger_summary}</span>
            )}
            {run.status === "failed" && run.failure_reason && (
              <span>{report.failures[run.failure_reason]}</span>
            )}
            {run.attempt > 1 && <span>{t.attempt(run.attempt, run.max_attempts)}</span>}
            {run.started_at && !isQueued(run) && (
              <span>
                <Elapsed from={run.started_at} to={run.completed_at} />
              </span>
            )}
            {spent && <span>{t.tokens(formatCount(spent.tokens))}</span>}
            {spent && <span title={spent.source}>{spent.cost}</span>}
          </div>
        </div>
        <div className="flex gap-1.5">
          <Button asChild variant="ghost">
            <Link to="/runs/$id" params={{ id: run.id }}>
              <ScrollText className="size-3.5" />
              {t.transcript}
            </Link>
          </Button>
          {active && <StopButton run={run} />}
          {canRetry && run.issue_id && <RetryButton run={run} />}
        </div>
      </div>
      <div className="space-y-1.5 border-t px-3.5 py-2.5 empty:hidden">
        {active && <RunProgress run={run} />}
        <RunFailure run={run} />
        <Setbacks run={run} />
        {showBranch && <Branch run={run} />}
        {run.work && <WorkReport runId={run.id} work={run.work} />}
        {run.sandbox && <SandboxReport report={run.sandbox} />}
      </div>
    </article>
  );
}
