import { useState } from "react";

import type { Agent, Issue, Run, UpdateIssue } from "@/api/schema";
import { LabelMenu } from "@/features/fields/label-menu";
import { PropertyEditor } from "@/features/fields/property-editor";
import { DateMenu } from "@/ui/date-menu";
import { Dialog } from "@/ui/dialog";
import { OptionList, Panel } from "@/ui/picker";

import { AssigneeMenu, HandOff, useAgentOf } from "./assignee-menu";
import { noneFirst, useChoices } from "./choices";
import { editIssues, withChanges } from "./edits";
import { type Field, type FieldValues, useField } from "./fields";
import { NONE } from "./filter";
import { IssueMenu } from "./issue-menu";
import { displacedRuns } from "./reassigning";
import { StopQuestion } from "./stop-question";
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

/** Changes issues that exist. */
function EditField({ issues, field, onDone }: EditProps) {
  // The issues may be as they were when the menu opened.
  const [made, setMade] = useState<UpdateIssue[]>([]);
  async function change(changes: UpdateIssue) {
    setMade((sofar) => [...sofar, changes]);
    if (!(await editIssues(issues, changes))) setMade((sofar) => sofar.filter((other) => other !== changes));
  }
  if (field === "assignee") return <Reassign issues={issues} onDone={onDone} />;
  return (
    <FieldMenu
      field={field}
      values={issues.map((issue) => made.reduce(withChanges, issue))}
      onChange={(changes) => void change(changes)}
      onDone={onDone}
    />
  );
}

/** To whom, then what becomes of a run that has started, and then an agent's hand-off. */
function Reassign({ issues, onDone }: Omit<EditProps, "field">) {
  const agentOf = useAgentOf();
  const [step, setStep] = useState<{ changes: UpdateIssue; runs?: Run[]; agent?: Agent }>();
  function finish(changes: UpdateIssue) {
    onDone();
    return editIssues(issues, changes);
  }
  function advance(changes: UpdateIssue) {
    const runs = "stop_running" in changes ? [] : displacedRuns(issues, changes);
    const agent = agentOf(changes.assignee_id);
    if (runs.length > 0) setStep({ changes, runs });
    else if (agent && issues.some((issue) => issue.assignee_id !== changes.assignee_id))
      setStep({ changes, agent });
    else void finish(changes);
  }

  if (!step) return <FieldMenu field="assignee" values={issues} onChange={advance} onDone={() => {}} />;
  const { changes, runs, agent } = step;
  if (runs)
    return <StopQuestion runs={runs} onAnswer={(stop_running) => advance({ ...changes, stop_running })} />;
  return (
    <HandOff
      issues={issues}
      assignee={{ type: changes.assignee_type!, id: changes.assignee_id }}
      agent={agent!}
      onAssign={(handOff) => finish({ ...changes, ...handOff })}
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
