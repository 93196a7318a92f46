//! A run's steps. They are numbered per run and kept out of the event log and its lock.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use diesel::prelude::*;
use muster_api::daemon::{Lease, Progress, Report};
use muster_api::{Message, MessageQuery, RunId, RunKind, Step, Timestamp, UserId};

use super::leases::is_leased;
use super::{Condition, load, visible_to};
use crate::access::Daemon;
use crate::store::schema::{messages, runs};
use crate::store::{Json, Signal};
use crate::{Actor, Bounded, Db, Result, Tx};

const PAGE: u32 = 10_000;

/// The end of a transcript.
#[derive(Debug, Default, Queryable, Selectable, Insertable)]
#[diesel(table_name = messages, treat_none_as_default_value = false)]
struct Tail {
    seq: i64,
    attempt: i32,
    number: i64,
    headline: Option<String>,
}

pub fn read(db: &mut Db, actor: &Actor, id: RunId, query: &MessageQuery) -> Result<Bounded<Message>> {
    let issue_id = load(db, actor, id)?.issue_id;
    let limit = i64::from(query.limit.unwrap_or(PAGE).clamp(1, PAGE));
    let rows: Vec<(i64, Timestamp, Json<Step>)> = messages::table
        .filter(messages::run_id.eq(id).and(messages::seq.gt(query.since.unwrap_or(0))))
        .order(messages::seq)
        .limit(limit + 1)
        .select((messages::seq, messages::created_at, messages::step))
        .load(db)?;
    Ok(Bounded::cut(rows, limit).map(|(seq, created_at, step)| Message {
        task_id: id,
        issue_id,
        seq,
        step: step.into_inner(),
        created_at,
    }))
}

/// What each run is doing, if it has said.
pub type Headlines = HashMap<RunId, String>;

pub(crate) fn headlines(db: &mut Db, actor: &Actor, ids: Vec<RunId>) -> Result<Headlines> {
    if ids.is_empty() {
        return Ok(Headlines::new());
    }
    headlines_where(db, actor, Box::new(runs::id.eq_any(ids)))
}

pub(crate) fn headlines_at_work(db: &mut Db, actor: &Actor) -> Result<Headlines> {
    headlines_where(db, actor, Box::new(runs::workspace_id.eq(actor.workspace()).and(is_leased())))
}

fn headlines_where(db: &mut Db, actor: &Actor, wanted: Condition) -> Result<Headlines> {
    let own = messages::table.filter(messages::run_id.eq(runs::id));
    let last = own.order(messages::seq.desc()).select(messages::headline).single_value();
    let rows: Vec<(RunId, Option<String>)> =
        runs::table.filter(wanted).filter(visible_to(actor)).select((runs::id, last)).load(db)?;
    Ok(rows.into_iter().filter_map(|(run, headline)| Some((run, headline?))).collect())
}

/// The chats' turns that are under way, each with its person.
pub(crate) fn private_turns(db: &mut Db, actor: &Actor) -> Result<Vec<(UserId, RunId)>> {
    Ok(runs::table
        .filter(runs::workspace_id.eq(actor.workspace()).and(runs::kind.eq(RunKind::Chat)))
        .filter(is_leased())
        .select((runs::requested_by, runs::id))
        .load(db)?)
}

pub(crate) fn append(tx: &mut Tx, daemon: &Daemon, reports: Vec<Report>) -> Result<()> {
    let mut tails = HashMap::<Lease, Option<Tail>>::new();
    for Report { lease, progress } in reports {
        let Progress::Step { number, at, step } = progress else { continue };
        let tail = match tails.entry(lease) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(tail_if_held(tx.db, daemon, lease)?),
        };
        let Some(tail) = tail.as_mut().filter(|tail| (tail.attempt, tail.number) < (lease.attempt, number))
        else {
            continue;
        };
        *tail = Tail {
            seq: tail.seq + 1,
            attempt: lease.attempt,
            number,
            headline: step.headline().or(tail.headline.take()),
        };
        let row = (
            &*tail,
            messages::run_id.eq(lease.run_id),
            messages::created_at.eq(at),
            messages::step.eq(Json::new(step)),
        );
        diesel::insert_into(messages::table).values(row).execute(tx.db)?;
        tx.signal(Signal::Transcript(daemon.actor.workspace(), lease.run_id));
    }
    Ok(())
}

/// `None` if the lease is not this daemon's, or another attempt has superseded it.
fn tail_if_held(db: &mut Db, daemon: &Daemon, lease: Lease) -> Result<Option<Tail>> {
    let held = runs::machine_id
        .eq(daemon.machine())
        .and(runs::attempt.eq(lease.attempt))
        .and(runs::dispatched_at.is_not_null());
    let matches: i64 = runs::table.find(lease.run_id).filter(held).count().get_result(db)?;
    (matches > 0).then(|| tail(db, lease.run_id)).transpose()
}

fn tail(db: &mut Db, run: RunId) -> Result<Tail> {
    let last = messages::table
        .filter(messages::run_id.eq(run))
        .order(messages::seq.desc())
        .select(Tail::as_select());
    Ok(last.first(db).optional()?.unwrap_or_default())
}
