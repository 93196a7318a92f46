//! Usage as CSV. Runs come a chunk at a time, so that no export holds a connection or its whole text.

use muster_api::{TICKS_PER_DOLLAR, UsageDimension, UsageGroup, UsageQuery, UsageRun, UsageTotals};

use super::calendar::Days;
use super::names::Names;
use super::{Cursor, report};
use crate::spreadsheet::{self, text};
use crate::{Actor, Db, Result};

const RUN_HEADINGS: [&str; 10] =
    ["Run", "Started", "Agent", "Issue", "Title", "Project", "Person", "Status", "Failure", "Models"];
const TOTAL_HEADINGS: [&str; 12] = [
    "Runs",
    "Completed",
    "Failed",
    "Runs of unknown usage",
    "Seconds",
    "Input tokens",
    "Output tokens",
    "Cache read tokens",
    "Cache write tokens",
    "Cost (USD)",
    "Of which estimated (USD)",
    "Tokens of unknown cost",
];

/// The rows that follow an export's beginning.
pub struct Rest(Option<(Days, Cursor, Names)>);

pub fn begin(db: &mut Db, actor: &Actor, query: &UsageQuery) -> Result<(Vec<u8>, Rest)> {
    let heading = |first: &[&'static str]| spreadsheet::heading(first.iter().copied().chain(TOTAL_HEADINGS));
    let (name, groups) = match query.by.unwrap_or_default() {
        UsageDimension::Run => {
            let days = Days::of(query)?;
            let cursor = days.cursor(query);
            return Ok((heading(&RUN_HEADINGS)?, Rest(Some((days, cursor, Names::load(db, actor)?)))));
        }
        UsageDimension::Day => ("Day", report(db, actor, query)?.by_day),
        UsageDimension::Agent => ("Agent", report(db, actor, query)?.by_agent),
        UsageDimension::Project => ("Project", report(db, actor, query)?.by_project),
        UsageDimension::Model => ("Model", report(db, actor, query)?.by_model),
        UsageDimension::Person => ("Person", report(db, actor, query)?.by_person),
    };
    let rows = groups.into_iter().map(|UsageGroup { name, totals, .. }| row([name], totals));
    Ok(([heading(&[name])?, spreadsheet::rows(rows)?].concat(), Rest(None)))
}

impl Rest {
    pub fn next_rows(&mut self, db: &mut Db, actor: &Actor) -> Result<Option<Vec<u8>>> {
        let Some((days, cursor, names)) = &mut self.0 else { return Ok(None) };
        let entries = cursor.next(db, actor, 1_000)?;
        if entries.is_empty() {
            return Ok(None);
        }
        spreadsheet::rows(names.runs(db, actor, entries)?.into_iter().map(|run| run_row(run, days))).map(Some)
    }
}

fn run_row(run: UsageRun, days: &Days) -> Vec<String> {
    let mut models: Vec<_> = run.usage.iter().map(|usage| usage.model.as_str()).collect();
    models.dedup();
    let cells: [_; RUN_HEADINGS.len()] = [
        run.task_id.map(|id| id.to_string()),
        Some(spreadsheet::time(run.started_at, &days.zone)),
        Some(run.agent_name),
        run.issue_identifier,
        run.issue_title.or_else(|| run.is_chat.then(|| "A chat".to_owned())),
        run.project_name,
        Some(run.user_name),
        Some(run.status.to_string()),
        run.failure_reason.map(|reason| reason.to_string()),
        Some(models.join(", ")),
    ];
    row(cells.map(Option::unwrap_or_default), run.totals)
}

fn row(names: impl IntoIterator<Item = String>, totals: UsageTotals) -> Vec<String> {
    let tokens = totals.tokens;
    let cells: [_; TOTAL_HEADINGS.len()] = [
        totals.task_count.to_string(),
        totals.completed_task_count.to_string(),
        totals.failed_task_count.to_string(),
        totals.unreported_task_count.to_string(),
        totals.seconds.to_string(),
        tokens.input_tokens.to_string(),
        tokens.output_tokens.to_string(),
        tokens.cache_read_tokens.to_string(),
        tokens.cache_write_tokens.to_string(),
        // An unknown cost is an empty cell, never a zero.
        if totals.cost_usd_ticks == 0 && totals.is_partial() {
            String::new()
        } else {
            dollars(totals.cost_usd_ticks)
        },
        dollars(totals.estimated_usd_ticks),
        totals.unpriced_tokens.to_string(),
    ];
    names.into_iter().map(text).chain(cells).collect()
}

/// Exact, so that a column adds up to the report's total.
fn dollars(ticks: i64) -> String {
    let fraction = format!("{:010}", ticks % TICKS_PER_DOLLAR);
    format!("{}.{:0<2}", ticks / TICKS_PER_DOLLAR, fraction.trim_end_matches('0'))
}
