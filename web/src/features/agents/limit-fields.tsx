import type { AgentSettings } from "@/api/schema";
import { Checkbox, Field } from "@/ui/form";

import { ArgumentsInput } from "./arguments";
import { t } from "./page-strings";

interface Props {
  values: AgentSettings;
  set: (changes: AgentSettings) => void;
}

/** What an agent may change. */
export function LimitFields({ values, set }: Props) {
  return (
    <>
      <Checkbox
        label={t.neverWrites}
        checked={values.read_only ?? false}
        onChange={(read_only) => set({ read_only })}
      />
      {!values.read_only && (
        <Field label={t.paths} hint={t.pathsHint}>
          <ArgumentsInput
            placeholder="services/orders/**"
            value={values.allowed_paths ?? []}
            onChange={(allowed_paths) => set({ allowed_paths })}
          />
        </Field>
      )}
    </>
  );
}
