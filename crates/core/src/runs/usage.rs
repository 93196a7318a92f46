//! Tokens and cost. A daemon reports an attempt's totals, so a repeat adds nothing.

use std::collections::{BTreeMap, HashMap};

use diesel::prelude::*;
use jiff::ToSpan;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use muster_api::{
    Action, IssueId, IssueUsage, ModelUsage, PeriodQuery, RunId, RuntimeActivity, RuntimeId, RuntimeUsage,
    Timestamp, Tokens,
};

use super::RunRow;
use crate::store::Json;
use crate::store::schema::{run_usage, runs};
use crate::{Actor, Db, Error, ErrorKind, Result, Tx, input, issues, runtimes};

pub fn of_issue(db: &mut Db, actor: &Actor, issue: &str) -> Result<IssueUsage> {
    let issue = issues::resolve(db, actor, issue)?;
    let runs = of_runs_on(db, issue.id)?;
    let started: Vec<RunId> = runs::table
        .filter(runs::issue_id.eq(issue.id).and(runs::started_at.is_not_null()))
        .select(runs::id)
        .load(db)?;
    let (mut total, mut uncosted) = (Tokens::default(), Tokens::default());
    for model in runs.values().flatten() {
        total += model.tokens;
        if model.cost_usd_ticks.is_none() {
            uncosted += model.tokens;
        }
    }
    Ok(IssueUsage {
        total_input_tokens: total.input_tokens,
        total_output_tokens: total.output_tokens,
        total_cache_read_tokens: total.cache_read_tokens,
        total_cache_write_tokens: total.cache_write_tokens,
        uncosted_input_tokens: uncosted.input_tokens,
        uncosted_output_tokens: uncosted.output_tokens,
        uncosted_cache_read_tokens: uncosted.cache_read_tokens,
        uncosted_cache_write_tokens: uncosted.cache_write_tokens,
        cost_usd_ticks: known_cost(&runs).unwrap_or(0),
        task_count: runs.len() as i64,
        unreported_task_count: started.iter().filter(|run| !runs.contains_key(run)).count() as i64,
    })
}

/// The newest day first.
pub fn of_runtime(
    db: &mut Db,
    actor: &Actor,
    id: RuntimeId,
    period: &PeriodQuery,
) -> Result<Vec<RuntimeUsage>> {
    let mut days = BTreeMap::<_, Vec<ModelUsage>>::new();
    for runs in started_on(db, actor, id, period)?.chunks(1_000) {
        let mut usage = by_run(db, runs.iter().map(|(run, _)| *run).collect())?;
        for (run, start) in runs {
            add(days.entry(start.date()).or_default(), usage.remove(run).unwrap_or_default());
        }
    }
    let rows = days.into_iter().rev().flat_map(|(date, models)| {
        models.into_iter().map(move |usage| RuntimeUsage { runtime_id: id, date: date.to_string(), usage })
    });
    Ok(rows.collect())
}

/// Hours in which no run started are left out.
pub fn activity(
    db: &mut Db,
    actor: &Actor,
    id: RuntimeId,
    period: &PeriodQuery,
) -> Result<Vec<RuntimeActivity>> {
    let mut hours = BTreeMap::new();
    for (_, start) in started_on(db, actor, id, period)? {
        *hours.entry(start.hour()).or_default() += 1;
    }
    Ok(hours.into_iter().map(|(hour, count)| RuntimeActivity { hour, count }).collect())
}

fn started_on(
    db: &mut Db,
    actor: &Actor,
    id: RuntimeId,
    period: &PeriodQuery,
) -> Result<Vec<(RunId, DateTime)>> {
    runtimes::load(db, actor, id)?;
    let days = i32::from(input::within("days", period.days.unwrap_or(90), 1..=365)?);
    let in_utc = |time: Timestamp| TimeZone::UTC.to_datetime(time.into());
    let first_day = in_utc(Timestamp::now()).saturating_sub((days - 1).days()).start_of_day();
    let since = Timestamp::from(TimeZone::UTC.to_timestamp(first_day).map_err(Error::internal)?);
    let runs: Vec<(RunId, Timestamp)> = runs::table
        .filter(runs::workspace_id.eq(actor.workspace()).and(runs::runtime_id.eq(id)))
        .filter(runs::started_at.ge(since))
        .select((runs::id, runs::started_at.assume_not_null()))
        .load(db)?;
    Ok(runs.into_iter().map(|(run, start)| (run, in_utc(start))).collect())
}

pub(super) fn record(tx: &mut Tx, actor: &Actor, run: &RunRow, mut models: Vec<ModelUsage>) -> Result<()> {
    models.truncate(100);
    let models = Json::new(models);
    let row = run_usage::table.find((run.id, run.attempt));
    let spent =
        |models: &[ModelUsage]| models.iter().map(|model| model.tokens.total()).fold(0, i64::saturating_add);
    match row.select(run_usage::models).get_result::<Json<Vec<ModelUsage>>>(tx.db).optional()? {
        // A daemon that restarts sends a run's reports again from the first.
        Some(stored) if stored == models || spent(&stored) > spent(&models) => return Ok(()),
        Some(_) => diesel::update(row).set(run_usage::models.eq(&models)).execute(tx.db)?,
        None => diesel::insert_into(run_usage::table)
            .values((
                run_usage::run_id.eq(run.id),
                run_usage::attempt.eq(run.attempt),
                run_usage::workspace_id.eq(run.workspace_id),
                run_usage::models.eq(&models),
            ))
            .execute(tx.db)?,
    };
    run.change(Action::Updated).record(tx, actor)?;

    let Some(issue) = run.issue_id else { return Ok(()) };
    let issue = match issues::load(tx.db, actor, issue) {
        // It was deleted while the run was stopping.
        Err(error) if error.kind == ErrorKind::NotFound => return Ok(()),
        loaded => loaded?,
    };
    let mut costed = issue.clone();
    costed.cost_ticks = known_cost(&of_runs_on(tx.db, issue.id)?);
    issues::save(tx, actor, &issue, costed).map(drop)
}

/// A row per model for each of these runs that reported any, with its attempts added up.
pub(super) fn by_run(db: &mut Db, ids: Vec<RunId>) -> Result<HashMap<RunId, Vec<ModelUsage>>> {
    let attempts: Vec<(RunId, Json<Vec<ModelUsage>>)> = run_usage::table
        .filter(run_usage::run_id.eq_any(ids))
        .order(run_usage::attempt)
        .select((run_usage::run_id, run_usage::models))
        .load(db)?;
    let mut runs = HashMap::<RunId, Vec<ModelUsage>>::new();
    for (run, models) in attempts {
        add(runs.entry(run).or_default(), models.into_inner());
    }
    runs.retain(|_, models| !models.is_empty());
    Ok(runs)
}

fn add(rows: &mut Vec<ModelUsage>, models: Vec<ModelUsage>) {
    for more in models {
        // Tokens whose cost is unknown keep a row of their own, or they would look paid for.
        let alike = |row: &&mut ModelUsage| {
            row.model == more.model && row.cost_usd_ticks.is_some() == more.cost_usd_ticks.is_some()
        };
        match rows.iter_mut().find(alike) {
            Some(row) => {
                row.tokens += more.tokens;
                row.cost_usd_ticks =
                    row.cost_usd_ticks.zip(more.cost_usd_ticks).map(|(a, b)| a.saturating_add(b));
            }
            None => rows.push(more),
        }
    }
}

fn of_runs_on(db: &mut Db, issue: IssueId) -> Result<HashMap<RunId, Vec<ModelUsage>>> {
    let ids = runs::table.filter(runs::issue_id.eq(issue)).select(runs::id).load(db)?;
    by_run(db, ids)
}

fn known_cost(runs: &HashMap<RunId, Vec<ModelUsage>>) -> Option<i64> {
    runs.values().flatten().filter_map(|model| model.cost_usd_ticks).reduce(i64::saturating_add)
}
