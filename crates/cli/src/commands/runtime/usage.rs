use anyhow::Result;
use muster_api::PeriodQuery;

use super::Target;
use crate::output::{Table, human};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// How many days back to look, up to 365
    #[arg(long, value_name = "N", default_value = "90")]
    days: Option<u16>,
}

pub async fn by_day(Args { target, days }: Args, session: &Session<'_>) -> Result<()> {
    let id = session.runtime_id(&target.runtime).await?;
    let rows = session.client.runtime_usage(id, &PeriodQuery { days }).await?;
    let mut table = Table::new(["DATE", "MODEL", "TOKENS", "COST"]);
    for row in &rows {
        let (tokens, cost) =
            (human::tokens(row.usage.tokens), human::run_cost(std::slice::from_ref(&row.usage)));
        table.row([row.date.clone(), row.usage.model.clone(), tokens, cost]);
    }
    target.output.show(&rows, async { table.print_or("No run has reported usage in that time.") }).await
}

pub async fn by_hour(Args { target, days }: Args, session: &Session<'_>) -> Result<()> {
    let id = session.runtime_id(&target.runtime).await?;
    let hours = session.client.runtime_activity(id, &PeriodQuery { days }).await?;
    let mut table = Table::new(["HOUR (UTC)", "RUNS"]);
    for hour in &hours {
        table.row([format!("{:02}:00", hour.hour), human::number(hour.count)]);
    }
    target.output.show(&hours, async { table.print_or("No run has started in that time.") }).await
}
