import { CalendarClock, Hand, Webhook, Zap } from "lucide-react";
import { useState } from "react";

import type { CreateAutopilotTrigger, TriggerKind, WorkspaceEvent, WorkspaceEventKind } from "@/api/schema";
import { SwatchIcon } from "@/features/fields/chips";
import { useLabels } from "@/features/fields/queries";
import { useChoices, useProjectOptions } from "@/features/issues/choices";
import { t as issues } from "@/features/issues/strings";
import { Field, FieldPair, Input } from "@/ui/form";
import { Select } from "@/ui/picker";
import { Segments } from "@/ui/segmented";

import { ScheduleFields, localZone } from "./schedule-fields";
import { t } from "./strings";

export const SOURCE_ICONS = { manual: Hand, schedule: CalendarClock, webhook: Webhook, event: Zap };

/** Nothing, for an autopilot that is only fired by hand. */
export type TriggerDraft = CreateAutopilotTrigger | undefined;

export function blankTrigger(kind: TriggerKind): CreateAutopilotTrigger {
  if (kind === "schedule") return { kind, cron_expression: "0 9 * * 1-5", timezone: localZone() };
  return kind === "event" ? { kind, event: { kind: "status_entered" } } : { kind };
}

export function isComplete(trigger: TriggerDraft): boolean {
  const { kind, status, label_id } = trigger?.event ?? {};
  return Boolean(kind === "status_entered" ? status : kind !== "label_added" || label_id);
}

interface KindsProps {
  kinds: (keyof typeof SOURCE_ICONS)[];
  trigger: TriggerDraft;
  onChange: (trigger: TriggerDraft) => void;
}

export function TriggerKinds({ kinds, trigger, onChange }: KindsProps) {
  const current = trigger?.kind ?? "manual";
  const options = kinds.map((value) => {
    const Icon = SOURCE_ICONS[value];
    return { value, label: t.sources[value], icon: <Icon className="size-3.5 max-sm:hidden" /> };
  });
  return (
    <Segments
      label={t.trigger}
      className="w-fit"
      options={options}
      value={current}
      onPick={(kind) => kind !== current && onChange(kind === "manual" ? undefined : blankTrigger(kind))}
    />
  );
}

interface FieldsProps {
  trigger: CreateAutopilotTrigger;
  onChange: (trigger: CreateAutopilotTrigger) => void;
  /** It has a signing secret, which is never shown. */
  signed?: boolean;
}

export function TriggerFields(props: FieldsProps) {
  const { trigger, onChange } = props;
  if (trigger.kind === "webhook") return <WebhookFields {...props} />;
  if (trigger.event)
    return <EventFields event={trigger.event} onChange={(event) => onChange({ ...trigger, event })} />;
  return (
    <ScheduleFields
      cron={trigger.cron_expression ?? ""}
      zone={trigger.timezone ?? "UTC"}
      onChange={(changes) => onChange({ ...trigger, ...changes })}
    />
  );
}

function WebhookFields({ trigger, onChange, signed }: FieldsProps) {
  const [filters, setFilters] = useState(trigger.event_filters?.join(", ") ?? "");
  return (
    <FieldPair>
      <Field label={t.filters} hint={t.filtersHint}>
        <Input
          placeholder="push, issues.opened"
          value={filters}
          onValue={(text) => {
            setFilters(text);
            onChange({ ...trigger, event_filters: text.match(/[^\s,，、]+/g) ?? [] });
          }}
        />
      </Field>
      <Field label={t.secret} hint={signed ? t.secretKept : t.secretHint}>
        <Input
          type="password"
          autoComplete="new-password"
          value={trigger.signing_secret ?? ""}
          onValue={(secret) => onChange({ ...trigger, signing_secret: secret || undefined })}
        />
      </Field>
    </FieldPair>
  );
}

function EventFields({
  event,
  onChange,
}: {
  event: WorkspaceEvent;
  onChange: (event: WorkspaceEvent) => void;
}) {
  const statuses = useChoices().status;
  const labels = useLabels().map(({ id, name, color }) => ({
    value: id,
    label: name,
    icon: <SwatchIcon color={color} />,
  }));
  const kinds = Object.keys(t.eventKinds) as WorkspaceEventKind[];
  return (
    <div className="grid gap-4 md:auto-cols-fr md:grid-flow-col">
      <Field label={t.when}>
        <Select
          label={t.when}
          options={kinds.map((value) => ({ value, label: t.eventKinds[value] }))}
          value={event.kind}
          onPick={(kind) => kind !== event.kind && onChange({ kind, project_id: event.project_id })}
        />
      </Field>
      {event.kind === "status_entered" && (
        <Field label={issues.fields.status}>
          <Select
            label={issues.fields.status}
            options={statuses}
            value={event.status ?? undefined}
            onPick={(status) => onChange({ ...event, status })}
          />
        </Field>
      )}
      {event.kind === "label_added" && (
        <Field label={t.label}>
          <Select
            label={t.label}
            options={labels}
            value={event.label_id ?? undefined}
            onPick={(label_id) => onChange({ ...event, label_id })}
          />
        </Field>
      )}
      <Field label={t.onlyIn}>
        <Select
          label={t.onlyIn}
          options={useProjectOptions(t.anyProject)}
          value={event.project_id ?? ""}
          onPick={(id) => onChange({ ...event, project_id: id || undefined })}
        />
      </Field>
    </div>
  );
}
