//! Warning people as a budget fills, and stopping the runs that are over one.

use std::collections::{BTreeMap, BTreeSet};

use diesel::prelude::*;
use muster_api::{
    Action, BudgetScope, BudgetState, Failure, FailureReason, InboxKind, IssueId, Role, RunId, WorkspaceId,
};

use super::standing::{Accounts, Spender, Standing};
use super::{BudgetRow, all, allowance};
use crate::inbox::{self, Alert};
use crate::ledger::{self, Amount, Entry};
use crate::store::schema;
use crate::{Actor, Db, Result, Tx, runs, workspaces};

/// Follows each change to the ledger. A threshold is crossed by one change, so people hear of it once.
pub(crate) fn charged(tx: &mut Tx, actor: &Actor, entry: &Entry, added: Amount) -> Result<()> {
    if added == Amount::default() {
        return Ok(());
    }
    warn_of_thresholds(tx, actor, [(entry, added)])
}

fn warn_of_thresholds<'a>(
    tx: &mut Tx,
    actor: &Actor,
    charges: impl IntoIterator<Item = (&'a Entry, Amount)>,
) -> Result<()> {
    let accounts = Accounts::load(tx.db, actor, tx.now)?;
    let mut allowances = BTreeMap::new();
    for (entry, added) in charges {
        for standing in accounts.of(tx.db, &entry.into())? {
            let holder = match standing.budget.scope {
                BudgetScope::Run => Some(entry.run_id.0),
                BudgetScope::Issue => entry.issue_id.map(|issue| issue.0),
                BudgetScope::Agent | BudgetScope::Workspace => None,
            };
            let key = (standing.budget.id, holder);
            allowances.entry(key).or_insert((entry, standing, Amount::default())).2 += added;
        }
    }
    for (entry, standing, added) in allowances.into_values() {
        if standing.state() > allowance::state(*standing.budget.limits, standing.spent - added) {
            let system = Actor::system(tx.db, actor.workspace())?;
            warn(tx, &system, entry, &standing)?;
        }
    }
    Ok(())
}

/// Follows the reports of some runs. Any budget that they have used up binds one of them.
pub(crate) fn enforce_after(tx: &mut Tx, actor: &Actor, reporters: &[RunId]) -> Result<()> {
    if reporters.is_empty() {
        return Ok(());
    }
    let accounts = Accounts::load(tx.db, actor, tx.now)?;
    if accounts.budgets.is_empty() {
        return Ok(());
    }
    for entry in ledger::of_runs(tx.db, reporters)? {
        if accounts.exhausted(tx.db, &Spender::from(&entry))?.is_some() {
            return enforce(tx, actor);
        }
    }
    Ok(())
}

/// Stops every run that is over a budget.
pub(crate) fn enforce(tx: &mut Tx, actor: &Actor) -> Result<()> {
    let accounts = Accounts::load(tx.db, actor, tx.now)?;
    if accounts.budgets.is_empty() {
        return Ok(());
    }
    let system = &Actor::system(tx.db, actor.workspace())?;
    for entry in ledger::running(tx.db, actor)? {
        let spender = Spender::from(&entry);
        let Some(standing) = accounts.exhausted(tx.db, &spender)? else { continue };
        let message = format!(
            "{}. The run was stopped, and its work is kept.",
            standing.sentence(tx.db, actor, &spender)?
        );
        let failure =
            Failure { reason: FailureReason::BudgetExceeded, message, next_step: next_step(standing.budget) };
        // A new run would have a new allowance, so only a person may start one.
        runs::stop_overspending(
            tx,
            system,
            entry.run_id,
            failure,
            standing.budget.scope != BudgetScope::Run,
        )?;
    }
    Ok(())
}

pub fn workspaces_to_sweep(db: &mut Db) -> Result<Vec<WorkspaceId>> {
    use schema::ledger;
    Ok(ledger::table
        .filter(ledger::metered_at.is_not_null())
        .select(ledger::workspace_id)
        .distinct()
        .load(db)?)
}

/// Counts the time of the runs under way, which no report brings.
pub fn sweep(tx: &mut Tx, workspace: WorkspaceId) -> Result<()> {
    let actor = &Actor::system(tx.db, workspace)?;
    let metered = ledger::meter_running(tx, actor)?;
    if all(tx.db, actor)?.iter().any(|budget| budget.limits.seconds.is_some()) {
        warn_of_thresholds(tx, actor, metered.iter().map(|(entry, added)| (entry, *added)))?;
    }
    enforce(tx, actor)
}

/// An issue's entry is the same whichever budget it is under, so giving it its own ends the alert.
pub(super) fn topic(budget: &BudgetRow, issue: Option<IssueId>) -> String {
    match issue.filter(|_| budget.scope == BudgetScope::Issue) {
        Some(issue) => format!("budget/issue/{issue}"),
        None => format!("budget/{}", budget.id),
    }
}

fn warn(tx: &mut Tx, actor: &Actor, entry: &Entry, standing: &Standing) -> Result<()> {
    let (budget, is_used_up) = (standing.budget, standing.state() == BudgetState::Exhausted);
    let mut people = BTreeSet::from([entry.user_id]);
    let mut text = if is_used_up { next_step(budget) } else { "Runs stop when it is used up.".to_owned() };
    if budget.scope == BudgetScope::Run {
        let agent = crate::agents::load(tx.db, actor, entry.agent_id)?.name;
        let place = entry.issue_id.map(|issue| super::key(tx.db, actor, issue)).transpose()?;
        text = format!(
            "It is {agent}'s run{}. {text}",
            place.map(|key| format!(" on {key}")).unwrap_or_default()
        );
    } else {
        let members = workspaces::members(tx.db, actor)?.into_iter();
        people.extend(members.filter(|member| member.role >= Role::Admin).map(|member| member.user_id));
        budget.announce(tx, actor, Action::Updated)?;
    }
    let title = standing.sentence(tx.db, actor, &entry.into())?;
    for person in people {
        let alert = Alert {
            kind: InboxKind::Budget,
            topic: topic(budget, entry.issue_id),
            title: title.clone(),
            text: text.clone(),
            link: "usage/budgets".to_owned(),
            needs_action: is_used_up && budget.scope != BudgetScope::Run,
        };
        inbox::alert(tx, actor, person, alert)?;
    }
    Ok(())
}

fn next_step(budget: &BudgetRow) -> String {
    let raise = "an admin raises the budget with `muster budget set`";
    match (budget.scope, budget.period) {
        (BudgetScope::Run, _) => "Retry to go on from its files, with a new allowance.".to_owned(),
        (_, Some(period)) => format!("Work waits until the next {period} begins in UTC, or {raise}."),
        (_, None) => format!("Work waits until {raise}."),
    }
}
