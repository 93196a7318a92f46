import { useQuery } from "@tanstack/react-query";
import { Pencil, Tag, Trash2 } from "lucide-react";
import { useState } from "react";

import { reread } from "@/api/cache";
import { api, byId } from "@/api/client";
import { useIdempotency } from "@/api/idempotency";
import { write } from "@/api/live";
import type { Label } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { useIsAdmin } from "@/features/workspace/queries";
import { Confirm, Dialog } from "@/ui/dialog";
import { Form } from "@/ui/form";
import { Menu, MenuItem } from "@/ui/menu";
import { RowGroup, Section } from "@/ui/page";
import { Empty, Loaded } from "@/ui/states";
import { t as ui } from "@/ui/strings";

import { SwatchIcon } from "./chips";
import { nthColour } from "./colours";
import { AddButton, DefinitionFields, DefinitionRow } from "./definition";
import { labelsQuery, useLabels } from "./queries";
import { t } from "./strings";

export function LabelsSettings() {
  // Events do not keep the counts of issues true.
  const query = useQuery({ ...labelsQuery, refetchOnMount: "always" });
  const add = <AddButton label={t.newLabel} form={(close) => <LabelForm onClose={close} />} />;
  return (
    <Section title={t.labels} hint={t.labelsHint} action={add}>
      <Loaded query={query}>
        {(labels) => (
          <RowGroup>
            {labels.length === 0 && <Empty icon={Tag} title={t.noLabels} hint={t.noLabelsHint} />}
            {labels.map((label) => (
              <LabelRow key={label.id} label={label} />
            ))}
          </RowGroup>
        )}
      </Loaded>
    </Section>
  );
}

function LabelRow({ label }: { label: Label }) {
  const { id, name, color, usage_count: uses } = label;
  const askToDelete = () =>
    openOverlay((close) => (
      <Confirm
        action={ui.delete}
        question={t.deleteQuestion(name)}
        consequence={t.deleteLabelConsequence(uses)}
        run={() => write(api.DELETE("/api/labels/{id}", byId(id))).then(() => reread(labelsQuery))}
        onClose={close}
      />
    ));
  const menu = (
    <Menu label={t.actionsFor(name)}>
      <MenuItem
        icon={Pencil}
        onSelect={() => openOverlay((close) => <LabelForm label={label} onClose={close} />)}
      >
        {ui.edit}
      </MenuItem>
      <MenuItem danger icon={Trash2} disabled={!useIsAdmin()} onSelect={askToDelete}>
        {ui.delete}
      </MenuItem>
    </Menu>
  );
  return <DefinitionRow {...label} icon={<SwatchIcon color={color} />} uses={uses} menu={menu} />;
}

function LabelForm({ label, onClose }: { label?: Label; onClose: () => void }) {
  const once = useIdempotency();
  const nextColour = nthColour(useLabels().length);
  const { name = "", description, color = nextColour } = label ?? {};
  const [body, setBody] = useState({ name, description, color });
  async function save() {
    await (label
      ? write(api.PUT("/api/labels/{id}", { ...byId(label.id), body }))
      : once(body, (request) => write(api.POST("/api/labels", request))));
    await reread(labelsQuery);
    onClose();
  }
  return (
    <Dialog title={label ? t.editLabel : t.newLabel} onClose={onClose}>
      <Form action={ui.save} submit={save}>
        <DefinitionFields values={body} onChange={(changes) => setBody({ ...body, ...changes })} />
      </Form>
    </Dialog>
  );
}
