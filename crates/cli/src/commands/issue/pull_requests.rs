use anyhow::Result;

use super::Target;
use crate::output::{self, TableByDefault};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    issue: Target,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn run(args: Args, session: &Session<'_>) -> Result<()> {
    let list = session.client.pull_requests(&args.issue.key).await?;
    args.output
        .show(&list, async { output::print(output::human::count(list.pull_requests.len(), "pull request")) })
        .await
}
