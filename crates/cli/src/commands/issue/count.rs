use anyhow::Result;
use muster_api::Grouping;

use super::Filter;
use crate::flags::one_of;
use crate::output::{Table, TableByDefault, human};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// What to count them by
    #[arg(long, value_name = "FIELD", default_value = "status", value_parser = one_of::<Grouping>(Grouping::NAMES))]
    by: Grouping,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn run(args: Args, session: &Session<'_>) -> Result<()> {
    let counts = session.client.issue_groups(args.by, &args.filter.query(session).await?).await?;
    let mut table = Table::new(["GROUP", "ISSUES"]);
    for group in &counts.groups {
        table.row([group.name.clone(), human::number(group.total)]);
    }
    args.output.show(&counts, async { table.print_or("No issues match.") }).await
}
