//! Stopping a run that is over a budget.

use diesel::prelude::*;
use muster_api::{Failure, RunId};

use super::{Ending, load, settle};
use crate::store::schema::triggers;
use crate::{Actor, Result, Tx};

/// The attempt stays valid, so the work and usage that follow are kept. With `continues`, what the
/// run was given goes to another, which the gate holds until there is room in the budget.
pub(crate) fn stop_overspending(
    tx: &mut Tx,
    actor: &Actor,
    id: RunId,
    failure: Failure,
    continues: bool,
) -> Result<()> {
    let run = load(tx.db, actor, id)?;
    if let Some(issue) = run.issue_id.filter(|_| continues) {
        let given = triggers::table.filter(triggers::issue_id.eq(issue).and(triggers::run_id.eq(id)));
        diesel::update(given).set(triggers::run_id.eq(None::<RunId>)).execute(tx.db)?;
    }
    settle(tx, actor, run, Ending::Failed(failure))
}
