//! The ledger's changes by day, for each agent and for the workspace, so that a budget reads a month's rows at most.

use std::collections::HashMap;

use diesel::prelude::*;
use muster_api::{AgentId, AnyId, BudgetPeriod, Timestamp, WorkspaceId};

use super::{Amount, utc_period};
use crate::store::schema::daily_spending::dsl::{agent_id, daily_spending, day, workspace_id};
use crate::{Actor, Db, Result, Tx};

pub(super) fn book(
    tx: &mut Tx,
    workspace: WorkspaceId,
    at: Timestamp,
    changes: impl IntoIterator<Item = (AgentId, Amount)>,
) -> Result<()> {
    let mut sums = HashMap::<AnyId, Amount>::new();
    for (agent, amount) in changes.into_iter().filter(|(_, amount)| *amount != Amount::default()) {
        *sums.entry(agent.into()).or_default() += amount;
        *sums.entry(workspace.into()).or_default() += amount;
    }
    let (midnight, _) = utc_period(BudgetPeriod::Day, at)?;
    for (spender, mut amount) in sums {
        let row = daily_spending.find((workspace, spender, midnight));
        match row.select(Amount::as_select()).get_result(tx.db).optional()? {
            Some(earlier) => {
                amount += earlier;
                diesel::update(row).set(&amount).execute(tx.db)?
            }
            None => diesel::insert_into(daily_spending)
                .values((workspace_id.eq(workspace), day.eq(midnight), agent_id.eq(spender), &amount))
                .execute(tx.db)?,
        };
    }
    Ok(())
}

/// By one agent, or else by all.
pub(crate) fn spent_since(
    db: &mut Db,
    actor: &Actor,
    agent: Option<AgentId>,
    since: Timestamp,
) -> Result<Amount> {
    let spender = agent.map_or(AnyId::from(actor.workspace()), AnyId::from);
    let own = workspace_id.eq(actor.workspace()).and(agent_id.eq(spender)).and(day.ge(since));
    Ok(daily_spending.filter(own).select(Amount::as_select()).load::<Amount>(db)?.into_iter().sum())
}
