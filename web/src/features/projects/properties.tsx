import { useQuery } from "@tanstack/react-query";
import { CalendarClock, CalendarDays } from "lucide-react";

import type { Priority, Project, ProjectStatus, StatusCategory } from "@/api/schema";
import { noneFirst, useChoices } from "@/features/issues/choices";
import { NONE } from "@/features/issues/filter";
import { CategoryIcon } from "@/features/issues/icons";
import { t as issues } from "@/features/issues/strings";
import { formatDate } from "@/lib/format";
import { Button } from "@/ui/button";
import { DateMenu } from "@/ui/date-menu";
import { type Option, Picker, Popover } from "@/ui/picker";

import { useProjectEdit } from "./edit";
import { projectProgressQuery } from "./queries";
import { t } from "./strings";

/** In the order of the list of projects, each with the icon that it borrows. */
export const PROJECT_STATUSES: Record<ProjectStatus, StatusCategory> = {
  in_progress: "in_progress",
  planned: "todo",
  paused: "backlog",
  completed: "done",
  cancelled: "cancelled",
};

const DATES = [
  { field: "start_date", icon: CalendarDays, phrase: "starts" },
  { field: "due_date", icon: CalendarClock, phrase: "due" },
] as const;

export function ProjectProperties({ project: stored }: { project: Project }) {
  const [project, edit] = useProjectEdit(stored);
  const choices = useChoices();
  const statuses = (Object.keys(PROJECT_STATUSES) as ProjectStatus[]).map((value) => ({
    value,
    label: t.statuses[value],
    icon: <CategoryIcon category={PROJECT_STATUSES[value]} />,
  }));
  const leads = noneFirst(choices.assignee)
    .filter(({ retired, value }) => !retired || value === project.lead_id)
    .map((choice) => (choice.value === NONE ? { ...choice, label: t.noLead } : choice));

  function lead(id: string) {
    const { assignee_type: lead_type, assignee_id: lead_id } = leads.find(
      ({ value }) => value === id,
    )!.change;
    edit({ lead_type, lead_id });
  }

  return (
    <div className="flex flex-wrap gap-1.5">
      <Pill
        label={issues.fields.status}
        options={statuses}
        value={project.status}
        onPick={(status) => edit({ status })}
      />
      <Pill
        label={issues.fields.priority}
        options={choices.priority}
        value={project.priority}
        onPick={(priority) => edit({ priority: priority as Priority })}
      />
      <Pill label={t.lead} options={leads} value={project.lead_id ?? NONE} onPick={lead} />
      {DATES.map(({ field, icon: Icon, phrase }) => {
        const [day, label] = [project[field], issues.fields[field]];
        const trigger = (
          <Button variant="pill">
            <Icon className="text-muted" />
            {day ? issues[phrase](formatDate(day)) : label}
          </Button>
        );
        return (
          <Popover key={field} label={label} trigger={trigger}>
            {(close) => (
              <DateMenu
                label={label}
                value={day}
                onPick={(picked) => {
                  close();
                  edit({ [field]: picked });
                }}
              />
            )}
          </Popover>
        );
      })}
    </div>
  );
}

function Pill<V extends string>(picker: {
  label: string;
  options: Option<V>[];
  value: V;
  onPick: (value: V) => void;
}) {
  const chosen = picker.options.find(({ value }) => value === picker.value);
  const trigger = (
    <Button variant="pill" className="pl-1.5!">
      <span className="sr-only">{picker.label}: </span>
      {chosen?.icon}
      {chosen?.label ?? picker.label}
    </Button>
  );
  return <Picker {...picker} trigger={trigger} />;
}

export function ProjectProgress({ id, className }: { id: string; className: string }) {
  const { done = 0, all = 0 } = useQuery(projectProgressQuery).data?.[id] ?? {};
  return (
    <>
      <span className={`h-1.5 overflow-hidden rounded-full bg-pressed ${className}`}>
        <span className="block h-full bg-accent" style={{ width: `${all && (100 * done) / all}%` }} />
      </span>
      <span className="shrink-0 text-right text-xs text-muted tabular-nums md:min-w-24">
        {t.progress(done, all)}
      </span>
    </>
  );
}
