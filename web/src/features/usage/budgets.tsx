import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Gauge, Pencil, Plus, Trash2 } from "lucide-react";

import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Budget, Issue, Limits } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { RailSection } from "@/features/issue-page/rail-section";
import { useActorNames } from "@/features/workspace/actor";
import { useIsAdmin } from "@/features/workspace/queries";
import { formatCost, formatCount, formatDuration, formatMoment } from "@/lib/format";
import { Button, IconButton } from "@/ui/button";
import { Confirm } from "@/ui/dialog";
import { Menu, MenuItem } from "@/ui/menu";
import { RowGroup, Section } from "@/ui/page";
import { Badge, Callout, Empty, Loaded } from "@/ui/states";
import { t as ui } from "@/ui/strings";

import { LIMITS, openBudget } from "./budget-dialog";
import { t } from "./budget-strings";
import { budgetsQuery } from "./queries";

const WARNING_SHARE = 0.8;
const STATE_TONES = { warning: "warning", exhausted: "danger" } as const;
const FORMATS: Record<keyof Limits, (amount: number) => string> = {
  cost_usd_ticks: formatCost,
  tokens: formatCount,
  seconds: (seconds) => formatDuration(seconds * 1000),
};

function useBudgetName() {
  const nameOf = useActorNames();
  return ({ scope, agent_id: id, issue_identifier: key }: Budget) => {
    const agent = id && nameOf({ type: "agent", id });
    if (scope === "run") return agent ? t.eachRunOf(agent) : t.eachRun;
    return scope === "issue" ? (key ?? t.eachIssue) : agent || t.scopes.workspace;
  };
}

export function Budgets() {
  const isAdmin = useIsAdmin();
  const add = isAdmin && (
    <Button onClick={() => openBudget()}>
      <Plus />
      {t.add}
    </Button>
  );
  return (
    <Section title={t.budgets} hint={isAdmin ? t.hint : `${t.hint} ${t.adminsOnly}`} action={add}>
      <Loaded query={useQuery(budgetsQuery)}>
        {(budgets) =>
          budgets.length === 0 ? (
            <Empty icon={Gauge} title={t.none} hint={t.noneHint} />
          ) : (
            <BudgetList budgets={budgets} />
          )
        }
      </Loaded>
    </Section>
  );
}

export function BudgetList({ budgets }: { budgets: Budget[] }) {
  const [nameOf, isAdmin] = [useBudgetName(), useIsAdmin()];
  return (
    <RowGroup>
      {budgets.map((budget) => {
        const { id, state, period, resets_at: resets, spent, limits } = budget;
        const unseen = limits.cost_usd_ticks && spent?.unpriced_tokens;
        return (
          <div
            key={id}
            role="group"
            aria-label={nameOf(budget)}
            className="flex flex-wrap items-center gap-x-6 gap-y-2 border-b py-3 pr-2 pl-3.5"
          >
            <div className="min-w-0 flex-1 md:w-56 md:flex-none">
              <p className="flex items-center gap-2">
                <span className="truncate font-medium">{nameOf(budget)}</span>
                {state !== "ok" && <Badge tone={STATE_TONES[state]}>{t.states[state]}</Badge>}
              </p>
              <p className="text-xs text-muted">
                {[period && t.periods[period], resets && t.resets(formatMoment(resets))]
                  .filter(Boolean)
                  .join(" · ")}
              </p>
            </div>
            <div className="min-w-0 flex-1 space-y-2 max-md:order-last max-md:basis-full max-md:pr-1.5">
              <Meters budget={budget} />
              {Boolean(unseen) && (
                <p className="text-xs text-warning">{t.unseen(formatCount(unseen || 0))}</p>
              )}
            </div>
            {isAdmin && <BudgetMenu budget={budget} name={nameOf(budget)} />}
          </div>
        );
      })}
    </RowGroup>
  );
}

function Meters({ budget: { limits, spent } }: { budget: Budget }) {
  return LIMITS.map((kind) => {
    const [limit, format] = [limits[kind], FORMATS[kind]];
    if (!limit) return null;
    const share = spent && spent[kind] / limit;
    return (
      <div key={kind}>
        <p className="flex justify-between gap-2 text-xs tabular-nums">
          <span className="text-muted">{t.kinds[kind]}</span>{" "}
          {spent ? t.spentOf(format(spent[kind]), format(limit)) : t.upTo(format(limit))}
        </p>
        {typeof share === "number" && (
          <div
            role="meter"
            aria-label={t.kinds[kind]}
            aria-valuenow={Math.min(100, Math.floor(100 * share))}
            className="mt-1 h-1.5 overflow-hidden rounded-full bg-pressed"
          >
            <div
              className={`h-full ${share >= 1 ? "bg-danger" : share >= WARNING_SHARE ? "bg-progress" : "bg-accent"}`}
              style={{ width: `${100 * share}%` }}
            />
          </div>
        )}
      </div>
    );
  });
}

function BudgetMenu({ budget, name }: { budget: Budget; name: string }) {
  const remove = () =>
    openOverlay((close) => (
      <Confirm
        action={t.remove}
        question={t.removeQuestion}
        consequence={t.removeConsequence}
        run={() => write(api.DELETE("/api/budgets/{id}", byId(budget.id)))}
        onClose={close}
      />
    ));
  return (
    <Menu label={t.actions(name)}>
      <MenuItem icon={Pencil} onSelect={() => openBudget(budget)}>
        {ui.edit}
      </MenuItem>
      <MenuItem icon={Trash2} danger onSelect={remove}>
        {t.remove}
      </MenuItem>
    </Menu>
  );
}

/** The budgets that hold work up, or are about to. */
export function BudgetAlerts() {
  const nameOf = useBudgetName();
  const budgets = useQuery(budgetsQuery).data ?? [];
  return (["exhausted", "warning"] as const).map((wanted) => {
    const names = budgets.filter(({ state }) => state === wanted).map(nameOf);
    const title = (
      <>
        {t.alerts[wanted](names.join(", "))}{" "}
        <Link
          to="/usage/{-$tab}"
          params={{ tab: "budgets" }}
          className="font-normal underline underline-offset-2"
        >
          {t.see}
        </Link>
      </>
    );
    return names.length > 0 && <Callout key={wanted} tone={STATE_TONES[wanted]} icon={Gauge} title={title} />;
  });
}

/** The budget that binds an issue, for its rail. An admin can give one to an issue that an agent has. */
export function IssueBudget({ issue }: { issue: Issue }) {
  const isAdmin = useIsAdmin();
  const budgets = useQuery(budgetsQuery).data?.filter(({ scope }) => scope === "issue");
  const own = budgets?.find(({ issue_identifier }) => issue_identifier === issue.identifier);
  const worked = issue.assignee_id && issue.assignee_type !== "member";
  const budget = own ?? (worked ? budgets?.find(({ issue_identifier }) => !issue_identifier) : undefined);
  if (!budgets || (!budget && !(isAdmin && worked))) return null;
  const action = own ? (
    <BudgetMenu budget={own} name={t.budget} />
  ) : (
    <IconButton
      icon={Plus}
      label={t.add}
      onClick={() => openBudget({ scope: "issue", issue_identifier: issue.identifier })}
    />
  );
  return (
    <RailSection title={t.budget} action={isAdmin && action}>
      <div className="space-y-2 px-2">
        {budget ? <Meters budget={budget} /> : <p className="text-muted">{t.noLimit}</p>}
      </div>
    </RailSection>
  );
}
