import { useQuery } from "@tanstack/react-query";
import { CircleUserRound, FolderGit2 } from "lucide-react";

import type { UpdateIssue } from "@/api/schema";
import { AgentAvatar } from "@/features/agents/agent-avatar";
import { agentsQuery, byName } from "@/features/agents/queries";
import { useStatusName, useStatuses } from "@/features/fields/queries";
import { useProjects } from "@/features/projects/queries";
import { squadsQuery } from "@/features/squads/queries";
import { useMembers } from "@/features/workspace/queries";
import { Avatar } from "@/ui/avatar";
import type { Option } from "@/ui/picker";

import { NONE } from "./filter";
import { PriorityIcon, StatusIcon } from "./icons";
import { t } from "./strings";
import { type Grouping, PRIORITIES } from "./vocabulary";

/** One value of a field: an option in a menu or a filter, or a group of issues. */
export interface Choice extends Option {
  /** What gives an issue this value. */
  change: UpdateIssue;
  /** An archived agent or squad, which may still have issues. */
  retired?: boolean;
}

export function useChoices(): Record<Grouping, Choice[]> {
  const statusName = useStatusName();
  const agents = (useQuery(agentsQuery).data ?? [])
    .toSorted(byName)
    .map(({ id, name, archived_at }): Choice => ({
      value: id,
      label: name,
      icon: <AgentAvatar id={id} />,
      group: t.agents,
      change: { assignee_type: "agent", assignee_id: id },
      retired: Boolean(archived_at),
    }));
  const squads = (useQuery(squadsQuery).data ?? []).map(({ id, name, archived_at }): Choice => ({
    value: id,
    label: name,
    icon: <Avatar name={name} kind="squad" />,
    group: t.squads,
    change: { assignee_type: "squad", assignee_id: id },
    retired: Boolean(archived_at),
  }));
  const people = useMembers().map(({ user_id, name }): Choice => ({
    value: user_id,
    label: name,
    icon: <Avatar name={name} kind="person" />,
    group: t.people,
    change: { assignee_type: "member", assignee_id: user_id },
  }));
  const nobody = {
    value: NONE,
    label: t.unassigned,
    icon: <CircleUserRound className="size-5 text-muted" />,
    change: { assignee_type: null, assignee_id: null },
  };
  const folder = <FolderGit2 className="text-muted" />;
  return {
    status: useStatuses().map(({ key }) => ({
      value: key,
      label: statusName(key),
      icon: <StatusIcon status={key} />,
      change: { status: key },
    })),
    priority: PRIORITIES.map((priority) => ({
      value: priority,
      label: t.priorities[priority],
      icon: <PriorityIcon priority={priority} />,
      change: { priority },
    })),
    assignee: [...agents, ...squads, ...people, nobody],
    project: [
      ...useProjects().map(({ id, title }) => ({
        value: id,
        label: title,
        icon: folder,
        change: { project_id: id },
      })),
      { value: NONE, label: t.noProject, icon: folder, change: { project_id: null } },
    ],
  };
}

/** For a form, where no project is the empty text. */
export function useProjectOptions(none = t.noProject): Option[] {
  return noneFirst(useChoices().project).map((choice) =>
    choice.value === NONE ? { ...choice, value: "", label: none } : choice,
  );
}

/** For menus, which lead with "none" where groups end with it. */
export function noneFirst<O extends Option>(options: O[]): O[] {
  return options.toSorted((a, b) => Number(b.value === NONE) - Number(a.value === NONE));
}
