import { X } from "lucide-react";

import { IssueName } from "@/features/issues/fields";
import { NONE, dayOf } from "@/features/issues/filter";
import { t as issues } from "@/features/issues/strings";
import { formatDate } from "@/lib/format";
import { Popover } from "@/ui/picker";

import { type Criterion, useCriteria } from "./criteria";
import { CriterionMenu } from "./filter-menu";
import { t } from "./strings";
import type { ViewProps } from "./toolbar";

const MOST_NAMED = 2;

export function FilterChips({ view, onChange }: ViewProps) {
  return useCriteria().map((criterion) => {
    const { key, name, icon: Icon } = criterion;
    const value = criterion.read(view);
    if (!value) return null;
    const trigger = (
      <button
        type="button"
        className="flex min-w-0 items-center gap-1.5 rounded-l-full pr-1 pl-2.5 hover:bg-hover"
      >
        <Icon className="size-3.5 text-muted" />
        <span className="shrink-0 text-muted">{name}</span>{" "}
        <span className="truncate font-medium">
          <Summary criterion={criterion} value={value} />
        </span>
      </button>
    );
    return (
      <div key={key} className="flex h-7 max-w-80 rounded-full border bg-raised text-xs">
        <Popover label={name} trigger={trigger}>
          {(close) => <CriterionMenu {...{ criterion, view, onChange }} onDone={close} />}
        </Popover>
        <button
          type="button"
          aria-label={t.removeFilter(name)}
          onClick={() => onChange({ ...view, ...criterion.write(view, undefined) })}
          className="grid w-6.5 shrink-0 place-items-center rounded-r-full pr-0.5 text-muted hover:bg-hover hover:text-ink"
        >
          <X className="size-3.5" />
        </button>
      </div>
    );
  });
}

function Summary({ criterion: { kind, options }, value }: { criterion: Criterion; value: string }) {
  if (options) {
    const names = value
      .split(",")
      .map((one) => options.find((option) => option.value === one)?.label ?? t.gone);
    const more = names.length - MOST_NAMED;
    return names.slice(0, MOST_NAMED).join(", ") + (more > 0 ? ` +${more}` : "");
  }
  if (kind === "words") return `“${value}”`;
  if (kind === "issue") return value === NONE ? issues.noParent : <IssueName id={value} />;
  if (value === NONE) return issues.notSet;
  const periods: Record<string, string> = t.periods;
  if (Object.hasOwn(periods, value)) return periods[value];
  const [from, to = from] = value
    .split("..")
    .map((end) => (end && kind !== "numbers" ? formatDate(dayOf(end)) : end));
  if (from === to) return from;
  return from && to ? `${from} – ${to}` : from ? `≥ ${from}` : `≤ ${to}`;
}
