import { Link } from "@tanstack/react-router";

import type { Run } from "@/api/schema";
import { AgentAvatar } from "@/features/agents/agent-avatar";
import { RowGroup } from "@/ui/page";
import { Ago, Elapsed } from "@/ui/time";
import { Windowed } from "@/ui/windowed";

import { isActive, isQueued, spending } from "./facts";
import { t as report } from "./report-strings";
import { StopButton } from "./run-actions";
import { RunActivity, RunBadge } from "./run-status";
import { t } from "./strings";

export function RunList({ runs }: { runs: Run[] }) {
  return (
    <RowGroup>
      <Windowed items={runs} estimate={56} className="last:*:last:border-b-0">
        {(run) => <RunRow key={run.id} run={run} />}
      </Windowed>
    </RowGroup>
  );
}

function RunRow({ run }: { run: Run }) {
  return (
    <div className="list-row relative px-3.5!">
      <AgentAvatar id={run.agent_id} size="md" />
      <div className="min-w-0 flex-1">
        <Link
          to="/runs/$id"
          params={{ id: run.id }}
          className="line-clamp-2 font-medium wrap-anywhere md:line-clamp-1 after:absolute after:inset-0"
        >
          <span className="mr-2 font-normal text-muted empty:hidden">{run.issue_identifier}</span>
          {run.issue_title ?? (run.chat_session_id ? t.purposes.chat : run.trigger_summary || t.run)}
        </Link>
        <div className="flex items-center gap-2 text-xs text-muted">
          <span className="max-w-32 shrink-0 truncate">{run.agent_name}</span>
          {isActive(run) ? <RunActivity run={run} /> : <Ago instant={run.completed_at ?? run.created_at} />}
        </div>
        {run.status === "failed" && (
          <p className="line-clamp-2 text-xs wrap-anywhere text-danger">
            {run.failure_reason && (
              <span className="mr-1.5 font-medium">{report.failures[run.failure_reason]}</span>
            )}{" "}
            {run.error}
          </p>
        )}
      </div>
      <div className="shrink-0 text-right text-xs text-muted tabular-nums max-md:hidden">
        <div>
          {run.started_at && !isQueued(run) && <Elapsed from={run.started_at} to={run.completed_at} />}
        </div>
        <div>{spending([run])?.cost}</div>
      </div>
      <div className="relative flex shrink-0 justify-end md:w-24">
        {isActive(run) ? <StopButton run={run} /> : <RunBadge status={run.status} />}
      </div>
    </div>
  );
}
