import { useMutation, useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import {
  Bot,
  CalendarDays,
  CircleUserRound,
  Download,
  FolderGit2,
  type LucideIcon,
  Sheet,
} from "lucide-react";
import { useState } from "react";

import { api, body } from "@/api/client";
import { currentWorkspace } from "@/api/session";
import { agentsQuery, byName } from "@/features/agents/queries";
import { useProjects } from "@/features/projects/queries";
import { ActorAvatar } from "@/features/workspace/actor";
import { useMembers } from "@/features/workspace/queries";
import { dayFromToday } from "@/lib/days";
import { formatDate } from "@/lib/format";
import { saveFile } from "@/lib/save-file";
import { Button } from "@/ui/button";
import { Field, Form, Input } from "@/ui/form";
import { Menu, MenuItem } from "@/ui/menu";
import { type Option, Picker, Popover } from "@/ui/picker";
import { toastError } from "@/ui/states";

import { DEFAULT_DAYS, selection } from "./queries";
import { DIMENSIONS, type Dimension, type UsageSearch } from "./search";
import { t } from "./strings";

const SPANS = [7, DEFAULT_DAYS, 90, 365];
const ANY_TIME = { days: undefined, from: undefined, to: undefined };

export function Filters({ search }: { search: UsageSearch }) {
  const navigate = useNavigate({ from: "/usage/{-$tab}" });
  const set = (changes: UsageSearch) => void navigate({ search: { ...search, ...changes } });
  const agents = (useQuery(agentsQuery).data ?? []).toSorted(byName);
  const { from, to } = selection(search);
  const period = (
    <Button variant="pill">
      <CalendarDays className="size-3.5 text-muted" />
      {search.from || search.to
        ? `${formatDate(from)} – ${formatDate(to)}`
        : t.lastDays(search.days ?? DEFAULT_DAYS)}
    </Button>
  );
  return (
    <div className="flex flex-wrap gap-1.5">
      <Popover label={t.period} trigger={period}>
        {(close) => (
          <Period
            {...{ from, to }}
            onPick={(picked) => {
              close();
              set({ ...ANY_TIME, ...picked });
            }}
          />
        )}
      </Popover>
      <Filter
        icon={Bot}
        all={t.allAgents}
        options={agents.map(({ id, name }) => ({
          value: id,
          label: name,
          icon: <ActorAvatar type="agent" id={id} />,
        }))}
        value={search.agent_id}
        onPick={(agent_id) => set({ agent_id })}
      />
      <Filter
        icon={FolderGit2}
        all={t.allProjects}
        options={useProjects().map(({ id, title }) => ({ value: id, label: title }))}
        value={search.project_id}
        onPick={(project_id) => set({ project_id })}
      />
      <Filter
        icon={CircleUserRound}
        all={t.everyone}
        options={useMembers().map(({ user_id: id, name }) => ({
          value: id,
          label: name,
          icon: <ActorAvatar type="member" id={id} />,
        }))}
        value={search.user_id}
        onPick={(user_id) => set({ user_id })}
      />
    </div>
  );
}

interface FilterProps {
  icon: LucideIcon;
  all: string;
  options: Option[];
  value?: string;
  onPick: (value?: string) => void;
}

function Filter({ icon: Icon, all, options, value = "", onPick }: FilterProps) {
  const trigger = (
    <Button variant="pill" className={value && "border-accent bg-accent/10"}>
      <Icon className="size-3.5 text-muted" />
      <span className="max-w-40 truncate">
        {value ? (options.find((option) => option.value === value)?.label ?? t.removed) : all}
      </span>
    </Button>
  );
  return (
    <Picker
      label={t.filter}
      options={[{ value: "", label: all }, ...options]}
      onPick={(picked) => onPick(picked || undefined)}
      {...{ value, trigger }}
    />
  );
}

function Period({ onPick, ...shown }: { from: string; to: string; onPick: (period: UsageSearch) => void }) {
  const [{ from, to }, setDays] = useState(shown);
  const choices: [string, UsageSearch][] = [
    ...SPANS.map((days): [string, UsageSearch] => [
      t.lastDays(days),
      { days: days === DEFAULT_DAYS ? undefined : days },
    ]),
    [t.thisMonth, { from: `${dayFromToday(0).slice(0, 8)}01` }],
  ];
  return (
    <>
      <div className="border-b p-1">
        {choices.map(([label, period]) => (
          <button
            key={label}
            type="button"
            className="menu-item w-full hover:bg-pressed focus-visible:bg-pressed"
            onClick={() => onPick(period)}
          >
            {label}
          </button>
        ))}
      </div>
      <div className="p-3">
        <Form action={t.show} submit={async () => onPick({ from, to })}>
          <Field label={t.from}>
            <Input required type="date" max={to} value={from} onValue={(day) => setDays({ from: day, to })} />
          </Field>
          <Field label={t.to}>
            <Input required type="date" min={from} value={to} onValue={(day) => setDays({ from, to: day })} />
          </Field>
        </Form>
      </div>
    </>
  );
}

export function ExportMenu({ search }: { search: UsageSearch }) {
  const save = useMutation({
    async mutationFn(by: Dimension | "run") {
      const query = { ...selection(search), by };
      const csv = await body(api.GET("/api/usage/export", { params: { query }, parseAs: "blob" }));
      saveFile(csv, `${currentWorkspace().slug}-usage-by-${by}-${query.from}-${query.to}.csv`);
    },
    onError: toastError,
  });
  const trigger = (
    <Button disabled={save.isPending}>
      <Download className="size-3.5" />
      {t.exportCsv}
    </Button>
  );
  return (
    <Menu trigger={trigger}>
      {(["run", ...DIMENSIONS] as const).map((by) => (
        <MenuItem key={by} icon={Sheet} onSelect={() => save.mutate(by)}>
          {t.rowForEach(t.dimensions[by])}
        </MenuItem>
      ))}
    </Menu>
  );
}
