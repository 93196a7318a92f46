import { Link } from "@tanstack/react-router";

import type { Agent, AgentSettings } from "@/api/schema";
import { useMe } from "@/features/account/queries";
import { useRuntimes } from "@/features/machines/queries";
import { RuntimeIcon, ScriptBadge, runtimeName } from "@/features/machines/runtime-label";
import { t as machines } from "@/features/machines/strings";
import { Disclosure } from "@/ui/disclosure";
import { Checkbox, Field, FieldPair, Form, Input, Textarea } from "@/ui/form";
import { type Option, Select } from "@/ui/picker";

import { AccessField } from "./access-field";
import { ArgumentsInput, withoutBlanks } from "./arguments";
import { LimitFields } from "./limit-fields";
import { ModelFields } from "./model-fields";
import { t } from "./page-strings";
import { RuntimeFields } from "./runtime-fields";

function useRuntimeOptions(): Option[] {
  const me = useMe();
  return useRuntimes().map((runtime) => {
    const disabled = runtime.owner_id !== me.id && runtime.visibility !== "public";
    return {
      value: runtime.id,
      label: runtimeName(runtime),
      icon: <RuntimeIcon runtime={runtime} />,
      trailing: <ScriptBadge runtime={runtime} />,
      note: disabled ? t.notShared : runtime.status === "offline" ? machines.presence.offline : undefined,
      disabled,
    };
  });
}

interface AgentFormProps {
  agent?: Agent;
  /** Only what was changed, so that saving overwrites nobody else's edit of another field. */
  draft: AgentSettings | undefined;
  setDraft: (draft: AgentSettings | undefined) => void;
  action: string;
  submit: (changes: AgentSettings) => Promise<unknown>;
}

export function AgentForm({ agent, draft, setDraft, action, submit }: AgentFormProps) {
  const me = useMe();
  const owner = agent?.owner_id ?? me.id;
  const options = useRuntimeOptions();
  const firstUsable = options.find((option) => !option.disabled)?.value;
  const changes = agent ? { ...draft } : { runtime_id: firstUsable, ...draft };
  const values = { ...agent, ...changes };
  const runtimes = useRuntimes();
  const runtime = runtimes.find(({ id }) => id === values.runtime_id);
  const set = (more: AgentSettings) => setDraft({ ...draft, ...more });
  const text = (field: "name" | "description" | "instructions" | "service_tier") => ({
    value: values[field] ?? "",
    onValue: (value: string) => set({ [field]: value }),
  });

  function move(runtime_id: string) {
    // Another CLI has other models.
    const isAlike = runtimes.find(({ id }) => id === runtime_id)?.provider === runtime?.provider;
    const other_runtime_ids = isAlike ? values.other_runtime_ids?.filter((id) => id !== runtime_id) : [];
    set({
      runtime_id,
      other_runtime_ids,
      ...(!isAlike && { model: "", thinking_level: "", service_tier: "" }),
    });
  }
  async function save() {
    await submit({
      ...changes,
      custom_args: changes.custom_args && withoutBlanks(changes.custom_args),
      allowed_paths: changes.allowed_paths && withoutBlanks(changes.allowed_paths).map((path) => path.trim()),
    });
    setDraft(undefined);
  }
  const noRuntime = (
    <>
      {t.noRuntime}{" "}
      <Link to="/machines" className="text-link-inline">
        {t.seeMachines}
      </Link>
    </>
  );

  return (
    <Form action={action} disabled={agent ? !draft : !values.runtime_id} submit={save}>
      <FieldPair>
        <Field label={t.name}>
          <Input required maxLength={100} {...text("name")} />
        </Field>
        <Field label={t.runtime} hint={!firstUsable && !runtime && noRuntime}>
          <Select
            label={t.runtime}
            disabled={owner !== me.id}
            options={options}
            value={runtime?.id}
            onPick={move}
          />
        </Field>
      </FieldPair>
      <Field label={t.description}>
        <Input placeholder={t.descriptionPlaceholder} {...text("description")} />
      </Field>
      <Field label={t.instructions} hint={t.instructionsHint}>
        <Textarea {...text("instructions")} />
      </Field>
      {runtime?.provider !== "script" && (
        <ModelFields values={values} models={runtime?.models ?? []} set={set} />
      )}
      <FieldPair>
        <AccessField values={values} owner={owner} disabled={owner !== me.id} set={set} />
        <Field label={t.concurrency}>
          <Input
            required
            type="number"
            min={1}
            max={50}
            value={(values.max_concurrent_tasks ?? 6) || ""}
            onValue={(count) => set({ max_concurrent_tasks: Number(count) })}
          />
        </Field>
      </FieldPair>
      <Disclosure summary={t.limits} startOpen={Boolean(agent)}>
        <div className="space-y-4 pt-2">
          <Checkbox
            label={t.needsPlan}
            checked={values.requires_plan_approval ?? false}
            onChange={(requires_plan_approval) => set({ requires_plan_approval })}
          />
          <LimitFields values={values} set={set} />
        </div>
      </Disclosure>
      <Disclosure summary={t.places} startOpen={Boolean(agent)}>
        <div className="space-y-4 pt-2">
          <RuntimeFields values={values} owner={owner} disabled={owner !== me.id} set={set} />
        </div>
      </Disclosure>
      <Disclosure summary={t.advanced} startOpen={Boolean(agent)}>
        <div className="space-y-4 pt-2">
          <FieldPair>
            <Field label={t.args} hint={t.argsHint}>
              <ArgumentsInput
                value={values.custom_args ?? []}
                onChange={(custom_args) => set({ custom_args })}
              />
            </Field>
            <Field label={t.serviceTier}>
              <Input placeholder={t.cliDefault} {...text("service_tier")} />
            </Field>
          </FieldPair>
          <Checkbox
            label={t.strict}
            checked={values.strict_sandbox ?? false}
            onChange={(strict_sandbox) => set({ strict_sandbox })}
          />
        </div>
      </Disclosure>
    </Form>
  );
}
