//! An autopilot's firings, with what each came to, took and cost.

use diesel::prelude::*;
use muster_api::{
    AutopilotId, Firing, FiringId, FiringList, FiringQuery, FiringResult, FiringStatus, RunId, Timestamp,
    UsageTotals,
};

use super::firing::FiringRow;
use super::load;
use crate::error::Found;
use crate::store::schema::{firings, issues, runs};
use crate::{Actor, Db, Result, Tx, input, ledger};

const PAGE: u32 = 20;
const LARGEST_PAGE: u32 = 100;
const KEPT: i64 = 5_000;

pub fn firings(
    db: &mut Db,
    actor: &Actor,
    autopilot: AutopilotId,
    query: &FiringQuery,
) -> Result<FiringList> {
    let own = firings::table.filter(firings::autopilot_id.eq(load(db, actor, autopilot)?.id));
    let limit = input::within("limit", query.limit.unwrap_or(PAGE), 1..=u32::MAX)?.min(LARGEST_PAGE);
    let page = own.order(firings::seq.desc()).limit(limit.into()).offset(query.offset.unwrap_or(0).into());
    let rows: Vec<FiringRow> = page.load(db)?;
    let runs = rows.into_iter().map(|row| view(db, actor, row)).collect::<Result<_>>()?;
    Ok(FiringList { runs, total: own.count().get_result(db)? })
}

pub fn firing(db: &mut Db, actor: &Actor, autopilot: AutopilotId, id: FiringId) -> Result<Firing> {
    let own = firings::autopilot_id.eq(load(db, actor, autopilot)?.id);
    let row = firings::table.find(id).filter(own).first(db).or_not_found("firing")?;
    view(db, actor, row)
}

pub(super) fn forget_oldest(tx: &mut Tx, autopilot: AutopilotId) -> Result<()> {
    let own = firings::table.filter(firings::autopilot_id.eq(autopilot));
    let newest_to_go = own.order(firings::seq.desc()).offset(KEPT).select(firings::seq).first::<i64>(tx.db);
    if let Some(seq) = newest_to_go.optional()? {
        let old = own.filter(firings::seq.le(seq).and(firings::completed_at.is_not_null()));
        diesel::delete(old).execute(tx.db)?;
    }
    Ok(())
}

pub(super) fn latest(db: &mut Db, autopilot: AutopilotId) -> Result<Option<(Timestamp, FiringStatus)>> {
    let own = firings::table.filter(firings::autopilot_id.eq(autopilot)).order(firings::seq.desc());
    Ok(own.select((firings::triggered_at, firings::status)).first(db).optional()?)
}

/// The runs that did the firing's work, oldest first.
pub(super) fn runs_of(db: &mut Db, firing: &FiringRow) -> Result<Vec<RunId>> {
    let Some(issue) = firing.issue_id else { return Ok(Vec::from_iter(firing.run_id)) };
    let mut found = runs::table
        .filter(runs::issue_id.eq(issue))
        .filter(runs::seq.gt(firing.seq).or(runs::id.nullable().eq(firing.run_id)))
        .select(runs::id)
        .order(runs::seq)
        .into_boxed();
    if let Some(agent) = firing.agent_id {
        found = found.filter(runs::agent_id.eq(agent));
    }
    if let Some(end) = firing.completed_at {
        found = found.filter(runs::created_at.le(end));
    }
    Ok(found.load(db)?)
}

pub(super) fn view(db: &mut Db, actor: &Actor, row: FiringRow) -> Result<Firing> {
    let runs = runs_of(db, &row)?;
    let entries = ledger::of_runs(db, &runs)?;
    let totals: UsageTotals = entries.iter().map(ledger::Entry::totals).sum();
    let usage: Vec<_> = entries.iter().flat_map(|entry| entry.models.iter()).collect();
    let issue = issues::id.nullable().eq(row.issue_id).and(issues::workspace_id.eq(actor.workspace()));
    let number = issues::table.filter(issue).select(issues::number).first(db).optional()?;
    Ok(Firing {
        id: row.id,
        autopilot_id: row.autopilot_id,
        trigger_id: row.trigger_id,
        source: row.source,
        status: row.status,
        issue_id: row.issue_id,
        issue_identifier: number.map(|number| actor.issue_key(number)),
        task_id: row.run_id,
        triggered_at: row.triggered_at,
        completed_at: row.completed_at,
        failure_reason: row.reason,
        trigger_payload: row.payload.map(|text| serde_json::from_str(&text).unwrap_or_else(|_| text.into())),
        result: row.output.map(|output| FiringResult { output }),
        duration_ms: row
            .run_id
            .and(row.completed_at)
            .map(|end| end.since(row.triggered_at).as_millis() as i64),
        cost_usd_ticks: usage.iter().filter_map(|model| model.cost_usd_ticks).reduce(i64::saturating_add),
        cost_is_estimate: totals.estimated_usd_ticks > 0,
        cost_is_partial: totals.is_partial(),
        total_tokens: usage.iter().map(|model| model.tokens.total()).reduce(i64::saturating_add),
        created_at: row.triggered_at,
    })
}
