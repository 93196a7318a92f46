import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useParams, useSearch } from "@tanstack/react-router";
import { ScrollText, Search, X } from "lucide-react";
import { useDeferredValue, useEffect, useMemo, useRef } from "react";

import type { Run } from "@/api/schema";
import { t as app } from "@/app/strings";
import { useCommands } from "@/features/commands/registry";
import { useRuntimes } from "@/features/machines/queries";
import { endedEarly, isActive, isQueued } from "@/features/runs/facts";
import { runQuery } from "@/features/runs/queries";
import { RunProgress, Setbacks } from "@/features/runs/recovery";
import { RetryButton, StopButton } from "@/features/runs/run-actions";
import { RunFailure } from "@/features/runs/run-card";
import { t as runs } from "@/features/runs/strings";
import { Button } from "@/ui/button";
import { Page } from "@/ui/page";
import { Empty, Loaded, Loading } from "@/ui/states";

import { hasFailed, rowHolds, transcriptRows } from "./rows";
import { StepList } from "./step-list";
import { t } from "./strings";
import { Summary, TimeStrip } from "./summary";
import { useMessages } from "./use-messages";

export function TranscriptPage() {
  const { id } = useParams({ from: "/runs/$id" });
  const query = useQuery(runQuery(id));
  const chat = query.data?.chat_session_id;
  return (
    <Page
      title={query.data ? runs.runBy(query.data.agent_name) : runs.run}
      parent={
        chat
          ? { label: app.chat, link: { to: "/chats/{-$id}", params: { id: chat } } }
          : { label: app.pages.runs, link: { to: "/runs" } }
      }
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
  return <RetryButton run={run} onStarted={({ id }) => void navigate({ to: "/runs/$id", params: { id } })} />;
}

function Transcript({ run }: { run: Run }) {
  const { step, q = "", failed } = useSearch({ from: "/runs/$id" });
  const navigate = useNavigate({ from: "/runs/$id" });
  const messages = useMessages(run.id);
  const isScript = useRuntimes().find(({ id }) => id === run.runtime_id)?.provider === "script";
  const wanted = useDeferredValue(q.trim().toLowerCase());
  const rows = useMemo(() => transcriptRows(messages ?? []), [messages]);
  const shown = useMemo(
    () => rows.filter((row) => (!failed || hasFailed(row)) && (!wanted || rowHolds(row, wanted))),
    [rows, wanted, failed],
  );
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
  // The URL follows the box a moment later, so it may only overrule a box that is not being typed in.
  useEffect(() => {
    if (searchBox.current !== document.activeElement) searchBox.current!.value = q;
  }, [q]);
  const live = isActive(run);

  function steps() {
    if (!messages) return <Loading />;
    if (shown.length === 0)
      return (
        <Empty icon={ScrollText} title={wanted || failed ? t.noMatches : live ? t.notStarted : t.noSteps} />
      );
    const startedAt = Date.parse(rows[0]!.message.created_at);
    return (
      <StepList
        key={`${failed} ${wanted}`}
        rows={shown}
        startedAt={startedAt}
        linked={step}
        live={live}
        plain={isScript}
        given={run.given}
        wanted={wanted}
        unfolded={Boolean(wanted || failed)}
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
            {failed && (
              <Button
                variant="pill"
                aria-pressed
                onClick={() => void navigate({ search: { q: q || undefined } })}
              >
                {t.onlyFailed}
                <X className="size-3" />
              </Button>
            )}
            <label className="flex h-7.5 w-60 items-center gap-1.5 rounded-md border px-2 focus-within:border-accent max-md:w-full">
              <Search className="size-3.5 text-muted" />
              <input
                ref={searchBox}
                aria-label={t.search}
                placeholder={t.search}
                defaultValue={q}
                onChange={({ target }) =>
                  void navigate({ search: { q: target.value || undefined, failed }, replace: true })
                }
                className="min-w-0 flex-1 outline-none"
              />
              {wanted && (
                <span className="text-xs whitespace-nowrap text-muted">{t.matches(shown.length)}</span>
              )}
            </label>
          </div>
          <Summary run={run} rows={rows} />
          {!isScript && <TimeStrip run={run} rows={rows} />}
          {isQueued(run) && <RunProgress run={run} />}
          <div className="max-h-40 space-y-1.5 overflow-y-auto empty:hidden">
            <RunFailure run={run} />
            <Setbacks run={run} />
          </div>
        </div>
      </div>
      {steps()}
    </>
  );
}
