//! States that other crates' tests need and no command leads to.

use std::time::Duration;

use diesel::prelude::*;
use muster_api::{IssueId, MachineId, WorkspaceId};

use crate::store::schema::{issues, machines};
use crate::{Actor, Db, Result, Tx, holds};

/// Makes it look as if the machine was last heard from that long ago.
pub fn silence(tx: &mut Tx, machine: MachineId, span: Duration) -> Result<()> {
    diesel::update(machines::table.find(machine))
        .set(machines::last_seen_at.eq(tx.now - span))
        .execute(tx.db)?;
    Ok(())
}

/// Brings the end of every hold on an account that much nearer.
pub fn age_holds(tx: &mut Tx, workspace: WorkspaceId, span: Duration) -> Result<()> {
    let actor = &Actor::system(tx.db, workspace)?;
    holds::age(tx, actor, span)
}

pub fn drop_notice(tx: &mut Tx, issue: IssueId) -> Result<()> {
    diesel::update(issues::table.find(issue)).set(issues::notice.eq(None::<String>)).execute(tx.db)?;
    Ok(())
}

/// Leaves it as a restore does.
pub fn empty_search_index(tx: &mut Tx) -> Result<()> {
    use diesel::connection::SimpleConnection;
    Ok(tx.db.batch_execute("DELETE FROM search_progress; DELETE FROM search_texts")?)
}

pub fn read<T>(tx: &mut Tx, query: impl FnOnce(&mut Db) -> Result<T>) -> Result<T> {
    query(tx.db)
}

/// Gives a run that is in the ledger so many twins, each a second older than the last.
pub fn multiply_run(tx: &mut Tx, run: muster_api::RunId, twins: u64) -> Result<()> {
    let mut entry = crate::ledger::find(tx.db, run)?.ok_or_else(|| crate::Error::not_found("run"))?;
    for _ in 0..twins {
        (entry.run_id, entry.began_at) =
            (muster_api::RunId::random(), entry.began_at - Duration::from_secs(1));
        entry.insert(tx)?;
    }
    Ok(())
}

/// Has the rest of the command happen that much later.
pub fn pass(tx: &mut Tx, span: Duration) {
    tx.now = tx.now + span;
}

/// One step of the sweeper's chore, at the command's time.
pub fn delete_old_transcripts(tx: &mut Tx) -> Result<()> {
    use crate::runs::retention;
    retention::expired(tx.db, tx.now)?.map_or(Ok(()), |expired| retention::delete(tx, expired))
}

/// Ends every bot's lease, as if its holder had been silent for a whole term.
pub fn lapse_bot_leases(tx: &mut Tx) -> Result<()> {
    use crate::store::schema::bots;
    diesel::update(bots::table).set(bots::held_until.eq(tx.now - Duration::from_secs(1))).execute(tx.db)?;
    tx.signal(crate::Signal::Bots);
    Ok(())
}

/// How many receipts, link requests and threads the bots keep.
pub fn bot_records(tx: &mut Tx) -> Result<[i64; 3]> {
    use crate::store::schema::{bot_receipts, bot_threads, link_requests};
    Ok([
        bot_receipts::table.count().get_result(tx.db)?,
        link_requests::table.count().get_result(tx.db)?,
        bot_threads::table.count().get_result(tx.db)?,
    ])
}

/// Has every pending delivery of a webhook fall due, as if its pause were over.
pub fn hasten_deliveries(tx: &mut Tx) -> Result<()> {
    use crate::store::schema::outbound_deliveries::{next_attempt_at, table};
    diesel::update(table.filter(next_attempt_at.is_not_null()))
        .set(next_attempt_at.eq(tx.now))
        .execute(tx.db)?;
    Ok(())
}
