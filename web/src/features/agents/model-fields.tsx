import { ChevronDown } from "lucide-react";

import type { AgentSettings, ModelChoice } from "@/api/schema";
import { IconButton } from "@/ui/button";
import { Field, FieldPair, Input } from "@/ui/form";
import { Picker, Select } from "@/ui/picker";

import { t } from "./page-strings";

interface Props {
  values: AgentSettings;
  models: ModelChoice[];
  set: (changes: AgentSettings) => void;
}

export function ModelFields({ values, models, set }: Props) {
  const [model, level] = [values.model ?? "", values.thinking_level ?? ""];
  const listed = models.filter(({ id }) => id === model);
  const efforts = (listed.length > 0 ? listed : models).flatMap((choice) => choice.efforts);
  const setLevel = (thinking_level: string) => set({ thinking_level });
  return (
    <FieldPair>
      <Field label={t.model}>
        <ModelInput models={models} value={model} onValue={(typed) => set({ model: typed })} />
      </Field>
      <Field label={t.thinking}>
        {efforts.length > 0 ? (
          <Select
            label={t.thinking}
            options={[...new Set(["", ...efforts, level])].map((value) => ({
              value,
              label: value || t.cliDefault,
            }))}
            value={level}
            onPick={setLevel}
          />
        ) : (
          <Input placeholder={t.cliDefault} value={level} onValue={setLevel} />
        )}
      </Field>
    </FieldPair>
  );
}

interface ModelInputProps {
  id?: string;
  models: ModelChoice[];
  value: string;
  onValue: (model: string) => void;
}

/** Free text, as a CLI takes more models than it lists. */
function ModelInput({ models, ...input }: ModelInputProps) {
  const options = models.map(({ id, name }) => ({
    value: id,
    label: name,
    note: id === name ? undefined : id,
  }));
  return (
    <div className="relative">
      <Input placeholder={t.cliDefault} className="pr-9" {...input} />
      {models.length > 0 && (
        <Picker
          label={t.model}
          options={[{ value: "", label: t.cliDefault }, ...options]}
          value={input.value}
          onPick={input.onValue}
          trigger={
            <IconButton
              icon={ChevronDown}
              label={t.chooseModel}
              className="absolute top-1/2 right-1 -translate-y-1/2"
            />
          }
        />
      )}
    </div>
  );
}
