import type { ActorType, Priority, StatusCategory } from "@/api/schema";
import { t as issues } from "@/features/issues/strings";
import { useProjects } from "@/features/projects/queries";
import { ActorAvatar, useActorNames } from "@/features/workspace/actor";
import { formatDate } from "@/lib/format";
import { Disclosure } from "@/ui/disclosure";
import { Ago } from "@/ui/time";

import { t } from "./strings";
import type { ActivityEntry } from "./timeline-items";

const statusName = (status = "") => issues.statuses[status as StatusCategory] ?? status;

/** Says what an entry did, as a phrase that follows its actor's name. */
function useDescribe() {
  const nameOf = useActorNames();
  const projects = useProjects();

  return function describe({ action, details }: ActivityEntry): string {
    const { from, to, to_type, to_id } = details as Record<string, string | undefined>;
    const dated = (field: string) => (to ? t.did.date(field, formatDate(to)) : t.did.noDate(field));
    switch (action) {
      case "created":
        return t.did.created;
      case "status_changed":
        return t.did.status(statusName(from), statusName(to));
      case "priority_changed":
        return t.did.priority(issues.priorities[to as Priority]);
      case "assignee_changed":
        return to_id ? t.did.assigned(nameOf({ type: to_type as ActorType, id: to_id })) : t.did.unassigned;
      case "title_changed":
        return t.did.title(to ?? "");
      case "description_updated":
        return t.did.description;
      case "start_date_changed":
        return dated(t.dates.start_date);
      case "due_date_changed":
        return dated(t.dates.due_date);
      case "project_changed": {
        const project = projects.find(({ id }) => id === to);
        return project ? t.did.project(project.title) : t.did.noProject;
      }
      case "branch_pushed":
        return t.did.pushed;
      default:
        return t.did.updated;
    }
  };
}

/** Consecutive changes: one line, the latest, that unfolds into all of them. */
export function Changes({ changes }: { changes: ActivityEntry[] }) {
  const describe = useDescribe();
  const nameOf = useActorNames();
  const line = (change: ActivityEntry) => {
    const actor = { type: change.actor_type, id: change.actor_id };
    return (
      <span key={change.id} className="flex min-h-6 min-w-0 items-center gap-2 text-xs text-muted">
        <ActorAvatar {...actor} />
        <span className="min-w-0 wrap-anywhere">
          <span className="font-medium text-soft">{nameOf(actor)}</span> {describe(change)}
        </span>
        <Ago instant={change.created_at} />
      </span>
    );
  };
  if (changes.length <= 2) return <div className="space-y-1 px-4.5">{changes.map(line)}</div>;
  return (
    <div className="space-y-1 px-4.5">
      <div className="pl-0.5 text-xs">
        <Disclosure summary={<span className="pl-1.5">{t.changes(changes.length - 1)}</span>}>
          {changes.slice(0, -1).map(line)}
        </Disclosure>
      </div>
      {line(changes.at(-1)!)}
    </div>
  );
}
