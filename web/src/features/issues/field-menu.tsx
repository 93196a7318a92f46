import { useState } from "react";

import type { Agent, Issue, UpdateIssue } from "@/api/schema";
import { useAgents } from "@/features/agents/queries";
import { LabelMenu } from "@/features/fields/label-menu";
import { PropertyEditor } from "@/features/fields/property-editor";
import { DateMenu } from "@/ui/date-menu";
import { Dialog } from "@/ui/dialog";
import { OptionList, Panel } from "@/ui/picker";

import { AssigneeMenu, HandOff } from "./assignee-menu";
import { noneFirst, useChoices } from "./choices";
import { editIssues, withChanges } from "./edits";
import { type Field, type FieldValues, useField } from "./fields";
import { NONE } from "./filter";
import { IssueMenu } from "./issue-menu";
import { t } from "./strings";
import { GROUPINGS } from "./vocabulary";

interface FieldMenuProps {
  field: Field;
  /** Of each issue that is being changed. The menu marks what they all have. */
  values: (FieldValues & { id?: string })[];
  onChange: (changes: UpdateIssue) => void;
  /** Called before the last change. A field that holds several values stays open. */
  onDone: () => void;
}

export function FieldMenu({ field, values, onChange, onDone }: FieldMenuProps) {
  const choices = useChoices();
  const info = useField(field);
  if (!info) return null;
  const { action: label, name, property } = info;

  function shared<T>(read: (values: FieldValues) => T): T | undefined {
    const distinct = new Set(values.map((one) => JSON.stringify(read(one))));
    return distinct.size === 1 ? read(values[0]!) : undefined;
  }
  function finish(changes: UpdateIssue) {
    onDone();
    onChange(changes);
  }

  switch (field) {
    case "assignee":
      return <AssigneeMenu value={shared((one) => one.assignee_id ?? NONE)} onPick={finish} />;
    case "status":
    case "priority":
    case "project":
      return (
        <OptionList
          label={label}
          options={noneFirst(choices[field])}
          value={shared((one) => one[GROUPINGS[field]] ?? NONE)}
          onPick={(picked) => finish(choices[field].find(({ value }) => value === picked)!.change)}
        />
      );
    case "labels": {
      const onAll = values[0]!.labels.filter(({ id }) =>
        values.every((one) => one.labels.some((label) => label.id === id)),
      );
      return <LabelMenu held={onAll} onChange={onChange} />;
    }
    case "start_date":
    case "due_date":
      return (
        <DateMenu
          label={name}
          value={shared((one) => one[field])}
          onPick={(day) => finish({ [field]: day })}
        />
      );
    case "parent":
      return (
        <IssueMenu
          label={label}
          none={t.noParent}
          value={shared((one) => one.parent_issue_id ?? NONE)}
          except={values.map(({ id }) => id)}
          onPick={(id) => finish({ parent_issue_id: id === NONE ? null : id })}
        />
      );
    default:
      return (
        <PropertyEditor
          property={property!}
          value={shared((one) => one.properties[property!.id])}
          onChange={(value) => onChange({ properties: { [property!.id]: value } })}
          onDone={onDone}
        />
      );
  }
}

interface EditProps {
  issues: Issue[];
  field: Field;
  onDone: () => void;
}

/** Changes issues that exist. Choosing an agent leads to the hand-off. */
export function EditField({ issues, field, onDone }: EditProps) {
  const agents = useAgents();
  const [agent, setAgent] = useState<Agent>();
  // The issues may be as they were when the menu opened.
  const [made, setMade] = useState<UpdateIssue[]>([]);

  async function change(changes: UpdateIssue) {
    const picked = agents.find(({ id }) => id === changes.assignee_id);
    if (picked && issues.some((issue) => issue.assignee_id !== picked.id)) return setAgent(picked);
    if (field === "assignee") onDone();
    setMade((sofar) => [...sofar, changes]);
    if (!(await editIssues(issues, changes))) setMade((sofar) => sofar.filter((other) => other !== changes));
  }

  if (agent) {
    return (
      <HandOff
        issues={issues}
        agent={agent}
        onAssign={(handOff) => {
          onDone();
          return editIssues(issues, { assignee_type: "agent", assignee_id: agent.id, ...handOff });
        }}
      />
    );
  }
  return (
    <FieldMenu
      field={field}
      values={issues.map((issue) => made.reduce(withChanges, issue))}
      onChange={(changes) => void change(changes)}
      onDone={field === "assignee" ? () => {} : onDone}
    />
  );
}

/** Beside the button that asked for it, or as a dialog if a key did. */
export function EditOverlay({ anchor, ...edit }: EditProps & { anchor?: HTMLElement }) {
  const label = useField(edit.field)?.action ?? "";
  const [first, ...more] = edit.issues;
  if (anchor) {
    return (
      <Panel label={label} anchor={anchor} onClose={edit.onDone}>
        <EditField {...edit} />
      </Panel>
    );
  }
  return (
    <Dialog bare title={label} onClose={edit.onDone}>
      <p className="truncate px-3 pt-3 text-xs text-muted">
        {more.length > 0 ? t.count(edit.issues.length) : `${first!.identifier} · ${first!.title}`}
      </p>
      <EditField {...edit} />
    </Dialog>
  );
}
