import { useNavigate } from "@tanstack/react-router";
import clsx from "clsx";
import { CircleUserRound, FolderGit2, type LucideIcon } from "lucide-react";

import { useAssigneeOptions } from "@/features/issues/assignee-menu";
import { useProjectOptions } from "@/features/issues/fields";
import { t as issues } from "@/features/issues/strings";
import { useActiveRuns } from "@/features/runs/queries";
import { Button } from "@/ui/button";
import { type Option, Picker } from "@/ui/picker";

import type { BoardSearch } from "./search";
import { t } from "./strings";

export function Filters({ search }: { search: BoardSearch }) {
  const navigate = useNavigate();
  const set = (changes: BoardSearch) => void navigate({ to: "/issues", search: { ...search, ...changes } });
  const working = new Set(useActiveRuns().flatMap((run) => (run.status === "queued" ? [] : run.agent_id)))
    .size;
  const assignees = useAssigneeOptions().map(({ value, label, icon, group }) => ({
    value,
    label,
    icon,
    group,
  }));
  return (
    <div className="flex shrink-0 gap-1.5 overflow-x-auto px-3 py-2.5">
      <Button
        variant="pill"
        aria-pressed={search.working ?? false}
        onClick={() => set({ working: search.working ? undefined : true })}
      >
        <span
          className={clsx(
            "size-2 rounded-full",
            working > 0 ? "animate-pulse bg-progress" : "bg-line-strong",
          )}
        />
        {t.working(working)}
      </Button>
      <Filter
        label={issues.fields.project}
        icon={FolderGit2}
        any={t.allProjects}
        options={useProjectOptions()}
        value={search.project}
        onPick={(project) => set({ project })}
      />
      <Filter
        label={issues.fields.assignee}
        icon={CircleUserRound}
        any={t.anyone}
        options={assignees}
        value={search.assignee}
        onPick={(assignee) => set({ assignee })}
      />
    </div>
  );
}

interface FilterProps {
  label: string;
  icon: LucideIcon;
  any: string;
  options: Option[];
  value?: string;
  onPick: (value?: string) => void;
}

function Filter({ label, icon: Icon, any, options, value = "", onPick }: FilterProps) {
  return (
    <Picker
      label={label}
      options={[{ value: "", label: any, icon: <Icon className="text-muted" /> }, ...options]}
      value={value}
      onPick={(picked) => onPick(picked || undefined)}
      trigger={
        <Button variant="pill" className={clsx(value && "border-accent bg-accent/10")}>
          <Icon className="size-3.5" />
          {options.find((option) => option.value === value)?.label ?? any}
        </Button>
      }
    />
  );
}
