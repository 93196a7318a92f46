import { CircleDot, CircleUserRound, FolderGit2, SignalHigh } from "lucide-react";
import { useState } from "react";

import type { Agent, Issue, UpdateIssue } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import type { Command } from "@/features/commands/registry";
import { useProjects } from "@/features/projects/queries";
import { ActorAvatar, ActorName } from "@/features/workspace/actor";
import { Dialog } from "@/ui/dialog";
import { type Option, OptionList } from "@/ui/picker";

import { AssigneeMenu, HandOff } from "./assignee-menu";
import { editIssue } from "./edits";
import { PriorityIcon, StatusIcon } from "./icons";
import { t } from "./strings";
import { PRIORITIES, STATUSES } from "./vocabulary";

/** The properties that are chosen from a menu: on the issue page, in the new-issue dialog and by shortcut. */
export const FIELDS = [
  { field: "status", keys: "s", icon: CircleDot },
  { field: "priority", keys: "p", icon: SignalHigh },
  { field: "assignee", keys: "a", icon: CircleUserRound },
  { field: "project", keys: "Shift+p", icon: FolderGit2 },
] as const;

export type Field = (typeof FIELDS)[number]["field"];
export type FieldValues = Pick<
  Issue,
  "status_category" | "priority" | "assignee_type" | "assignee_id" | "project_id"
>;

export function useProjectOptions(): Option[] {
  return useProjects().map(({ id, title }) => ({
    value: id,
    label: title,
    icon: <FolderGit2 className="text-muted" />,
  }));
}

export function FieldValue({ field, values }: { field: Field; values: FieldValues }) {
  const { status_category: status, priority, assignee_type: type, assignee_id: id, project_id } = values;
  const project = useProjects().find((candidate) => candidate.id === project_id);
  const [icon, label] = {
    status: [<StatusIcon key="" status={status} />, t.statuses[status]],
    priority: [<PriorityIcon key="" priority={priority} />, t.priorities[priority]],
    assignee: type
      ? [<ActorAvatar key="" type={type} id={id} />, <ActorName key="" type={type} id={id} />]
      : [<CircleUserRound key="" className="text-muted" />, t.unassigned],
    project: [<FolderGit2 key="" className="text-muted" />, project?.title ?? t.noProject],
  }[field];
  return (
    <>
      <span className="sr-only">{t.fields[field]}: </span>
      <span className="grid w-5 shrink-0 place-items-center">{icon}</span>
      <span className="truncate">{label}</span>
    </>
  );
}

interface FieldMenuProps {
  field: Field;
  values: FieldValues;
  onPick: (changes: UpdateIssue, agent?: Agent) => void;
}

export function FieldMenu({ field, values, onPick }: FieldMenuProps) {
  const projects = useProjectOptions();
  const label = t.change[field];
  switch (field) {
    case "assignee":
      return <AssigneeMenu value={values.assignee_id} onPick={onPick} />;
    case "status": {
      const options = STATUSES.map((value) => ({
        value,
        label: t.statuses[value],
        icon: <StatusIcon status={value} />,
      }));
      return (
        <OptionList
          {...{ label, options }}
          value={values.status_category}
          onPick={(status) => onPick({ status })}
        />
      );
    }
    case "priority": {
      const options = PRIORITIES.map((value) => ({
        value,
        label: t.priorities[value],
        icon: <PriorityIcon priority={value} />,
      }));
      return (
        <OptionList
          {...{ label, options }}
          value={values.priority}
          onPick={(priority) => onPick({ priority })}
        />
      );
    }
    case "project": {
      const options = [{ value: "", label: t.noProject, icon: <span className="size-4" /> }, ...projects];
      return (
        <OptionList
          {...{ label, options }}
          value={values.project_id ?? ""}
          onPick={(id) => onPick({ project_id: id || null })}
        />
      );
    }
  }
}

/** Changes an issue that exists. Choosing an agent leads to the hand-off. */
export function EditField({ issue, field, onDone }: { issue: Issue; field: Field; onDone: () => void }) {
  const [agent, setAgent] = useState<Agent>();
  function save(changes: UpdateIssue, note?: string) {
    onDone();
    return editIssue(issue, changes, note);
  }
  function pick(changes: UpdateIssue, picked?: Agent) {
    if (picked && picked.id !== issue.assignee_id) setAgent(picked);
    else void save(changes);
  }
  if (!agent) return <FieldMenu field={field} values={issue} onPick={pick} />;
  return (
    <HandOff
      issueId={issue.id}
      agent={agent}
      status={issue.status_category}
      onAssign={(suppress_run, note) =>
        save({ assignee_type: "agent", assignee_id: agent.id, suppress_run }, note)
      }
    />
  );
}

/** The shortcuts for whichever issue is in hand. */
export function fieldCommands(inHand: () => Issue | undefined): Command[] {
  return FIELDS.map(({ field, keys, icon }) => ({
    group: t.issue,
    label: `${t.change[field]}…`,
    keys,
    icon,
    run() {
      const issue = inHand();
      if (!issue) return;
      openOverlay((close) => (
        <Dialog bare title={t.change[field]} onClose={close}>
          <p className="truncate px-3 pt-3 text-xs text-muted">
            {issue.identifier} · {issue.title}
          </p>
          <EditField issue={issue} field={field} onDone={close} />
        </Dialog>
      ));
    },
  }));
}
