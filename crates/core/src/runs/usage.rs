//! Keeping the ledger in step with runs. A daemon reports an attempt's totals, so a repeat adds nothing.

use std::collections::{BTreeMap, HashMap};

use diesel::prelude::*;
use jiff::ToSpan;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use muster_api::{
    Action, CostSource, IssueId, IssueUsage, ModelUsage, PeriodQuery, ProjectId, RunId, RunKind, RunStatus,
    RuntimeActivity, RuntimeId, RuntimeUsage, Timestamp, Tokens, UsageTotals,
};

use super::RunRow;
use crate::ledger::{self, Entry};
use crate::store::Json;
use crate::store::schema::{self, run_usage, runs};
use crate::{Actor, Db, Error, Result, Tx, budgets, input, issues, prices, runtimes};

const MODELS_PER_ATTEMPT: usize = 100;

pub fn of_issue(db: &mut Db, actor: &Actor, issue: &str) -> Result<IssueUsage> {
    let issue = issues::resolve(db, actor, issue)?;
    let entries = ledger::of_issue(db, issue.id)?;
    let total: UsageTotals = entries.iter().map(Entry::totals).sum();
    let mut uncosted = Tokens::default();
    for usage in entries.iter().flat_map(|entry| entry.models.iter()) {
        if usage.cost_usd_ticks.is_none() {
            uncosted += usage.tokens;
        }
    }
    Ok(IssueUsage {
        total_input_tokens: total.tokens.input_tokens,
        total_output_tokens: total.tokens.output_tokens,
        total_cache_read_tokens: total.tokens.cache_read_tokens,
        total_cache_write_tokens: total.tokens.cache_write_tokens,
        uncosted_input_tokens: uncosted.input_tokens,
        uncosted_output_tokens: uncosted.output_tokens,
        uncosted_cache_read_tokens: uncosted.cache_read_tokens,
        uncosted_cache_write_tokens: uncosted.cache_write_tokens,
        cost_usd_ticks: total.cost_usd_ticks,
        estimated_usd_ticks: total.estimated_usd_ticks,
        task_count: entries.iter().filter(|entry| !entry.models.is_empty()).count() as i64,
        unreported_task_count: total.unreported_task_count,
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

/// Follows every change to a run. One that is cancelled before it starts gets no entry.
pub(super) fn track(tx: &mut Tx, actor: &Actor, run: &RunRow) -> Result<()> {
    if run.started_at.is_none() && run.status.is_active() {
        return Ok(());
    }
    let mut entry = match ledger::find(tx.db, run.id)? {
        Some(entry) => entry,
        None if run.started_at.is_none() && run.status == RunStatus::Cancelled => return Ok(()),
        None => open(tx, run)?,
    };
    if (entry.status, entry.started) == (run.status, may_have_spent(run)) {
        return Ok(());
    }
    let now = tx.now;
    let added = entry.amend(tx, now, |entry| {
        entry.meter(now);
        follow(entry, run, now);
    })?;
    budgets::charged(tx, actor, &entry, added)
}

pub(super) fn record(tx: &mut Tx, actor: &Actor, run: &RunRow, models: Vec<ModelUsage>) -> Result<()> {
    let models =
        Json::new(Vec::from_iter(models.into_iter().take(MODELS_PER_ATTEMPT).filter_map(believable)));
    let row = run_usage::table.find((run.id, run.attempt));
    match row.select(run_usage::models).get_result::<Json<Vec<ModelUsage>>>(tx.db).optional()? {
        // A daemon that restarts sends a run's reports again from the first.
        Some(stored) if stored == models || progress(&stored) > progress(&models) => return Ok(()),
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

    let (models, now) = (priced(tx.db, actor, run.id)?, tx.now);
    let mut entry = ledger::find(tx.db, run.id)?.map_or_else(|| open(tx, run), Ok)?;
    let added = entry.amend(tx, now, |entry| entry.models = Json::new(models))?;
    run.change(Action::Updated).record(tx, actor)?;
    budgets::charged(tx, actor, &entry, added)?;
    run.issue_id.map_or(Ok(()), |issue| show_cost(tx, actor, issue))
}

/// For a run that ended elsewhere, and when. It alarms no budget.
pub(super) fn past_entry(
    tx: &mut Tx,
    actor: &Actor,
    run: &RunRow,
    project: Option<ProjectId>,
    reported: Vec<ModelUsage>,
) -> Result<Option<(Entry, Timestamp)>> {
    if run.started_at.is_none() && run.status == RunStatus::Cancelled {
        return Ok(None);
    }
    let reported = reported.into_iter().take(MODELS_PER_ATTEMPT).filter_map(believable);
    let models = Json::new(summed_and_priced(tx.db, actor, [reported.collect()])?);
    let ended = run.completed_at.unwrap_or(tx.now);
    let millis = ended.since(run.started_at.unwrap_or(ended)).as_millis() as i64;
    Ok(Some((Entry { models, millis, ..blank(run, project, ended) }, ended)))
}

/// A row per model for each of these runs that has an entry.
pub(crate) fn by_run(db: &mut Db, ids: Vec<RunId>) -> Result<HashMap<RunId, Vec<ModelUsage>>> {
    use schema::ledger::dsl::{ledger, models, run_id};
    let rows: Vec<(RunId, Json<Vec<ModelUsage>>)> =
        ledger.filter(run_id.eq_any(ids)).select((run_id, models)).load(db)?;
    Ok(rows.into_iter().map(|(run, usage)| (run, usage.into_inner())).collect())
}

fn open(tx: &mut Tx, run: &RunRow) -> Result<Entry> {
    let project =
        |issue| schema::issues::table.find(issue).select(schema::issues::project_id).get_result(tx.db);
    let entry = blank(run, run.issue_id.map(project).transpose()?.flatten(), tx.now);
    entry.insert(tx)?;
    Ok(entry)
}

/// `project` is its issue's.
fn blank(run: &RunRow, project: Option<ProjectId>, now: Timestamp) -> Entry {
    let mut entry = Entry {
        run_id: run.id,
        workspace_id: run.workspace_id,
        agent_id: run.agent_id,
        issue_id: run.issue_id,
        project_id: project.or(run.project_id),
        user_id: run.requested_by,
        is_chat: run.kind == RunKind::Chat,
        began_at: run.started_at.unwrap_or(now),
        started: false,
        status: run.status,
        failure_reason: None,
        millis: 0,
        metered_at: None,
        transcript_since: None,
        models: Json::new(Vec::new()),
    };
    follow(&mut entry, run, now);
    entry
}

fn follow(entry: &mut Entry, run: &RunRow, now: Timestamp) {
    entry.status = run.status;
    entry.started = may_have_spent(run);
    entry.failure_reason =
        run.failure.as_ref().filter(|_| run.status == RunStatus::Failed).map(|it| it.reason);
    entry.metered_at = (run.status == RunStatus::Running).then_some(now);
    entry.transcript_since = run.completed_at;
}

/// A run that only checks or updates a branch starts its agent only if that fails.
fn may_have_spent(run: &RunRow) -> bool {
    let did_without_agent = run.claim.as_ref().is_some_and(|claim| claim.terms.demands.is_upkeep)
        && run.site.session_id.is_none()
        && run.summary.as_deref() == Some("");
    run.started_at.is_some() && !did_without_agent
}

/// A CLI on a subscription, or with a model that it does not know, says that tokens cost nothing.
fn believable(mut usage: ModelUsage) -> Option<ModelUsage> {
    let Tokens { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens } = &mut usage.tokens;
    for count in [input_tokens, output_tokens, cache_read_tokens, cache_write_tokens] {
        *count = (*count).max(0);
    }
    usage.provider = input::clip(&usage.provider, input::NAME_CHARS);
    usage.model = input::clip(&usage.model, 200);
    usage.cost_usd_ticks.take_if(|cost| *cost <= 0);
    usage.cost_source = usage.cost_usd_ticks.map_or(CostSource::Unknown, |_| CostSource::Reported);
    (usage.tokens.total() > 0 || usage.cost_usd_ticks.is_some()).then_some(usage)
}

/// Of two reports of one attempt, the later has more tokens, or as many and their cost.
fn progress(models: &[ModelUsage]) -> (i64, i64) {
    let totals = ledger::totals_of(models);
    (totals.tokens.total(), totals.cost_usd_ticks)
}

/// The run's attempts added up, in order of model.
fn priced(db: &mut Db, actor: &Actor, run: RunId) -> Result<Vec<ModelUsage>> {
    let attempts = run_usage::table.filter(run_usage::run_id.eq(run)).order(run_usage::attempt);
    let attempts = attempts.select(run_usage::models).load::<Json<Vec<ModelUsage>>>(db)?;
    summed_and_priced(db, actor, attempts.into_iter().map(Json::into_inner))
}

fn summed_and_priced(
    db: &mut Db,
    actor: &Actor,
    attempts: impl IntoIterator<Item = Vec<ModelUsage>>,
) -> Result<Vec<ModelUsage>> {
    let mut models = Vec::new();
    for attempt in attempts {
        add(&mut models, attempt);
    }
    if models.iter().any(|usage| usage.cost_usd_ticks.is_none()) {
        let table = prices::table(db, actor)?;
        models.iter_mut().for_each(|usage| table.estimate(usage));
    }
    models.sort_by(|one, other| one.model.cmp(&other.model));
    Ok(models)
}

fn add(rows: &mut Vec<ModelUsage>, models: Vec<ModelUsage>) {
    for more in models {
        // Tokens whose cost is unknown keep a row of their own, or they would look paid for.
        match rows.iter_mut().find(|row| row.model == more.model && row.cost_source == more.cost_source) {
            Some(row) => {
                row.tokens += more.tokens;
                row.cost_usd_ticks =
                    row.cost_usd_ticks.zip(more.cost_usd_ticks).map(|(a, b)| a.saturating_add(b));
            }
            None => rows.push(more),
        }
    }
}

fn show_cost(tx: &mut Tx, actor: &Actor, issue: IssueId) -> Result<()> {
    let Some((before, after)) = ledger::costed(tx.db, actor, issue)? else { return Ok(()) };
    issues::save(tx, actor, &before, after).map(drop)
}
