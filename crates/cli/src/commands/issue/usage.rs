use anyhow::Result;
use muster_api::{IssueUsage, Tokens};

use super::Target;
use crate::output::{self, Details, TableByDefault, human};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    issue: Target,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn run(args: Args, session: &Session<'_>) -> Result<()> {
    let usage = session.client.issue_usage(&args.issue.key).await?;
    args.output.show(&usage, details(&usage)).await
}

async fn details(usage: &IssueUsage) -> Result<()> {
    if usage.task_count == 0 {
        return output::print("No run has reported usage.");
    }
    let tokens = Tokens {
        input_tokens: usage.total_input_tokens,
        output_tokens: usage.total_output_tokens,
        cache_read_tokens: usage.total_cache_read_tokens,
        cache_write_tokens: usage.total_cache_write_tokens,
    };
    Details::default()
        .field("Runs", usage.task_count)
        .optional("Runs of unknown usage", Some(usage.unreported_task_count).filter(|count| *count > 0))
        .field("Tokens", human::tokens(tokens))
        .field("Cost", cost(usage))
        .print()
}

pub fn cost(usage: &IssueUsage) -> String {
    let uncosted = [
        usage.uncosted_input_tokens,
        usage.uncosted_output_tokens,
        usage.uncosted_cache_read_tokens,
        usage.uncosted_cache_write_tokens,
    ];
    let cost = human::cost(Some(usage.cost_usd_ticks), uncosted != [0; 4] || usage.unreported_task_count > 0);
    human::marked(cost, usage.estimated_usd_ticks > 0)
}
