//! Limits on what runs spend, in money, tokens or time.

mod allowance;
mod remainder;
mod standing;
mod watch;

use diesel::prelude::*;
use muster_api::{
    Action, AgentId, Budget, BudgetId, BudgetPeriod, BudgetScope, BudgetState, IssueId, Limits, SetBudget,
    Spent, SubjectType, Timestamp, WorkspaceId,
};

pub(crate) use self::remainder::left_for;
pub(crate) use self::standing::Holds;
use self::standing::{Accounts, Spender};
pub(crate) use self::watch::{charged, enforce, enforce_after};
pub use self::watch::{sweep, workspaces_to_sweep};
use crate::error::Found;
use crate::events::Change;
use crate::store::Json;
use crate::store::schema::{self, budgets};
use crate::{Actor, Db, Error, Result, Tx, agents, inbox, input, issues, ledger, machines};

const PER_WORKSPACE: usize = 1_000;
/// What a browser can hold exactly.
const HIGHEST_LIMIT: i64 = (1 << 53) - 1;

#[derive(Debug, Clone, Queryable, Insertable)]
#[diesel(table_name = budgets, treat_none_as_default_value = false)]
struct BudgetRow {
    id: BudgetId,
    workspace_id: WorkspaceId,
    scope: BudgetScope,
    agent_id: Option<AgentId>,
    issue_id: Option<IssueId>,
    period: Option<BudgetPeriod>,
    limits: Json<Limits>,
    updated_at: Timestamp,
}

impl BudgetRow {
    fn announce(&self, tx: &mut Tx, actor: &Actor, action: Action) -> Result<()> {
        let change = Change::new(SubjectType::Budget, self.id, action);
        change.with("scope", self.scope).with("limits", *self.limits).record(tx, actor).map(drop)
    }

    /// What was held may now start, and what runs may now be over.
    fn changed(&self, tx: &mut Tx, actor: &Actor, action: Action) -> Result<()> {
        self.announce(tx, actor, action)?;
        inbox::alert_over(tx, actor, &watch::topic(self, self.issue_id))?;
        machines::nudge_all(tx, actor)?;
        enforce(tx, actor)
    }
}

/// The widest first.
pub fn list(db: &mut Db, actor: &Actor) -> Result<Vec<Budget>> {
    let accounts = Accounts::load(db, actor, Timestamp::now())?;
    let names = agents::names(db, actor)?;
    let mut list = Vec::new();
    for row in &accounts.budgets {
        let issue_identifier = row.issue_id.map(|issue| key(db, actor, issue)).transpose()?;
        let agent = row.agent_id.and_then(|agent| names.get(&agent));
        let name = match (row.scope, agent, &issue_identifier) {
            (BudgetScope::Run, Some(agent), _) => format!("Each run of {agent}"),
            (_, Some(name), _) | (_, _, Some(name)) => name.clone(),
            (BudgetScope::Workspace, ..) => "The workspace".to_owned(),
            (scope, ..) => format!("Each {scope}"),
        };
        let spent = accounts.spent(db, row, &Spender { issue: row.issue_id, ..Spender::default() })?;
        list.push(Budget {
            id: row.id,
            scope: row.scope,
            agent_id: row.agent_id,
            issue_identifier,
            name,
            period: row.period,
            resets_at: row
                .period
                .map(|period| ledger::utc_period(period, accounts.now))
                .transpose()?
                .map(|it| it.1),
            limits: *row.limits,
            state: spent.map_or(BudgetState::Ok, |spent| allowance::state(*row.limits, spent)),
            spent: spent.map(|spent| Spent {
                cost_usd_ticks: spent.cost_ticks,
                tokens: spent.tokens,
                seconds: spent.millis / 1_000,
                unpriced_tokens: spent.unpriced_tokens,
            }),
            updated_at: row.updated_at,
        });
    }
    list.sort_by_cached_key(|budget| {
        (std::cmp::Reverse(budget.scope as u8), budget.name.clone(), budget.resets_at)
    });
    Ok(list)
}

pub fn set(tx: &mut Tx, actor: &Actor, new: SetBudget) -> Result<Budget> {
    actor.require_admin("change budgets")?;
    let issue = new.issue_id.as_deref().map(|issue| issues::resolve(tx.db, actor, issue));
    let issue_id = issue.transpose().map_err(|error| error.in_field("issue_id"))?.map(|issue| issue.id);
    let agent = new.agent_id.map(|agent| agents::load(tx.db, actor, agent));
    let agent_id = agent.transpose().map_err(|error| error.in_field("agent_id"))?.map(|agent| agent.id);
    let period = period_for(&new)?;

    let mut others = all(tx.db, actor)?;
    let subject = (new.scope, agent_id, issue_id, period);
    let earlier =
        others.extract_if(.., |row| (row.scope, row.agent_id, row.issue_id, row.period) == subject).next();
    input::at_most("budgets", others.len() + 1, PER_WORKSPACE)?;
    let mut limits = earlier.as_ref().map(|row| *row.limits).unwrap_or_default();
    for (field, limit, change) in [
        ("cost_usd_ticks", &mut limits.cost_usd_ticks, new.cost_usd_ticks),
        ("tokens", &mut limits.tokens, new.tokens),
        ("seconds", &mut limits.seconds, new.seconds),
    ] {
        input::set(limit, change, |limit| {
            limit.map(|it| input::within(field, it, 1..=HIGHEST_LIMIT)).transpose()
        })?;
    }
    if limits == Limits::default() {
        return Err(Error::invalid("a budget needs a limit in cost, tokens or time")
            .hint("`muster budget delete` removes a budget."));
    }

    let row = BudgetRow {
        id: earlier.as_ref().map_or_else(BudgetId::random, |row| row.id),
        workspace_id: actor.workspace(),
        scope: new.scope,
        agent_id,
        issue_id,
        period,
        limits: Json::new(limits),
        updated_at: tx.now,
    };
    diesel::delete(budgets::table.find(row.id)).execute(tx.db)?;
    diesel::insert_into(budgets::table).values(&row).execute(tx.db)?;
    row.changed(tx, actor, if earlier.is_some() { Action::Updated } else { Action::Created })?;
    list(tx.db, actor)?
        .into_iter()
        .find(|budget| budget.id == row.id)
        .ok_or_else(|| Error::not_found("budget"))
}

pub fn delete(tx: &mut Tx, actor: &Actor, id: BudgetId) -> Result<()> {
    let own = budgets::table.find(id).filter(budgets::workspace_id.eq(actor.workspace()));
    let row: BudgetRow = own.get_result(tx.db).or_not_found("budget")?;
    actor.require_admin("change budgets")?;
    diesel::delete(own).execute(tx.db)?;
    row.changed(tx, actor, Action::Deleted)
}

/// Refuses the fields that do not go with the scope.
fn period_for(new: &SetBudget) -> Result<Option<BudgetPeriod>> {
    use BudgetScope::{Agent, Issue, Run, Workspace};
    let is_periodic = matches!(new.scope, Agent | Workspace);
    for (field, is_given, fits) in [
        ("agent_id", new.agent_id.is_some(), matches!(new.scope, Agent | Run)),
        ("issue_id", new.issue_id.is_some(), new.scope == Issue),
        ("period", new.period.is_some(), is_periodic),
    ] {
        if is_given && !fits {
            return Err(Error::invalid(format_args!(
                "a budget with the scope {} takes no {field}",
                new.scope
            )));
        }
    }
    if new.scope == Agent && new.agent_id.is_none() {
        return Err(Error::invalid("an agent's budget needs agent_id"));
    }
    Ok(is_periodic.then(|| new.period.unwrap_or_default()))
}

fn all(db: &mut Db, actor: &Actor) -> Result<Vec<BudgetRow>> {
    Ok(budgets::table.filter(budgets::workspace_id.eq(actor.workspace())).load(db)?)
}

/// Also of an issue in the trash.
fn key(db: &mut Db, actor: &Actor, issue: IssueId) -> Result<String> {
    Ok(actor.issue_key(schema::issues::table.find(issue).select(schema::issues::number).get_result(db)?))
}
