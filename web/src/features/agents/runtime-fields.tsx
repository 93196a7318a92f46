import type { AgentSettings } from "@/api/schema";
import { useRuntimes } from "@/features/machines/queries";
import { runtimeName } from "@/features/machines/runtime-label";
import { Checkbox } from "@/ui/form";

import { t } from "./page-strings";

interface Props {
  values: AgentSettings;
  owner: string;
  disabled: boolean;
  set: (changes: AgentSettings) => void;
}

/** Where else an agent may run than on its first runtime. */
export function RuntimeFields({ values, owner, disabled, set }: Props) {
  const runtimes = useRuntimes();
  const chosen = values.other_runtime_ids ?? [];
  const provider = runtimes.find(({ id }) => id === values.runtime_id)?.provider;
  const others = runtimes.filter(
    (runtime) =>
      runtime.id !== values.runtime_id &&
      (chosen.includes(runtime.id) ||
        (runtime.provider === provider && (runtime.owner_id === owner || runtime.visibility === "public"))),
  );
  const toggle = (id: string, on: boolean) =>
    set({ other_runtime_ids: on ? [...chosen, id] : chosen.filter((other) => other !== id) });
  return (
    <>
      {others.length > 0 && !values.on_requesters_runtime && (
        <div role="group" aria-label={t.otherRuntimes} className="space-y-1.5">
          <p className="font-medium">{t.otherRuntimes}</p>
          <div className="card max-h-48 space-y-2 overflow-y-auto p-3">
            {others.map((runtime) => (
              <Checkbox
                key={runtime.id}
                label={runtimeName(runtime)}
                disabled={disabled}
                checked={chosen.includes(runtime.id)}
                onChange={(on) => toggle(runtime.id, on)}
              />
            ))}
          </div>
          <p className="text-xs text-muted">{t.otherRuntimesHint}</p>
        </div>
      )}
      <div>
        <Checkbox
          label={t.onRequesters}
          disabled={disabled}
          checked={values.on_requesters_runtime ?? false}
          onChange={(on_requesters_runtime) => set({ on_requesters_runtime })}
        />
        <p className="pl-6 text-xs text-muted">{t.onRequestersHint}</p>
      </div>
    </>
  );
}
