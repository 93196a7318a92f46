//! What the agents did in a week.

use std::collections::HashMap;

use muster_api::{
    AgentId, AgentWeek, IssueId, IssueWeek, StatusCategory, UsageQuery, UsageTotals, WeekQuery, WeekReport,
};

use super::calendar::Days;
use super::names::{Heading, Names, headings};
use super::report::{Tally, rank};
use crate::{Actor, Db, Result};

const ISSUES_EACH: usize = 50;

pub fn week(db: &mut Db, actor: &Actor, query: &WeekQuery) -> Result<WeekReport> {
    let (days, everything) = (Days::week(query)?, UsageQuery::default());
    let mut previous = UsageTotals::default();
    days.week_before()?.cursor(&everything).for_each(db, actor, |entry| previous += entry.totals())?;

    let mut tally = Tally::default();
    let mut worked_on = HashMap::<AgentId, HashMap<IssueId, UsageTotals>>::new();
    days.cursor(&everything).for_each(db, actor, |entry| {
        tally.add(&days, &entry);
        if let Some(issue) = entry.issue_id {
            *worked_on.entry(entry.agent_id).or_default().entry(issue).or_default() += entry.totals();
        }
    })?;

    let names = Names::load(db, actor)?;
    let headings = headings(db, actor, worked_on.values().flat_map(HashMap::keys).copied().collect())?;
    let mut agents = Vec::new();
    for (&agent_id, &totals) in &tally.by_agent {
        let mut issues = listed(actor, &headings, &worked_on.remove(&agent_id).unwrap_or_default());
        let done = issues.iter().filter(|issue| issue.status_category == StatusCategory::Done);
        let (issue_count, done_count) = (issues.len() as i64, done.count() as i64);
        issues.truncate(ISSUES_EACH);
        agents.push(AgentWeek {
            agent_id,
            agent_name: names.agent(agent_id),
            totals,
            issue_count,
            done_count,
            issues,
        });
    }
    agents.sort_by_cached_key(|agent| (rank(&agent.totals), agent.agent_name.clone()));
    Ok(WeekReport {
        from: days.first.to_string(),
        to: days.last.to_string(),
        total: tally.total,
        previous,
        agents,
        failures: tally.failures(),
    })
}

fn listed(
    actor: &Actor,
    headings: &HashMap<IssueId, Heading>,
    sums: &HashMap<IssueId, UsageTotals>,
) -> Vec<IssueWeek> {
    let mut headings = Vec::from_iter(sums.keys().filter_map(|id| Some((*id, headings.get(id)?))));
    headings.sort_by_cached_key(|(id, heading)| (rank(&sums[id]), heading.number));
    let issues = headings.into_iter().map(|(issue_id, heading)| IssueWeek {
        issue_id,
        identifier: actor.issue_key(heading.number),
        title: heading.title.clone(),
        status: heading.status.clone(),
        status_category: heading.category,
        totals: sums[&issue_id],
    });
    issues.collect()
}
