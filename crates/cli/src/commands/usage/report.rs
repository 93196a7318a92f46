use std::time::Duration;

use anyhow::Result;
use muster_api::{FailureCount, UsageDimension, UsageReport, UsageRunList, UsageTotals};

use crate::output::{self, Details, Table, human};

pub fn print(report: &UsageReport, by: UsageDimension) -> Result<()> {
    let days = format!("{} to {} ({})", report.from, report.to, report.timezone);
    if report.total.task_count == 0 {
        return output::print(format!("No runs from {days}."));
    }
    summary(Details::default().field("Days", days), &report.total, &report.failures).print()?;
    let (heading, groups) = match by {
        UsageDimension::Day => ("DAY", &report.by_day),
        UsageDimension::Agent | UsageDimension::Run => ("AGENT", &report.by_agent),
        UsageDimension::Project => ("PROJECT", &report.by_project),
        UsageDimension::Model => ("MODEL", &report.by_model),
        UsageDimension::Person => ("PERSON", &report.by_person),
    };
    let mut table = Table::new([heading, "RUNS", "FAILED", "TIME", "TOKENS", "COST"]);
    for group in groups.iter().filter(|group| group.totals.task_count > 0) {
        let counts = [group.totals.task_count, group.totals.failed_task_count].map(human::number);
        table.row([group.name.clone()].into_iter().chain(counts).chain(amounts(&group.totals)));
    }
    output::print("")?;
    table.print_or("No run has reported usage.")?;
    if report.total.unpriced_tokens > 0 {
        output::hint(
            "`muster usage report --by model` shows what has no price, and `muster usage price set` gives it one.",
        );
    }
    Ok(())
}

pub fn print_runs(runs: &UsageRunList, offset: u32) -> Result<()> {
    let mut table = Table::new(["ID", "STARTED", "AGENT", "ISSUE", "STATUS", "TIME", "TOKENS", "COST"]);
    for run in &runs.tasks {
        let cells = [
            run.task_id.map(|id| id.short()).unwrap_or_default(),
            human::when(run.started_at),
            run.agent_name.clone(),
            if run.is_chat { "a chat".to_owned() } else { run.issue_identifier.clone().unwrap_or_default() },
            run.status.to_string(),
        ];
        table.row(cells.into_iter().chain(amounts(&run.totals)));
    }
    table.print_or("No runs on those days.")?;
    let shown = i64::from(offset) + runs.tasks.len() as i64;
    if shown < runs.total {
        output::note(format!(
            "{} more: pass --offset {shown}, or use `muster usage export`.",
            runs.total - shown
        ));
    }
    Ok(())
}

pub fn summary(details: Details, total: &UsageTotals, failures: &[FailureCount]) -> Details {
    let some = |count: i64| Some(count).filter(|count| *count > 0);
    let failures: Vec<_> = failures.iter().map(|it| format!("{} {}", it.task_count, it.reason)).collect();
    let [time, _, cost] = amounts(total);
    details
        .field("Runs", human::number(total.task_count))
        .field("Failures", failures.join(", "))
        .field("Time", time)
        .field("Tokens", human::tokens(total.tokens))
        .field("Cost", cost)
        .optional("Of which estimated", some(total.estimated_usd_ticks).map(human::dollars))
        .optional("Tokens with no price", some(total.unpriced_tokens).map(human::number))
        .optional("Runs of unknown usage", some(total.unreported_task_count).map(human::number))
}

/// Time, tokens and cost.
pub fn amounts(totals: &UsageTotals) -> [String; 3] {
    let tokens = match totals.tokens.total() {
        0 if totals.is_partial() => "unknown".to_owned(),
        tokens => human::number(tokens),
    };
    [human::duration(Duration::from_secs(totals.seconds.unsigned_abs())), tokens, human::total_cost(totals)]
}
