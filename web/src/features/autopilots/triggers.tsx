import { Eye, KeyRound, Pencil, RefreshCw, Trash2 } from "lucide-react";
import { useState } from "react";

import { api, byId } from "@/api/client";
import { useIdempotency } from "@/api/idempotency";
import type {
  Autopilot,
  AutopilotTrigger,
  CreateAutopilotTrigger,
  UpdateAutopilotTrigger,
} from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { AddButton } from "@/features/fields/definition";
import { useLabels, useStatusName } from "@/features/fields/queries";
import { useProjects } from "@/features/projects/queries";
import { Button } from "@/ui/button";
import { CopyLine } from "@/ui/copy";
import { Confirm, Dialog } from "@/ui/dialog";
import { Form, SavedCheckbox } from "@/ui/form";
import { Menu, MenuItem, MenuSeparator } from "@/ui/menu";
import { RowGroup, Section } from "@/ui/page";
import { Badge } from "@/ui/states";
import { t as ui } from "@/ui/strings";

import { change } from "./queries";
import { describeSchedule, formatFiringTime } from "./schedule-fields";
import { t } from "./strings";
import { SOURCE_ICONS, TriggerFields, TriggerKinds, blankTrigger, isComplete } from "./trigger-fields";

const ONE = "/api/autopilots/{id}/triggers/{trigger_id}";

const pathOf = ({ autopilot_id, id }: AutopilotTrigger) => ({
  params: { path: { id: autopilot_id, trigger_id: id } },
});

const update = (trigger: AutopilotTrigger, body: UpdateAutopilotTrigger) =>
  change(api.PATCH(ONE, { ...pathOf(trigger), body }));

interface TriggersProps {
  autopilot: Autopilot;
  triggers: AutopilotTrigger[];
  editable: boolean;
}

export function Triggers({ autopilot, triggers, editable }: TriggersProps) {
  const add = editable && (
    <AddButton label={t.addTrigger} form={(close) => <NewTrigger autopilot={autopilot} onClose={close} />} />
  );
  return (
    <Section title={t.triggers} action={add}>
      <RowGroup>
        {triggers.length === 0 && <p className="px-4 py-3 text-muted">{t.noTriggers}</p>}
        {triggers.map((trigger) => (
          <Row
            key={trigger.id}
            trigger={trigger}
            editable={editable}
            active={autopilot.status === "active"}
          />
        ))}
      </RowGroup>
    </Section>
  );
}

function useSentence({
  kind,
  summary,
  cron_expression,
  timezone,
  event,
  event_filters,
}: AutopilotTrigger): string {
  const statusName = useStatusName();
  const label = useLabels().find(({ id }) => id === event?.label_id);
  const project = useProjects().find(({ id }) => id === event?.project_id);
  if (kind === "webhook")
    return event_filters.length > 0 ? t.onEvents(event_filters.join(", ")) : t.onAnyDelivery;
  if (!event) return describeSchedule(cron_expression ?? "", timezone ?? "UTC") ?? summary;
  const sentence = t.events[event.kind](label?.name ?? statusName(event.status ?? ""));
  return project ? t.within(sentence, project.title) : sentence;
}

function Row({
  trigger,
  editable,
  active,
}: {
  trigger: AutopilotTrigger;
  editable: boolean;
  active: boolean;
}) {
  const {
    kind,
    label,
    enabled,
    next_run_at: next,
    last_fired_at: last,
    has_signing_secret: signed,
  } = trigger;
  const Icon = SOURCE_ICONS[kind];
  const zone = trigger.timezone ?? undefined;
  const facts = [
    label,
    active && enabled && next && t.next(formatFiringTime(next, zone)),
    last ? t.last(formatFiringTime(last, zone)) : t.neverFired,
    signed && t.signed,
  ];
  return (
    <div role="group" aria-label={t.sources[kind]} className="space-y-2 border-b py-2.5 pr-2 pl-4">
      <div className="flex items-center gap-3">
        <Icon className="text-muted" />
        <div className="min-w-0 flex-1 wrap-anywhere">
          <p className="font-medium">{useSentence(trigger)}</p>
          <p className="text-xs text-muted">{facts.filter(Boolean).join(" · ")}</p>
        </div>
        {editable ? (
          <>
            <SavedCheckbox
              label={t.enabled}
              checked={enabled}
              save={(enabled) => update(trigger, { enabled })}
            />
            <Actions trigger={trigger} />
          </>
        ) : (
          !enabled && <Badge>{t.disabled}</Badge>
        )}
      </div>
      {trigger.webhook_path && (
        <Address url={trigger.webhook_url ?? location.origin + trigger.webhook_path} />
      )}
    </div>
  );
}

/** Whoever has it can fire the autopilot, so it is not on the screen until asked for. */
function Address({ url }: { url: string }) {
  const [shown, setShown] = useState(false);
  return (
    <div className="pr-2 pl-7">
      {shown ? (
        <CopyLine text={url} />
      ) : (
        <Button onClick={() => setShown(true)}>
          <Eye className="size-3.5" />
          {t.showAddress}
        </Button>
      )}
    </div>
  );
}

const asking = (words: (typeof t.confirm)["rotate"], run: () => Promise<unknown>) => () =>
  openOverlay((close) => <Confirm {...words} run={run} onClose={close} />);

function Actions({ trigger }: { trigger: AutopilotTrigger }) {
  const rotate = () => change(api.POST(`${ONE}/rotate-webhook-token`, pathOf(trigger)));
  return (
    <Menu label={t.triggerActions}>
      <MenuItem
        icon={Pencil}
        onSelect={() => openOverlay((close) => <EditTrigger saved={trigger} onClose={close} />)}
      >
        {ui.edit}
      </MenuItem>
      {trigger.kind === "webhook" && (
        <MenuItem icon={RefreshCw} onSelect={asking(t.confirm.rotate, rotate)}>
          {t.confirm.rotate.action}
        </MenuItem>
      )}
      {trigger.has_signing_secret && (
        <MenuItem
          icon={KeyRound}
          onSelect={asking(t.confirm.unsign, () => update(trigger, { signing_secret: "" }))}
        >
          {t.confirm.unsign.action}
        </MenuItem>
      )}
      <MenuSeparator />
      <MenuItem
        danger
        icon={Trash2}
        onSelect={asking(t.confirm.remove, () => change(api.DELETE(ONE, pathOf(trigger))))}
      >
        {ui.delete}
      </MenuItem>
    </Menu>
  );
}

function NewTrigger({ autopilot, onClose }: { autopilot: Autopilot; onClose: () => void }) {
  const once = useIdempotency();
  const onIssue = autopilot.execution_mode === "on_issue";
  const [trigger, setTrigger] = useState(() => blankTrigger(onIssue ? "event" : "schedule"));
  const add = () =>
    once(trigger, (request) =>
      change(api.POST("/api/autopilots/{id}/triggers", { ...byId(autopilot.id), ...request })),
    );
  return (
    <Dialog title={t.addTrigger} onClose={onClose}>
      <Form action={ui.save} disabled={!isComplete(trigger)} submit={() => add().then(onClose)}>
        {!onIssue && (
          <TriggerKinds
            kinds={["schedule", "webhook", "event"]}
            trigger={trigger}
            onChange={(next) => setTrigger(next!)}
          />
        )}
        <TriggerFields trigger={trigger} onChange={setTrigger} />
      </Form>
    </Dialog>
  );
}

function EditTrigger({ saved, onClose }: { saved: AutopilotTrigger; onClose: () => void }) {
  const { kind, cron_expression, timezone, event_filters, event } = saved;
  const parts = { schedule: { cron_expression, timezone }, webhook: { event_filters }, event: { event } };
  const [trigger, setTrigger] = useState<CreateAutopilotTrigger>({ kind, ...parts[kind] });
  const { kind: _, ...changes } = trigger;
  return (
    <Dialog title={t.editTrigger} onClose={onClose}>
      <Form
        action={ui.save}
        disabled={!isComplete(trigger)}
        submit={() => update(saved, changes).then(onClose)}
      >
        <TriggerFields trigger={trigger} onChange={setTrigger} signed={saved.has_signing_secret} />
      </Form>
    </Dialog>
  );
}
