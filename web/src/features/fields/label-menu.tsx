import { reread } from "@/api/cache";
import { api } from "@/api/client";
import { write } from "@/api/live";
import type { Label, UpdateIssue } from "@/api/schema";
import { t } from "@/features/issues/strings";
import { OptionList } from "@/ui/picker";
import { toastError } from "@/ui/states";

import { SwatchIcon } from "./chips";
import { nthColour } from "./colours";
import { labelsQuery, useLabels } from "./queries";

/** Adds and removes one label at a time, so that two people labelling an issue lose nothing. */
export function LabelMenu({ held, onChange }: { held: Label[]; onChange: (changes: UpdateIssue) => void }) {
  const labels = useLabels();
  const ids = held.map(({ id }) => id);

  async function create(name: string) {
    const { id } = await write(api.POST("/api/labels", { body: { name, color: nthColour(labels.length) } }));
    await reread(labelsQuery);
    onChange({ add_label_ids: [id] });
  }

  return (
    <OptionList
      label={t.change.labels}
      options={labels.map(({ id, name, color }) => ({
        value: id,
        label: name,
        icon: <SwatchIcon color={color} />,
      }))}
      value={ids}
      onPick={(id) => onChange(ids.includes(id) ? { remove_label_ids: [id] } : { add_label_ids: [id] })}
      empty={t.typeToLabel}
      create={{ label: t.createLabel, run: (name) => void create(name).catch(toastError) }}
    />
  );
}
