//! One walk of the ledger feeds every breakdown, so each equals the total even while runs report.

use std::cmp::Reverse;
use std::collections::HashMap;

use muster_api::{
    AgentId, AnyId, FailureCount, FailureReason, ProjectId, UsageGroup, UsageQuery, UsageReport,
    UsageRunList, UsageTotals, UserId,
};

use super::calendar::Days;
use super::names::Names;
use super::{Entry, totals_of};
use crate::{Actor, Db, Result};

#[derive(Default)]
pub(super) struct Tally {
    pub total: UsageTotals,
    by_day: HashMap<usize, UsageTotals>,
    pub by_agent: HashMap<AgentId, UsageTotals>,
    by_project: HashMap<Option<ProjectId>, UsageTotals>,
    by_model: HashMap<String, UsageTotals>,
    by_person: HashMap<UserId, UsageTotals>,
    failures: HashMap<FailureReason, i64>,
}

impl Tally {
    pub fn add(&mut self, days: &Days, entry: &Entry) {
        let totals = entry.totals();
        self.total += totals;
        *self.by_day.entry(days.place_of(entry.began_at)).or_default() += totals;
        *self.by_agent.entry(entry.agent_id).or_default() += totals;
        *self.by_project.entry(entry.project_id).or_default() += totals;
        *self.by_person.entry(entry.user_id).or_default() += totals;
        if let Some(reason) = entry.failure_reason {
            *self.failures.entry(reason).or_default() += 1;
        }
        for rows in entry.models.chunk_by(|one, next| one.model == next.model) {
            let UsageTotals { seconds, task_count, completed_task_count, failed_task_count, .. } = totals;
            *self.by_model.entry(rows[0].model.clone()).or_default() += UsageTotals {
                seconds,
                task_count,
                completed_task_count,
                failed_task_count,
                ..totals_of(rows)
            };
        }
    }

    pub fn failures(&self) -> Vec<FailureCount> {
        let counts = self.failures.iter().map(|(&reason, &task_count)| FailureCount { reason, task_count });
        let mut counts: Vec<_> = counts.collect();
        counts.sort_by_key(|count| (Reverse(count.task_count), count.reason.as_str()));
        counts
    }
}

pub fn report(db: &mut Db, actor: &Actor, query: &UsageQuery) -> Result<UsageReport> {
    let days = Days::of(query)?;
    let mut tally = Tally::default();
    days.cursor(query).for_each(db, actor, |entry| tally.add(&days, &entry))?;
    let names = Names::load(db, actor)?;
    let day = |(place, date): (usize, jiff::civil::Date)| UsageGroup {
        id: None,
        name: date.to_string(),
        totals: tally.by_day.get(&place).copied().unwrap_or_default(),
    };
    Ok(UsageReport {
        from: days.first.to_string(),
        to: days.last.to_string(),
        timezone: days.zone.iana_name().unwrap_or("UTC").to_owned(),
        total: tally.total,
        failures: tally.failures(),
        by_day: days.dates().enumerate().map(day).collect(),
        by_agent: ranked(tally.by_agent, |id| (Some(id.into()), names.agent(id))),
        by_project: ranked(tally.by_project, |id| (id.map(AnyId::from), names.project(id))),
        by_model: ranked(tally.by_model, |model| (None, model)),
        by_person: ranked(tally.by_person, |id| (Some(id.into()), names.person(id))),
    })
}

/// The runs that the report for the same query adds up.
pub fn runs(db: &mut Db, actor: &Actor, query: &UsageQuery) -> Result<UsageRunList> {
    let (offset, limit) = (query.offset.unwrap_or(0), query.limit.unwrap_or(100).min(1_000));
    let cursor = Days::of(query)?.cursor(query);
    let (entries, total) = (cursor.page(db, actor, offset.into(), limit.into())?, cursor.count(db, actor)?);
    Ok(UsageRunList { tasks: Names::load(db, actor)?.runs(db, actor, entries)?, total })
}

/// Sorts the dearest first. On a subscription nothing has a cost, and tokens decide.
pub(super) fn rank(totals: &UsageTotals) -> Reverse<[i64; 3]> {
    Reverse([totals.cost_usd_ticks, totals.tokens.total(), totals.task_count])
}

fn ranked<K>(sums: HashMap<K, UsageTotals>, name: impl Fn(K) -> (Option<AnyId>, String)) -> Vec<UsageGroup> {
    let group = |(key, totals)| {
        let (id, name) = name(key);
        UsageGroup { id, name, totals }
    };
    let mut groups: Vec<_> = sums.into_iter().map(group).collect();
    groups.sort_by_cached_key(|group| (rank(&group.totals), group.name.clone(), group.id.map(|id| id.0)));
    groups
}
