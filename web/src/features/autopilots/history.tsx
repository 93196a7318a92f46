import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { useState } from "react";

import type { Firing, FiringStatus } from "@/api/schema";
import { ContinueButton } from "@/features/issue-page/chain";
import { Markdown } from "@/features/markdown/markdown";
import { Mention } from "@/features/markdown/mentions";
import { costText } from "@/features/runs/facts";
import { useActiveRuns } from "@/features/runs/queries";
import { RunActivity } from "@/features/runs/run-status";
import { t as runs } from "@/features/runs/strings";
import { formatDuration } from "@/lib/format";
import { Button } from "@/ui/button";
import { Clamped } from "@/ui/clamped";
import { Disclosure } from "@/ui/disclosure";
import { RowGroup, Section } from "@/ui/page";
import { Badge, Loaded, type Tone } from "@/ui/states";
import { Ago } from "@/ui/time";

import { firingsQuery } from "./queries";
import { t } from "./strings";
import { SOURCE_ICONS } from "./trigger-fields";

const TONES: Record<FiringStatus, Tone> = {
  issue_created: "warning",
  running: "warning",
  completed: "success",
  failed: "danger",
  skipped: "neutral",
};

export function FiringBadge({ status }: { status: FiringStatus }) {
  return <Badge tone={TONES[status]}>{t.firingStatuses[status]}</Badge>;
}

export function History({ id }: { id: string }) {
  const [pages, setPages] = useState(1);
  const query = useQuery({ ...firingsQuery(id, pages), placeholderData: (fewer) => fewer });
  return (
    <Section title={t.history}>
      <Loaded query={query}>
        {({ runs: firings, total }) => (
          <>
            <RowGroup>
              {total === 0 && <p className="px-4 py-3 text-muted">{t.noFirings}</p>}
              {firings.map((firing) => (
                <Row key={firing.id} firing={firing} />
              ))}
            </RowGroup>
            {total > firings.length && (
              <Button variant="ghost" busy={query.isPlaceholderData} onClick={() => setPages(pages + 1)}>
                {t.more(total - firings.length)}
              </Button>
            )}
          </>
        )}
      </Loaded>
    </Section>
  );
}

function Row({ firing }: { firing: Firing }) {
  const { source, status, issue_id, task_id, duration_ms: duration, failure_reason, result } = firing;
  const cost = costText({
    ticks: firing.cost_usd_ticks ?? 0,
    estimated: firing.cost_is_estimate,
    incomplete: firing.cost_is_partial || typeof firing.cost_usd_ticks !== "number",
  });
  const Icon = SOURCE_ICONS[source];
  const active = useActiveRuns().find(({ id }) => id === task_id);
  const ran = task_id && firing.completed_at;
  return (
    <article className="space-y-1 border-b px-4 py-2.5">
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
        <span className="flex md:w-22">
          <FiringBadge status={status} />
        </span>
        <span className="flex items-center gap-1.5 text-soft md:w-24">
          <Icon className="size-3.5 text-muted" />
          {t.sources[source]}
        </span>
        {issue_id ? (
          <span>
            <Mention type="issue" id={issue_id}>
              {firing.issue_identifier}
            </Mention>
          </span>
        ) : (
          task_id && (
            <Link to="/runs/$id" params={{ id: task_id }} className="text-link-inline">
              {runs.transcript}
            </Link>
          )
        )}
        <span className="flex gap-4 text-xs whitespace-nowrap text-muted tabular-nums max-md:w-full md:ml-auto md:text-right">
          {ran && typeof duration === "number" && <span>{formatDuration(duration)}</span>}
          {ran && <span className="md:min-w-22">{cost}</span>}
          <span className="md:w-18">
            <Ago instant={firing.triggered_at} />
          </span>
        </span>
      </div>
      {active && (
        <div className="flex items-center justify-between gap-3 text-xs">
          <RunActivity run={active} />
          {active.wait?.reason === "chain_limit" && <ContinueButton run={active.id} />}
        </div>
      )}
      {failure_reason && (
        <p className={`text-xs wrap-anywhere ${status === "failed" ? "text-danger" : "text-muted"}`}>
          <Clamped>{failure_reason}</Clamped>
        </p>
      )}
      {result?.output && (
        <Disclosure summary={<span className="truncate text-xs">{result.output.split("\n", 1)[0]}</span>}>
          <Markdown>{result.output}</Markdown>
        </Disclosure>
      )}
    </article>
  );
}
