//! What each run has spent. Reports and budgets read only this, so they agree with the runs.

mod calendar;
mod daily;
pub mod export;
mod names;
mod report;
mod week;

use std::collections::BTreeMap;
use std::ops::{AddAssign, Sub};

use diesel::prelude::*;
use diesel::sql_types::BigInt;
use muster_api::{
    AgentId, AnyId, CostSource, FailureReason, IssueId, ModelUsage, ProjectId, RunId, RunStatus, Timestamp,
    UsageTotals, UserId, WorkspaceId,
};

pub(crate) use self::calendar::utc_period;
pub(crate) use self::daily::spent_since;
pub use self::report::{report, runs};
pub use self::week::week;
use crate::issues::{self, IssueRow};
use crate::store::schema::{daily_spending, ledger};
use crate::store::{Backend, Json};
use crate::{Actor, Db, Result, Tx};

#[derive(Debug, Clone, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = ledger, primary_key(run_id), treat_none_as_default_value = false, treat_none_as_null = true)]
pub(crate) struct Entry {
    pub run_id: RunId,
    #[diesel(skip_update)]
    pub workspace_id: WorkspaceId,
    #[diesel(skip_update)]
    pub agent_id: AgentId,
    #[diesel(skip_update)]
    pub issue_id: Option<IssueId>,
    #[diesel(skip_update)]
    pub project_id: Option<ProjectId>,
    #[diesel(skip_update)]
    pub user_id: UserId,
    pub is_chat: bool,
    #[diesel(skip_update)]
    pub began_at: Timestamp,
    /// Its agent may have been started, so it may have spent what it did not report.
    pub started: bool,
    pub status: RunStatus,
    pub failure_reason: Option<FailureReason>,
    pub millis: i64,
    pub metered_at: Option<Timestamp>,
    pub transcript_since: Option<Timestamp>,
    /// With its attempts added up.
    pub models: Json<Vec<ModelUsage>>,
}

/// What a budget counts, or a change in that.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Queryable, Selectable, Insertable, AsChangeset)]
#[diesel(table_name = daily_spending, treat_none_as_default_value = false)]
pub(crate) struct Amount {
    pub cost_ticks: i64,
    pub tokens: i64,
    pub unpriced_tokens: i64,
    pub millis: i64,
}

impl Amount {
    fn combine(self, other: Self, each: fn(i64, i64) -> i64) -> Self {
        Self {
            cost_ticks: each(self.cost_ticks, other.cost_ticks),
            tokens: each(self.tokens, other.tokens),
            unpriced_tokens: each(self.unpriced_tokens, other.unpriced_tokens),
            millis: each(self.millis, other.millis),
        }
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, more: Self) {
        *self = self.combine(more, i64::saturating_add);
    }
}

impl Sub for Amount {
    type Output = Self;

    fn sub(self, less: Self) -> Self {
        self.combine(less, i64::saturating_sub)
    }
}

impl std::iter::Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), |sum, more| sum.combine(more, i64::saturating_add))
    }
}

impl Entry {
    pub fn amount(&self) -> Amount {
        let totals = totals_of(&self.models);
        Amount {
            cost_ticks: totals.cost_usd_ticks,
            tokens: totals.tokens.total(),
            unpriced_tokens: totals.unpriced_tokens,
            millis: self.millis,
        }
    }

    /// Counts the time that it has been running since it was last metered.
    pub fn meter(&mut self, now: Timestamp) {
        if let Some(since) = &mut self.metered_at {
            self.millis += now.since(*since).as_millis() as i64;
            *since = now.max(*since);
        }
    }

    pub fn totals(&self) -> UsageTotals {
        UsageTotals {
            seconds: (self.millis + 500) / 1_000,
            task_count: 1,
            completed_task_count: (self.status == RunStatus::Completed).into(),
            failed_task_count: (self.status == RunStatus::Failed).into(),
            unreported_task_count: (self.started && self.models.is_empty()).into(),
            ..totals_of(&self.models)
        }
    }

    pub fn insert(&self, tx: &mut Tx) -> Result<()> {
        diesel::insert_into(ledger::table).values(self).execute(tx.db)?;
        Ok(())
    }

    /// Stores a change, and returns the difference that it makes to the day of `booked_at`.
    pub fn amend(
        &mut self,
        tx: &mut Tx,
        booked_at: Timestamp,
        change: impl FnOnce(&mut Self),
    ) -> Result<Amount> {
        let before = self.amount();
        change(self);
        diesel::update(ledger::table.find(self.run_id)).set(&*self).execute(tx.db)?;
        let difference = self.amount() - before;
        daily::book(tx, self.workspace_id, booked_at, [(self.agent_id, difference)])?;
        Ok(difference)
    }
}

/// Only tokens and cost.
pub(crate) fn totals_of(models: &[ModelUsage]) -> UsageTotals {
    let each = models.iter().map(|usage| {
        let cost = usage.cost_usd_ticks.unwrap_or(0);
        UsageTotals {
            tokens: usage.tokens,
            cost_usd_ticks: cost,
            estimated_usd_ticks: if usage.cost_source == CostSource::Estimated { cost } else { 0 },
            unpriced_tokens: if usage.cost_usd_ticks.is_none() { usage.tokens.total() } else { 0 },
            ..UsageTotals::default()
        }
    });
    each.sum()
}

pub(crate) fn find(db: &mut Db, run: RunId) -> Result<Option<Entry>> {
    Ok(ledger::table.find(run).get_result(db).optional()?)
}

pub(crate) fn of_runs(db: &mut Db, runs: &[RunId]) -> Result<Vec<Entry>> {
    Ok(ledger::table.filter(ledger::run_id.eq_any(runs)).load(db)?)
}

pub(crate) fn of_issue(db: &mut Db, issue: IssueId) -> Result<Vec<Entry>> {
    Ok(ledger::table.filter(ledger::issue_id.eq(issue)).load(db)?)
}

/// Stores the entries of runs that have ended, each booked on the day given with it.
pub(crate) fn insert_past(tx: &mut Tx, past: Vec<(Entry, Timestamp)>) -> Result<()> {
    let (entries, ends): (Vec<Entry>, Vec<Timestamp>) = past.into_iter().unzip();
    insert_all!(tx.db, ledger::table, entries)?;
    let mut days = BTreeMap::<_, Vec<_>>::new();
    for (entry, ended) in entries.iter().zip(ends) {
        let (day, _) = utc_period(muster_api::BudgetPeriod::Day, ended)?;
        days.entry((entry.workspace_id, day)).or_default().push((entry.agent_id, entry.amount()));
    }
    days.into_iter().try_for_each(|((workspace, day), amounts)| daily::book(tx, workspace, day, amounts))
}

/// The issue as it is, and with what its runs have cost. `None` while it is in the trash.
pub(crate) fn costed(db: &mut Db, actor: &Actor, issue: IssueId) -> Result<Option<(IssueRow, IssueRow)>> {
    Ok(all_costed(db, actor, &[issue.into()])?.pop())
}

pub(crate) fn all_costed(db: &mut Db, actor: &Actor, ids: &[AnyId]) -> Result<Vec<(IssueRow, IssueRow)>> {
    let spent: Vec<(Option<IssueId>, Json<Vec<ModelUsage>>)> = ledger::table
        .filter(ledger::issue_id.eq_any(ids))
        .select((ledger::issue_id, ledger::models))
        .load(db)?;
    let costed = |before: IssueRow| {
        let mut after = before.clone();
        let own = spent.iter().filter(|(issue, _)| *issue == Some(before.id));
        let mut models = own.flat_map(|(_, models)| models.iter());
        after.cost_ticks =
            models.clone().filter_map(|usage| usage.cost_usd_ticks).reduce(i64::saturating_add);
        after.amend_badges(|badges| {
            badges.cost_is_estimate = models.any(|it| it.cost_source == CostSource::Estimated)
        });
        (before, after)
    };
    Ok(issues::rows(db, actor, ids)?.into_iter().map(costed).collect())
}

pub(crate) fn running(db: &mut Db, actor: &Actor) -> Result<Vec<Entry>> {
    let running = ledger::workspace_id.eq(actor.workspace()).and(ledger::metered_at.is_not_null());
    Ok(ledger::table.filter(running).load(db)?)
}

/// Meters every run that is under way, and gives each with the time that this added.
pub(crate) fn meter_running(tx: &mut Tx, actor: &Actor) -> Result<Vec<(Entry, Amount)>> {
    let now = tx.now;
    let meter = |mut entry: Entry| {
        let before = entry.amount();
        entry.meter(now);
        let added = entry.amount() - before;
        (entry, added)
    };
    let metered: Vec<_> = running(tx.db, actor)?.into_iter().map(meter).collect();
    // One statement for them all, as the workspace's other commands wait meanwhile.
    let behind = ledger::workspace_id.eq(actor.workspace()).and(ledger::metered_at.lt(now));
    let micros = now.into_sql::<BigInt>() - ledger::metered_at.assume_not_null();
    diesel::update(ledger::table.filter(behind))
        .set((ledger::millis.eq(ledger::millis + micros / 1_000_i64), ledger::metered_at.eq(now)))
        .execute(tx.db)?;
    daily::book(tx, actor.workspace(), now, metered.iter().map(|(entry, added)| (entry.agent_id, *added)))?;
    Ok(metered)
}

/// Walks the entries of a span of time, newest first, without holding them all.
#[derive(Debug, Clone)]
pub(crate) struct Cursor {
    since: Timestamp,
    /// The entries to come sort before this.
    before: Option<(Timestamp, RunId)>,
    agent: Option<AgentId>,
    project: Option<ProjectId>,
    user: Option<UserId>,
}

impl Cursor {
    pub fn between(since: Timestamp, until: Timestamp) -> Self {
        Self {
            since,
            before: Some((until, RunId(uuid::Uuid::nil()))),
            agent: None,
            project: None,
            user: None,
        }
    }

    /// Empty once there are no more.
    pub fn next(&mut self, db: &mut Db, actor: &Actor, limit: i64) -> Result<Vec<Entry>> {
        let entries = self.page(db, actor, 0, limit)?;
        let last = entries.last().filter(|_| entries.len() as i64 == limit);
        self.before = last.map(|entry| (entry.began_at, entry.run_id));
        Ok(entries)
    }

    /// Some of the entries to come, without moving on.
    fn page(&self, db: &mut Db, actor: &Actor, offset: i64, limit: i64) -> Result<Vec<Entry>> {
        let Some(rest) = self.rest(actor) else { return Ok(Vec::new()) };
        let newest_first = (ledger::began_at.desc(), ledger::run_id.desc());
        Ok(rest.order(newest_first).offset(offset).limit(limit).load(db)?)
    }

    fn count(&self, db: &mut Db, actor: &Actor) -> Result<i64> {
        Ok(self.rest(actor).map_or(Ok(0), |rest| rest.count().get_result(db))?)
    }

    fn rest(&self, actor: &Actor) -> Option<ledger::BoxedQuery<'_, Backend>> {
        let (time, run) = self.before?;
        let mut query = ledger::table
            .filter(ledger::workspace_id.eq(actor.workspace()))
            .filter(ledger::began_at.ge(self.since).and(ledger::began_at.le(time)))
            .filter(ledger::began_at.lt(time).or(ledger::run_id.lt(run)))
            .into_boxed();
        query = any_of!(query, ledger::agent_id, self.agent.as_slice());
        query = any_of!(query, ledger::project_id, self.project.as_slice());
        Some(any_of!(query, ledger::user_id, self.user.as_slice()))
    }

    fn for_each(mut self, db: &mut Db, actor: &Actor, mut visit: impl FnMut(Entry)) -> Result<()> {
        while self.before.is_some() {
            self.next(db, actor, 2_000)?.into_iter().for_each(&mut visit);
        }
        Ok(())
    }
}
