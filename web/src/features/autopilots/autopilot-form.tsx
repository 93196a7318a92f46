import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";

import { api, byId } from "@/api/client";
import { useIdempotency } from "@/api/idempotency";
import type { Autopilot, AutopilotTemplate, ExecutionMode, Priority } from "@/api/schema";
import { useWorkerOptions } from "@/features/issues/assignee-menu";
import { useChoices, useProjectOptions } from "@/features/issues/choices";
import { t as issues } from "@/features/issues/strings";
import { useDraft } from "@/lib/drafts";
import { Dialog } from "@/ui/dialog";
import { Field, FieldPair, Form, Input, Textarea } from "@/ui/form";
import { Select } from "@/ui/picker";
import { t as ui } from "@/ui/strings";

import { change } from "./queries";
import { localZone } from "./schedule-fields";
import { t, templateText } from "./strings";
import { type TriggerDraft, TriggerFields, TriggerKinds, blankTrigger, isComplete } from "./trigger-fields";

type Settings = Pick<
  Autopilot,
  | "title"
  | "description"
  | "assignee_type"
  | "assignee_id"
  | "execution_mode"
  | "priority"
  | "project_id"
  | "issue_title_template"
>;

const BLANK: Settings = {
  title: "",
  assignee_type: "agent",
  assignee_id: "",
  execution_mode: "create_issue",
  priority: "none",
};

export function NewAutopilot({ template, onClose }: { template?: AutopilotTemplate; onClose: () => void }) {
  const navigate = useNavigate();
  const once = useIdempotency();
  const [draft, setDraft] = useDraft<Partial<Settings>>(`autopilot.new.${template?.key ?? ""}`);
  const { description, execution_mode, issue_title_template } = template ?? BLANK;
  const title = template ? templateText(template).title : "";
  const settings = { ...BLANK, title, description, execution_mode, issue_title_template, ...draft };
  // Not in the draft, as it may hold a secret.
  const [chosen, setTrigger] = useState<TriggerDraft>(() => {
    if (!template) return blankTrigger("schedule");
    const { trigger } = template;
    return trigger.cron_expression ? { ...trigger, kind: "schedule", timezone: localZone() } : trigger;
  });
  const onIssue = settings.execution_mode === "on_issue";
  const trigger = onIssue && chosen && chosen.kind !== "event" ? blankTrigger("event") : chosen;

  async function create() {
    const body = { ...settings, triggers: trigger ? [trigger] : [] };
    const { id } = await once(body, (request) => change(api.POST("/api/autopilots", request)));
    setDraft(undefined);
    void navigate({ to: "/autopilots/$id", params: { id } });
  }
  return (
    <Dialog title={t.newAutopilot} onClose={onClose}>
      <Form action={t.create} submit={create} disabled={!settings.assignee_id || !isComplete(trigger)}>
        <Fields settings={settings} onChange={(changes) => setDraft({ ...draft, ...changes })} />
        <div className="flex flex-wrap items-center justify-between gap-2 border-t pt-4">
          <h3 className="font-semibold">{t.trigger}</h3>
          <TriggerKinds
            kinds={onIssue ? ["event", "manual"] : ["schedule", "webhook", "event", "manual"]}
            trigger={trigger}
            onChange={setTrigger}
          />
        </div>
        {trigger && <TriggerFields trigger={trigger} onChange={setTrigger} />}
      </Form>
    </Dialog>
  );
}

export function EditAutopilot({ autopilot, onClose }: { autopilot: Autopilot; onClose: () => void }) {
  const [draft, setDraft] = useDraft<Partial<Settings>>(`autopilot.${autopilot.id}`);
  async function save() {
    await change(api.PATCH("/api/autopilots/{id}", { ...byId(autopilot.id), body: draft! }));
    setDraft(undefined);
    onClose();
  }
  return (
    <Dialog title={t.editAutopilot} onClose={onClose}>
      <Form action={ui.save} submit={save} disabled={!draft}>
        <Fields
          settings={{ ...autopilot, ...draft }}
          onChange={(changes) => setDraft({ ...draft, ...changes })}
        />
        <p className="text-xs text-muted">{t.takesYourRights}</p>
      </Form>
    </Dialog>
  );
}

function Fields({
  settings,
  onChange,
}: {
  settings: Settings;
  onChange: (changes: Partial<Settings>) => void;
}) {
  const { execution_mode: mode, assignee_type, assignee_id } = settings;
  const workers = useWorkerOptions().map((option) =>
    mode === "run_only" && option.change.assignee_type === "squad"
      ? { ...option, disabled: true, note: t.squadNeedsIssue }
      : option,
  );
  const modes = (Object.keys(t.modes) as ExecutionMode[]).map((value) => {
    const disabled = value === "run_only" && assignee_type === "squad";
    return {
      value,
      label: t.modes[value],
      disabled,
      note: disabled ? t.squadNeedsIssue : t.modeHints[value],
    };
  });
  const [{ priority: priorities }, projects] = [useChoices(), useProjectOptions()];
  const pickWorker = (id: string) =>
    onChange({
      assignee_id: id,
      assignee_type: workers.find(({ value }) => value === id)!.change.assignee_type!,
    });
  return (
    <>
      <Field label={t.name}>
        <Input required value={settings.title} onValue={(title) => onChange({ title })} />
      </Field>
      <Field label={t.runbook}>
        <Textarea
          placeholder={t.runbookPlaceholder}
          className="max-h-48!"
          value={settings.description ?? ""}
          onValue={(text) => onChange({ description: text || null })}
        />
      </Field>
      <FieldPair>
        <Field label={t.worker}>
          <Select label={t.worker} options={workers} value={assignee_id} onPick={pickWorker} />
        </Field>
        <Field label={t.mode}>
          <Select
            label={t.mode}
            options={modes}
            value={mode}
            onPick={(execution_mode) => onChange({ execution_mode })}
          />
        </Field>
      </FieldPair>
      {mode !== "on_issue" && (
        <div className="grid gap-4 md:auto-cols-fr md:grid-flow-col md:*:nth-3:col-span-2">
          <Field label={issues.fields.project}>
            <Select
              label={issues.fields.project}
              options={projects}
              value={settings.project_id ?? ""}
              onPick={(id) => onChange({ project_id: id || null })}
            />
          </Field>
          <Field label={issues.fields.priority}>
            <Select
              label={issues.fields.priority}
              options={priorities}
              value={settings.priority}
              onPick={(priority) => onChange({ priority: priority as Priority })}
            />
          </Field>
          {mode === "create_issue" && (
            <Field label={t.issueTitle} hint={t.issueTitleHint}>
              <Input
                placeholder={settings.title}
                value={settings.issue_title_template ?? ""}
                onValue={(text) => onChange({ issue_title_template: text || null })}
              />
            </Field>
          )}
        </div>
      )}
    </>
  );
}
