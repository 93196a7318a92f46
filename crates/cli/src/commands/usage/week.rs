use anyhow::Result;
use muster_api::{WeekQuery, WeekReport};

use super::Zone;
use super::report::{amounts, summary};
use crate::output::{self, Details, Table, TableByDefault, human};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// Any day of the week, as YYYY-MM-DD or today-7; this week if not given
    #[arg(long, value_name = "DAY")]
    date: Option<String>,
    #[command(flatten)]
    zone: Zone,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn run(Args { date, zone, output }: Args, session: &Session<'_>) -> Result<()> {
    let week = session.client.usage_week(&WeekQuery { date: zone.day(date)?, timezone: zone.name() }).await?;
    output.show(&week, async { print(&week) }).await
}

fn print(week: &WeekReport) -> Result<()> {
    let days = format!("{} to {}", week.from, week.to);
    if week.total.task_count == 0 {
        return output::print(format!("No runs from {days}."));
    }
    let before =
        format!("{}, {}", human::count(week.previous.task_count, "run"), human::total_cost(&week.previous));
    summary(Details::default().field("Week", days), &week.total, &week.failures)
        .field("The week before", before)
        .print()?;
    for agent in &week.agents {
        let [time, _, cost] = amounts(&agent.totals);
        let (runs, issues) =
            (human::count(agent.totals.task_count, "run"), human::count(agent.issue_count, "issue"));
        output::print(format!(
            "\n{}: {runs}, {issues} ({} done), {time}, cost {cost}",
            agent.agent_name, agent.done_count
        ))?;
        let mut table = Table::new(["KEY", "TITLE", "STATUS", "TIME", "TOKENS", "COST"]);
        for issue in &agent.issues {
            let heading = [&issue.identifier, &issue.title, &issue.status].map(String::clone);
            table.row(heading.into_iter().chain(amounts(&issue.totals)));
        }
        table.print_or("No work on issues.")?;
        let left_out = agent.issue_count - agent.issues.len() as i64;
        if left_out > 0 {
            output::print(format!("And {left_out} that cost less; `muster usage export` has every run."))?;
        }
    }
    Ok(())
}
