import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Plus, Workflow } from "lucide-react";

import type { Autopilot, AutopilotTemplate } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { t as app } from "@/app/strings";
import { ActorAvatar, ActorName } from "@/features/workspace/actor";
import { Button } from "@/ui/button";
import { Page, Section } from "@/ui/page";
import { Badge, Empty, Loaded } from "@/ui/states";
import { Ago } from "@/ui/time";

import { NewAutopilot } from "./autopilot-form";
import { FiringBadge } from "./history";
import { autopilotsQuery, templatesQuery } from "./queries";
import { formatFiringTime } from "./schedule-fields";
import { t, templateText } from "./strings";
import { SOURCE_ICONS } from "./trigger-fields";

const start = (template?: AutopilotTemplate) =>
  openOverlay((close) => <NewAutopilot template={template} onClose={close} />);

export function AutopilotsPage() {
  const add = (
    <Button variant="primary" onClick={() => start()}>
      <Plus />
      {t.newAutopilot}
    </Button>
  );
  return (
    <Page title={app.pages.autopilots} actions={add}>
      <Loaded query={useQuery(autopilotsQuery)}>
        {(autopilots) => (
          <>
            {autopilots.length === 0 && <Empty icon={Workflow} title={t.none} hint={t.noneHint} />}
            {autopilots.map((autopilot) => (
              <Row key={autopilot.id} autopilot={autopilot} />
            ))}
            <Templates />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Row({ autopilot }: { autopilot: Autopilot }) {
  const { id, title, status, next_run_at, last_run_at, last_run_status, trigger_kinds: kinds } = autopilot;
  const worker = { type: autopilot.assignee_type, id: autopilot.assignee_id };
  return (
    <Link to="/autopilots/$id" params={{ id }} className="list-row h-14 shrink-0">
      <ActorAvatar {...worker} size="md" />
      <span className="min-w-0 flex-1">
        <span className="flex items-center gap-2">
          <span className="truncate font-medium">{title}</span>
          {status === "paused" && (
            <Badge tone={autopilot.pause_reason ? "danger" : "neutral"}>{t.paused}</Badge>
          )}
        </span>
        <span className="block truncate text-xs text-muted">
          <ActorName {...worker} /> · {t.modes[autopilot.execution_mode]}
        </span>
      </span>
      <span className="flex w-64 gap-3 text-soft max-lg:hidden">
        {(kinds.length > 0 ? kinds : ["manual" as const]).map((kind) => {
          const Icon = SOURCE_ICONS[kind];
          return (
            <span key={kind} className="flex min-w-0 items-center gap-1.5">
              <Icon className="size-3.5 text-muted" />
              <span className="truncate">
                {kind === "schedule" && next_run_at && status === "active"
                  ? formatFiringTime(next_run_at)
                  : t.sources[kind]}
              </span>
            </span>
          );
        })}
      </span>
      <span className="flex shrink-0 items-center justify-end gap-2 md:w-48">
        <span className="flex max-md:hidden">{last_run_at && <Ago instant={last_run_at} />}</span>
        {last_run_status ? (
          <FiringBadge status={last_run_status} />
        ) : (
          <span className="text-xs text-muted">{t.neverFired}</span>
        )}
      </span>
    </Link>
  );
}

function Templates() {
  return (
    <div className="px-4 py-7 md:px-5">
      <Section title={t.templates}>
        <Loaded query={useQuery(templatesQuery)}>
          {(templates) => (
            <div className="grid gap-3 sm:grid-cols-2 xl:grid-cols-3">
              {templates.map((template) => {
                const Icon = SOURCE_ICONS[template.trigger.kind ?? "schedule"];
                const { title, summary } = templateText(template);
                return (
                  <button
                    key={template.key}
                    type="button"
                    className="card flex gap-3 p-3.5 text-left hover:border-line-strong"
                    onClick={() => start(template)}
                  >
                    <Icon className="mt-0.5 text-muted" />
                    <span>
                      <span className="block font-medium">{title}</span>
                      <span className="text-muted">{summary}</span>
                    </span>
                  </button>
                );
              })}
            </div>
          )}
        </Loaded>
      </Section>
    </div>
  );
}
