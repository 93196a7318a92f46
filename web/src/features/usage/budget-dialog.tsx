import { useState } from "react";

import { api } from "@/api/client";
import { write } from "@/api/live";
import type { Budget, BudgetPeriod, BudgetScope, Limits } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { useAgents } from "@/features/agents/queries";
import { ActorAvatar } from "@/features/workspace/actor";
import { TICKS_PER_CENT } from "@/lib/format";
import { Dialog } from "@/ui/dialog";
import { Field, FieldPair, Form, Input } from "@/ui/form";
import { Select } from "@/ui/picker";
import { t as ui } from "@/ui/strings";

import { readAmount } from "./amounts";
import { t } from "./budget-strings";

/** How many of the API's units make one that is typed. */
const UNITS: Record<keyof Limits, number> = {
  cost_usd_ticks: 100 * TICKS_PER_CENT,
  tokens: 1,
  seconds: 3600,
};
export const LIMITS = Object.keys(UNITS) as (keyof Limits)[];

/** A budget to edit, or what a new one starts as. */
export function openBudget(budget: Partial<Budget> = {}) {
  openOverlay((close) => <BudgetDialog budget={budget} onClose={close} />);
}

function BudgetDialog({ budget, onClose }: { budget: Partial<Budget>; onClose: () => void }) {
  const agents = useAgents().map(({ id, name }) => ({
    value: id,
    label: name,
    icon: <ActorAvatar type="agent" id={id} />,
  }));
  const [scope, setScope] = useState<BudgetScope>(budget.scope ?? "workspace");
  const [period, setPeriod] = useState<BudgetPeriod>(budget.period ?? "month");
  const [agent, setAgent] = useState(budget.agent_id ?? "");
  const [issue, setIssue] = useState(budget.issue_identifier ?? "");
  const [typed, setTyped] = useState<Partial<Record<keyof Limits, string>>>({});
  const periodic = scope === "agent" || scope === "workspace";

  function shown(limit: keyof Limits) {
    const stored = budget.limits?.[limit];
    return (
      typed[limit] ??
      (stored ? (stored / UNITS[limit]).toLocaleString("en", { maximumFractionDigits: 4 }) : "")
    );
  }
  function read(limit: keyof Limits) {
    const text = typed[limit]?.trim();
    if (!text) return text === undefined ? undefined : null;
    const amount = Math.round(readAmount(text) * UNITS[limit]);
    if (!(amount > 0 && Number.isSafeInteger(amount))) throw new Error(t.notAnAmount(t.fields[limit], text));
    return amount;
  }
  async function save() {
    const body = {
      scope,
      period: periodic ? period : undefined,
      agent_id: ((scope === "agent" || scope === "run") && agent) || undefined,
      issue_id: (scope === "issue" && issue.trim()) || undefined,
      ...Object.fromEntries(LIMITS.map((limit) => [limit, read(limit)])),
    };
    await write(api.PUT("/api/budgets", { body }));
    onClose();
  }

  const incomplete = LIMITS.every((limit) => !shown(limit).trim()) || (scope === "agent" && !agent);
  return (
    <Dialog title={budget.id ? t.edit : t.add} onClose={onClose}>
      <Form action={ui.save} disabled={incomplete} submit={save}>
        <fieldset disabled={Boolean(budget.id)} className="min-w-0">
          <FieldPair>
            <Field label={t.scope}>
              <Select
                label={t.scope}
                options={(["workspace", "agent", "issue", "run"] as const).map((value) => ({
                  value,
                  label: t.scopes[value],
                }))}
                value={scope}
                onPick={setScope}
              />
            </Field>
            {(scope === "agent" || scope === "run") && (
              <Field label={t.agent}>
                <Select
                  label={t.agent}
                  options={scope === "run" ? [{ value: "", label: t.anyAgent }, ...agents] : agents}
                  value={agent}
                  onPick={setAgent}
                />
              </Field>
            )}
            {scope === "issue" && (
              <Field label={t.issue}>
                <Input placeholder={t.eachIssue} value={issue} onValue={setIssue} />
              </Field>
            )}
            {periodic && (
              <Field label={t.period}>
                <Select
                  label={t.period}
                  options={(["day", "week", "month"] as const).map((value) => ({
                    value,
                    label: t.periods[value],
                  }))}
                  value={period}
                  onPick={setPeriod}
                />
              </Field>
            )}
          </FieldPair>
        </fieldset>
        <div className="grid gap-4 md:grid-cols-3">
          {LIMITS.map((limit) => (
            <Field key={limit} label={t.fields[limit]}>
              <Input
                placeholder={t.noLimit}
                value={shown(limit)}
                onValue={(text) => setTyped({ ...typed, [limit]: text })}
              />
            </Field>
          ))}
        </div>
        <p className="text-xs text-muted">{t.limitsHint}</p>
      </Form>
    </Dialog>
  );
}
