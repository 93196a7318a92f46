import { Link } from "@tanstack/react-router";

import type { Agent, AgentSettings } from "@/api/schema";
import { useMe } from "@/features/account/queries";
import { useRuntimes } from "@/features/machines/queries";
import { RuntimeIcon, ScriptBadge, runtimeName } from "@/features/machines/runtime-label";
import { t as machines } from "@/features/machines/strings";
import { useDraft } from "@/lib/drafts";
import { Checkbox, Field, FieldPair, Form, Input, Textarea } from "@/ui/form";
import { type Option, Select } from "@/ui/picker";

import { t } from "./strings";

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
  action: string;
  /** Gets only what was changed, so that it overwrites nobody else's edit of another field. */
  submit: (changes: AgentSettings) => Promise<unknown>;
}

export function AgentForm({ agent, action, submit }: AgentFormProps) {
  const [draft, setDraft] = useDraft<AgentSettings>(`agent.${agent?.id ?? "new"}`);
  const runtimes = useRuntimeOptions();
  const firstUsable = runtimes.find((option) => !option.disabled)?.value;
  const changes = agent ? { ...draft } : { runtime_id: firstUsable, ...draft };
  const values = { ...agent, ...changes };
  const set = (more: AgentSettings) => setDraft({ ...draft, ...more });
  const text = (field: "name" | "description" | "instructions" | "model" | "thinking_level") => ({
    value: values[field] ?? "",
    onValue: (value: string) => set({ [field]: value }),
  });

  const isScript = useRuntimes().find(({ id }) => id === values.runtime_id)?.provider === "script";
  const hasChosenMembers =
    !changes.visibility && agent?.invocation_targets.some(({ target_type }) => target_type === "member");
  const levels = ["private", "workspace", ...(hasChosenMembers ? (["chosen"] as const) : [])] as const;
  const noRuntime = (
    <>
      {t.noRuntime}{" "}
      <Link to="/machines" className="text-link-inline">
        {t.seeMachines}
      </Link>
    </>
  );

  return (
    <Form
      action={action}
      disabled={agent ? !draft : !values.runtime_id}
      submit={() => submit(changes).then(() => setDraft(undefined))}
    >
      <FieldPair>
        <Field label={t.name}>
          <Input required {...text("name")} />
        </Field>
        <Field label={t.runtime} hint={!values.runtime_id && noRuntime}>
          <Select
            label={t.runtime}
            options={runtimes}
            value={values.runtime_id ?? undefined}
            onPick={(runtime_id) => set({ runtime_id })}
          />
        </Field>
      </FieldPair>
      <Field label={t.description}>
        <Input placeholder={t.descriptionPlaceholder} {...text("description")} />
      </Field>
      <Field label={t.instructions} hint={t.instructionsHint}>
        <Textarea {...text("instructions")} />
      </Field>
      {!isScript && (
        <FieldPair>
          <Field label={t.model}>
            <Input placeholder={t.cliDefault} {...text("model")} />
          </Field>
          <Field label={t.thinking}>
            <Input placeholder={t.cliDefault} {...text("thinking_level")} />
          </Field>
        </FieldPair>
      )}
      <FieldPair>
        <Field label={t.access}>
          <Select
            label={t.access}
            options={levels.map((value) => ({ value, label: t.accessLevels[value] }))}
            value={hasChosenMembers ? "chosen" : (values.visibility ?? "private")}
            onPick={(level) => level !== "chosen" && set({ visibility: level })}
          />
        </Field>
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
      <Checkbox
        label={t.strict}
        checked={values.strict_sandbox ?? false}
        onChange={(strict_sandbox) => set({ strict_sandbox })}
      />
    </Form>
  );
}
