import { useQuery } from "@tanstack/react-query";
import { Pencil, Trash2 } from "lucide-react";
import { useState } from "react";

import { reread } from "@/api/cache";
import { api } from "@/api/client";
import { useIdempotency } from "@/api/idempotency";
import { write } from "@/api/live";
import type { Status, StatusCategory, UpdateStatus } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { useChoices } from "@/features/issues/choices";
import { CategoryIcon, StatusIcon } from "@/features/issues/icons";
import { t as issues } from "@/features/issues/strings";
import { CATEGORIES } from "@/features/issues/vocabulary";
import { useIsAdmin } from "@/features/workspace/queries";
import { Dialog } from "@/ui/dialog";
import { Field, Form } from "@/ui/form";
import { Menu, MenuItem } from "@/ui/menu";
import { RowGroup, Section } from "@/ui/page";
import { Select } from "@/ui/picker";
import { Badge, Loaded } from "@/ui/states";
import { t as ui } from "@/ui/strings";

import { nthColour } from "./colours";
import { AddButton, DefinitionFields, DefinitionRow, MoveItems } from "./definition";
import { statusesQuery, useStatusName, useStatuses } from "./queries";
import { t } from "./strings";

async function update({ key }: Status, body: UpdateStatus) {
  await write(api.PATCH("/api/issue-statuses/{key}", { params: { path: { key } }, body }));
  await reread(statusesQuery);
}

export function StatusesSettings() {
  // Events do not keep the counts of issues true.
  const query = useQuery({ ...statusesQuery, refetchOnMount: "always" });
  const isAdmin = useIsAdmin();
  const nameOf = useStatusName();
  const add = isAdmin && <AddButton label={t.newStatus} form={(close) => <StatusForm onClose={close} />} />;
  return (
    <Section title={t.statuses} hint={isAdmin ? t.statusesHint : t.adminsOnly} action={add}>
      <Loaded query={query}>
        {(statuses) => (
          <RowGroup>
            {statuses.map((status) => {
              const { key, built_in: builtIn, category } = status;
              return (
                <DefinitionRow
                  key={key}
                  icon={<StatusIcon status={key} />}
                  name={nameOf(key)}
                  description={builtIn ? t.behaviours[category] : status.description}
                  detail={!builtIn && <Badge>{t.behavesAs(issues.statuses[category])}</Badge>}
                  uses={status.issue_count}
                  menu={isAdmin && !builtIn && <StatusMenu status={status} />}
                />
              );
            })}
          </RowGroup>
        )}
      </Loaded>
    </Section>
  );
}

function StatusMenu({ status }: { status: Status }) {
  const siblings = useStatuses().filter(
    ({ category, built_in }) => category === status.category && !built_in,
  );
  const index = siblings.findIndex(({ key }) => key === status.key);
  return (
    <Menu label={t.actionsFor(status.name)}>
      <MenuItem
        icon={Pencil}
        onSelect={() => openOverlay((close) => <StatusForm status={status} onClose={close} />)}
      >
        {ui.edit}
      </MenuItem>
      <MoveItems items={siblings} index={index} place={(item, position) => update(item, { position })} />
      <MenuItem
        danger
        icon={Trash2}
        onSelect={() => openOverlay((close) => <DeleteStatus status={status} onClose={close} />)}
      >
        {ui.delete}
      </MenuItem>
    </Menu>
  );
}

function StatusForm({ status, onClose }: { status?: Status; onClose: () => void }) {
  const once = useIdempotency();
  const nextColour = nthColour(useStatuses().length);
  const [values, setValues] = useState({
    name: status?.name ?? "",
    description: status?.description,
    color: status?.color ?? nextColour,
  });
  const [category, setCategory] = useState<StatusCategory>(status?.category ?? "in_progress");
  const options = CATEGORIES.map((value) => ({
    value,
    label: issues.statuses[value],
    icon: <CategoryIcon category={value} />,
    note: t.behaviours[value],
  }));

  async function create() {
    await once({ ...values, category }, (request) => write(api.POST("/api/issue-statuses", request)));
    await reread(statusesQuery);
  }

  return (
    <Dialog title={status ? t.editStatus : t.newStatus} onClose={onClose}>
      <Form action={ui.save} submit={() => (status ? update(status, values) : create()).then(onClose)}>
        <DefinitionFields values={values} onChange={(changes) => setValues({ ...values, ...changes })} />
        <Field label={t.category} hint={`${t.behaviours[category]} ${t.fixed}`}>
          <Select
            label={t.category}
            disabled={Boolean(status)}
            options={options}
            value={category}
            onPick={setCategory}
          />
        </Field>
      </Form>
    </Dialog>
  );
}

function DeleteStatus({ status: { key, name, category }, onClose }: { status: Status; onClose: () => void }) {
  const [target, setTarget] = useState<string>(category);
  const alike = useStatuses().filter((other) => other.category === category && other.key !== key);
  const options = useChoices().status.filter(({ value }) => alike.some((other) => other.key === value));
  async function remove() {
    await write(
      api.DELETE("/api/issue-statuses/{key}", { params: { path: { key }, query: { move_to: target } } }),
    );
    await reread(statusesQuery);
    onClose();
  }
  return (
    <Dialog title={t.deleteQuestion(name)} onClose={onClose}>
      <Form action={ui.delete} submit={remove}>
        <Field label={t.moveIssuesTo}>
          <Select label={t.moveIssuesTo} options={options} value={target} onPick={setTarget} />
        </Field>
      </Form>
    </Dialog>
  );
}
