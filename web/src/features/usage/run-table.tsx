import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { ChartColumn, ChevronLeft, ChevronRight } from "lucide-react";
import { useState } from "react";

import type { UsageRun } from "@/api/schema";
import { t as report } from "@/features/runs/report-strings";
import { RunBadge } from "@/features/runs/run-status";
import { t as runs } from "@/features/runs/strings";
import { ActorAvatar } from "@/features/workspace/actor";
import { IconButton } from "@/ui/button";
import { Empty, Loaded } from "@/ui/states";
import { Ago } from "@/ui/time";

import { measureOf } from "./metrics";
import { RUNS_PER_PAGE, usageRunsQuery } from "./queries";
import type { UsageSearch } from "./search";
import { t } from "./strings";
import { Table } from "./table";

const WIDE = "max-lg:hidden";

/** The runs that the overview adds up. */
export function RunTable({ search }: { search: UsageSearch }) {
  const [page, setPage] = useState(0);
  const first = page * RUNS_PER_PAGE;
  const head = (
    <>
      <th>{runs.run}</th>
      <th className={`${WIDE} text-left`}>{t.outcome}</th>
      <th className={WIDE}>{t.metrics.time}</th>
      <th className={WIDE}>{t.metrics.tokens}</th>
      <th>{t.metrics.cost}</th>
    </>
  );
  return (
    <Loaded query={useQuery(usageRunsQuery(search, page))}>
      {({ tasks, total }) =>
        total === 0 ? (
          <Empty icon={ChartColumn} title={t.none} hint={t.noneHint} />
        ) : (
          <>
            <Table label={t.tabs.runs} head={head}>
              {tasks.map((run, at) => (
                <Row key={run.task_id ?? at} run={run} />
              ))}
            </Table>
            {total > RUNS_PER_PAGE && (
              <div className="flex items-center justify-end gap-1 text-muted tabular-nums">
                <span className="mr-2">{t.shownOf(first + 1, first + tasks.length, total)}</span>
                <IconButton
                  icon={ChevronLeft}
                  label={t.newer}
                  disabled={page === 0}
                  onClick={() => setPage(page - 1)}
                />
                <IconButton
                  icon={ChevronRight}
                  label={t.older}
                  disabled={first + RUNS_PER_PAGE >= total}
                  onClick={() => setPage(page + 1)}
                />
              </div>
            )}
          </>
        )
      }
    </Loaded>
  );
}

function Row({ run }: { run: UsageRun }) {
  const { task_id: id, totals, usage, failure_reason: failure } = run;
  const sources = [...new Set(usage.map(({ cost_source }) => cost_source))].filter(
    (source) => source !== "unknown",
  );
  const title = (
    <>
      {run.issue_identifier && <span className="mr-2 font-normal text-muted">{run.issue_identifier}</span>}
      {run.issue_title ?? (run.is_chat ? t.chat : runs.run)}
    </>
  );
  return (
    <tr>
      <td className="py-1.5">
        <div className="flex items-center gap-3">
          <ActorAvatar type="agent" id={run.agent_id} size="md" />
          <div className="min-w-0">
            <p className="truncate font-medium">
              {id ? (
                <Link to="/runs/$id" params={{ id }} className="hover:underline">
                  {title}
                </Link>
              ) : (
                title
              )}
            </p>
            <p className="truncate text-xs text-muted">
              <Ago instant={run.started_at} /> ·{" "}
              {[run.agent_name, run.user_name, ...usage.map(({ model }) => model)].join(" · ")}
            </p>
          </div>
        </div>
      </td>
      <td className={`${WIDE} text-left`}>
        <RunBadge status={run.status} />
        {failure && <p className="text-xs text-muted">{report.failures[failure]}</p>}
      </td>
      <td className={WIDE}>{measureOf("time").text(totals)}</td>
      <td className={WIDE}>{usage.length > 0 ? measureOf("tokens").text(totals) : "–"}</td>
      <td>
        <span className={sources.length > 0 ? undefined : "text-muted"}>
          {sources.length === 0 && run.status === "running"
            ? runs.costPending
            : measureOf("cost").text(totals)}
        </span>
        <p className="text-xs text-muted">{sources.map((source) => runs.costSources[source]).join(", ")}</p>
      </td>
    </tr>
  );
}
