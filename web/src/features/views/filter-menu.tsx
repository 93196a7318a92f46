import { useState } from "react";

import { t as board } from "@/features/board/strings";
import { type Filter, NONE } from "@/features/issues/filter";
import { IssueMenu } from "@/features/issues/issue-menu";
import { t as issues } from "@/features/issues/strings";
import { Form, Field, Input } from "@/ui/form";
import { OptionList, Panel } from "@/ui/picker";
import { ValueForm } from "@/ui/value-form";

import { type Criterion, useCriteria } from "./criteria";
import { t } from "./strings";
import type { ViewProps } from "./toolbar";

export interface ViewPanelProps extends ViewProps {
  scope?: Filter;
  anchor: HTMLElement;
  onClose: () => void;
}

export function FilterPanel({ scope = {}, anchor, onClose, ...state }: ViewPanelProps) {
  const criteria = useCriteria().filter(({ key, hidden }) => !hidden && !(key in scope));
  const [chosen, setChosen] = useState<string>();
  const criterion = criteria.find(({ key }) => key === chosen);
  const options = criteria.map(({ key, name, icon: Icon }) => ({
    value: key,
    label: name,
    icon: <Icon className="text-muted" />,
  }));
  return (
    <Panel label={board.filter} anchor={anchor} onClose={onClose}>
      {criterion ? (
        <CriterionMenu {...state} criterion={criterion} onDone={onClose} />
      ) : (
        <OptionList label={t.filterBy} options={options} onPick={setChosen} />
      )}
    </Panel>
  );
}

/** They are counted from the day on which they are looked at, so a saved view stays true. */
const PERIODS = {
  "days ahead": ["..today-1", "today..today", "today..today+7", "today..today+30"],
  "days past": ["today..today", "today-7..", "today-30..", "..today-30"],
} as const;

export function CriterionMenu({
  criterion,
  view,
  onChange,
  onDone,
}: ViewProps & { criterion: Criterion; onDone: () => void }) {
  const { name: label, kind, options = [] } = criterion;
  const value = criterion.read(view);
  const [custom, setCustom] = useState(false);
  const set = (next?: string) => onChange({ ...view, ...criterion.write(view, next || undefined) });
  function finish(next?: string) {
    onDone();
    set(next);
  }

  switch (kind) {
    case "options": {
      const held = value?.split(",") ?? [];
      const toggle = (picked: string) =>
        set((held.includes(picked) ? held.filter((other) => other !== picked) : [...held, picked]).join());
      return <OptionList {...{ label, options }} value={held} onPick={toggle} />;
    }
    case "option":
      return <OptionList {...{ label, options, value }} onPick={finish} />;
    case "issue":
      return <IssueMenu {...{ label, value }} none={issues.noParent} onPick={finish} />;
    case "words":
      return <ValueForm {...{ label, value }} action={t.apply} onSave={finish} />;
    case "numbers":
      return <RangeForm type="number" value={value} onSave={finish} />;
    default: {
      if (custom) return <RangeForm type="date" value={value} onSave={finish} />;
      const periods = [
        ...PERIODS[kind].map((period) => ({ value: period as string, label: t.periods[period] })),
        ...(kind === "days ahead" ? [{ value: NONE, label: issues.notSet }] : []),
        { value: "", label: t.between },
      ];
      return (
        <OptionList
          {...{ label, value }}
          options={periods}
          onPick={(period) => (period ? finish(period) : setCustom(true))}
        />
      );
    }
  }
}

interface RangeFormProps {
  type: "date" | "number";
  value?: string;
  onSave: (range?: string) => void;
}

function RangeForm({ type, value = "", onSave }: RangeFormProps) {
  const ends = /today|none/.test(value) ? [] : value.split("..");
  const [from, setFrom] = useState(ends[0] ?? "");
  const [to, setTo] = useState(ends.at(-1) ?? "");
  return (
    <div className="p-3">
      <Form action={t.apply} submit={async () => onSave(from || to ? `${from}..${to}` : undefined)}>
        <Field label={t.from}>
          <Input autoFocus type={type} step="any" value={from} onValue={setFrom} />
        </Field>
        <Field label={t.to}>
          <Input type={type} step="any" min={from} value={to} onValue={setTo} />
        </Field>
      </Form>
    </div>
  );
}
