//! What a run may spend, for its machine to go by if it is cut off.

use muster_api::{AgentId, IssueId, Limits, RunId};

use super::standing::{Accounts, Spender, Standing};
use crate::{Actor, Result, Tx, ledger};

/// Of each measure, the least that any of the run's budgets has left.
pub(crate) fn left_for(
    tx: &mut Tx,
    actor: &Actor,
    run: RunId,
    agent: AgentId,
    issue: Option<IssueId>,
) -> Result<Limits> {
    let accounts = Accounts::load(tx.db, actor, tx.now)?;
    if accounts.budgets.is_empty() {
        return Ok(Limits::default());
    }
    let own = Some(ledger::find(tx.db, run)?.iter().map(ledger::Entry::amount).sum());
    let standings = accounts.of(tx.db, &Spender { agent: Some(agent), issue, own })?;
    let least = |left: fn(&Standing) -> Option<i64>| standings.iter().filter_map(left).min();
    Ok(Limits {
        cost_usd_ticks: least(|it| Some(it.budget.limits.cost_usd_ticks? - it.spent.cost_ticks)),
        tokens: least(|it| Some(it.budget.limits.tokens? - it.spent.tokens)),
        seconds: least(|it| Some(it.budget.limits.seconds? - it.spent.millis / 1_000)),
    })
}
