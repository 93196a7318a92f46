//! What a leader runs.

use anyhow::Result;
use muster_api::{Assignment, Delegation, Evaluation, EvaluationOutcome, FinishLeading};

use crate::flags::one_of;
use crate::output::{self, TableByDefault};
use crate::session::Session;

#[derive(clap::Args)]
pub struct DelegateArgs {
    /// A member, by name or id, and what it is to do; may be repeated
    #[arg(long, required = true, num_args = 2, value_names = ["NAME", "TASK"], allow_hyphen_values = true)]
    to: Vec<String>,
    /// Why the work is divided like this, for the timeline
    #[arg(long, allow_hyphen_values = true)]
    reason: String,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn delegate(args: DelegateArgs, session: &Session<'_>) -> Result<()> {
    let assignment = |pair: &[String]| Assignment { member: pair[0].clone(), task: pair[1].clone() };
    let delegation =
        Delegation { assignments: args.to.chunks_exact(2).map(assignment).collect(), reason: args.reason };
    let comment = session.client.delegate(&delegation).await?;
    let sentence = "Delegated. End your turn now: you will be woken when they have all ended.";
    args.output.show(&comment, async { output::print(sentence) }).await
}

#[derive(clap::Args)]
pub struct FinishArgs {
    /// What to post in place of your last message
    #[arg(allow_hyphen_values = true)]
    summary: Option<String>,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn finish(args: FinishArgs, session: &Session<'_>) -> Result<()> {
    let run = session.client.finish_leading(&FinishLeading { summary: args.summary }).await?;
    args.output.show(&run, async { output::print("Finished. End your turn now.") }).await
}

#[derive(clap::Args)]
pub struct ActivityArgs {
    /// The issue's key or id
    issue: String,
    /// Whether you handed work out
    #[arg(value_parser = one_of::<EvaluationOutcome>(EvaluationOutcome::NAMES))]
    outcome: EvaluationOutcome,
    /// Why
    #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    reason: String,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn activity(args: ActivityArgs, session: &Session<'_>) -> Result<()> {
    let evaluation = Evaluation { outcome: args.outcome, reason: args.reason };
    let entry = session.client.record_evaluation(&args.issue, &evaluation).await?;
    args.output.show(&entry, async { output::print("Recorded.") }).await
}
