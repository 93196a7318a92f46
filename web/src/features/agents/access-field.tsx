import type { AgentSettings, InvocationTarget } from "@/api/schema";
import { useMembers } from "@/features/workspace/queries";
import { Checkbox, Field } from "@/ui/form";
import { Select } from "@/ui/picker";

import { t } from "./page-strings";

const LEVELS = ["private", "chosen", "workspace"] as const;

interface Props {
  values: AgentSettings;
  owner: string;
  disabled: boolean;
  set: (changes: AgentSettings) => void;
}

export function AccessField({ values, owner, disabled, set }: Props) {
  const others = useMembers().filter(({ user_id }) => user_id !== owner);
  const targets = values.invocation_targets ?? [];
  const isOpen = targets.some(({ target_type }) => target_type === "workspace");
  const level = isOpen ? "workspace" : values.permission_mode === "public_to" ? "chosen" : "private";
  const shareWith = (invocation_targets: InvocationTarget[]) =>
    set({ permission_mode: "public_to", invocation_targets });

  function pick(picked: (typeof LEVELS)[number]) {
    if (picked === "private") set({ permission_mode: "private", invocation_targets: [] });
    else if (picked !== level) shareWith(picked === "workspace" ? [{ target_type: "workspace" }] : []);
  }
  function toggle(user: string, chosen: boolean) {
    const rest = targets.filter(({ target_id }) => target_id !== user);
    shareWith(chosen ? [...rest, { target_type: "member", target_id: user }] : rest);
  }
  return (
    <div className="min-w-0 space-y-3">
      <Field label={t.access} hint={level !== "private" && t.accessHint}>
        <Select
          label={t.access}
          disabled={disabled}
          options={LEVELS.map((value) => ({
            value,
            label: t.accessLevels[value],
            disabled: value === "chosen" && others.length === 0,
          }))}
          value={level}
          onPick={pick}
        />
      </Field>
      {level === "chosen" && (
        <div role="group" aria-label={t.people} className="card max-h-48 space-y-2 overflow-y-auto p-3">
          {others.map(({ user_id, name }) => (
            <Checkbox
              key={user_id}
              label={name}
              disabled={disabled}
              checked={targets.some(({ target_id }) => target_id === user_id)}
              onChange={(chosen) => toggle(user_id, chosen)}
            />
          ))}
        </div>
      )}
    </div>
  );
}
