import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useParams, useSearch } from "@tanstack/react-router";
import { ScrollText, Search } from "lucide-react";
import { useDeferredValue, useMemo, useRef, useState } from "react";

import type { Run } from "@/api/schema";
import { t as app } from "@/app/strings";
import { useCommands } from "@/features/commands/registry";
import { useRuntimes } from "@/features/machines/queries";
import { endedEarly, isActive } from "@/features/runs/facts";
import { runQuery } from "@/features/runs/queries";
import { RetryButton, StopButton } from "@/features/runs/run-actions";
import { RunFailure } from "@/features/runs/run-card";
import { RunActivity } from "@/features/runs/run-status";
import { t as runs } from "@/features/runs/strings";
import { Page } from "@/ui/page";
import { Empty, Loaded, Loading } from "@/ui/states";

import { rowHolds, transcriptRows } from "./rows";
import { StepList } from "./step-list";
import { t } from "./strings";
import { Summary, TimeStrip } from "./summary";
import { useMessages } from "./use-messages";

export function TranscriptPage() {
  const { id } = useParams({ from: "/runs/$id" });
  const query = useQuery(runQuery(id));
  return (
    <Page
      title={query.data ? runs.runBy(query.data.agent_name) : runs.run}
      parent={{ label: app.pages.runs, link: { to: "/runs" } }}
      actions={query.data && <Action run={query.data} />}
    >
      <Loaded query={query}>{(run) => <Transcript run={run} />}</Loaded>
    </Page>
  );
}

function Action({ run }: { run: Run }) {
  const navigate = useNavigate();
  if (isActive(run)) return <StopButton run={run} />;
  if (!endedEarly(run) || !run.issue_id) return null;
  return (
    <RetryButton
      issue={run.issue_id}
      onStarted={({ id }) => void navigate({ to: "/runs/$id", params: { id } })}
    />
  );
}

function Transcript({ run }: { run: Run }) {
  const { step } = useSearch({ from: "/runs/$id" });
  const messages = useMessages(run.id);
  const isScript = useRuntimes().find(({ id }) => id === run.runtime_id)?.provider === "script";
  const [search, setSearch] = useState("");
  const wanted = useDeferredValue(search.trim().toLowerCase());
  const rows = useMemo(() => transcriptRows(messages ?? []), [messages]);
  const shown = useMemo(() => (wanted ? rows.filter((row) => rowHolds(row, wanted)) : rows), [rows, wanted]);
  const searchBox = useRef<HTMLInputElement>(null);
  useCommands([
    {
      group: runs.transcript,
      label: t.search,
      keys: "/",
      icon: Search,
      run: () => searchBox.current?.focus(),
    },
  ]);
  const live = isActive(run);

  function steps() {
    if (!messages) return <Loading />;
    if (shown.length === 0)
      return <Empty icon={ScrollText} title={wanted ? t.noMatches : live ? t.notStarted : t.noSteps} />;
    const startedAt = Date.parse(rows[0]!.message.created_at);
    return (
      <StepList
        key={wanted}
        rows={shown}
        startedAt={startedAt}
        linked={step}
        live={live}
        plain={isScript}
        unfolded={wanted !== ""}
      />
    );
  }

  return (
    <>
      <div className="border-b">
        <div className="mx-auto max-w-[60rem] flex flex-col gap-3 p-4 md:px-5">
          <div className="flex flex-wrap items-center justify-between gap-2">
            {run.issue_identifier && (
              <Link
                to="/issues/$key"
                params={{ key: run.issue_identifier }}
                className="min-w-56 flex-1 truncate text-base font-semibold hover:underline"
              >
                <span className="mr-2 font-normal text-muted">{run.issue_identifier}</span>
                {run.issue_title}
              </Link>
            )}
            <label className="flex h-7.5 w-60 items-center gap-1.5 rounded-md border px-2 focus-within:border-accent max-md:w-full">
              <Search className="size-3.5 text-muted" />
              <input
                ref={searchBox}
                aria-label={t.search}
                placeholder={t.search}
                value={search}
                onChange={(event) => setSearch(event.target.value)}
                className="min-w-0 flex-1 outline-none"
              />
              {wanted && (
                <span className="text-xs whitespace-nowrap text-muted">{t.matches(shown.length)}</span>
              )}
            </label>
          </div>
          <Summary run={run} rows={rows} />
          {!isScript && <TimeStrip run={run} rows={rows} />}
          {run.status === "queued" && <RunActivity run={run} />}
          <div className="max-h-40 overflow-y-auto empty:hidden">
            <RunFailure run={run} />
          </div>
        </div>
      </div>
      {steps()}
    </>
  );
}
