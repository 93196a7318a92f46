use anyhow::Result;
use muster_api::{Message, MessageQuery, RetryRun, RunId};
use muster_client::Client;

use super::{Target, assign, parse_reference};
use crate::commands::run_view;
use crate::output::{self, IdStyle, JsonByDefault, TableByDefault};
use crate::session::Session;

#[derive(clap::Args)]
pub struct ListArgs {
    #[command(flatten)]
    issue: Target,
    #[command(flatten)]
    ids: IdStyle,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn list(args: ListArgs, session: &Session<'_>) -> Result<()> {
    let runs = session.client.issue_runs(&args.issue.key).await?;
    args.output.show(&runs, run_view::table(&runs, args.ids)).await
}

#[derive(clap::Args)]
pub struct RerunArgs {
    #[command(flatten)]
    issue: Target,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn rerun(args: RerunArgs, session: &Session<'_>) -> Result<()> {
    let run = session.client.rerun(&args.issue.key).await?;
    args.output.show(&run, run_view::table(std::slice::from_ref(&run), IdStyle::default())).await?;
    output::note(assign::progress(&run));
    Ok(())
}

#[derive(clap::Args)]
struct RunTarget {
    /// The run's id, whole or as a table shows it
    run: String,
    /// The run's issue, which finds an older run by its first digits
    #[arg(long, value_parser = parse_reference)]
    issue: Option<String>,
}

impl RunTarget {
    async fn id(&self, session: &Session<'_>) -> Result<RunId> {
        session.run_id(&self.run, self.issue.as_deref()).await
    }
}

#[derive(clap::Args)]
pub struct RetryArgs {
    #[command(flatten)]
    run: RunTarget,
    /// Start a new conversation, and do not wait for a branch on a machine that is away
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn retry(args: RetryArgs, session: &Session<'_>) -> Result<()> {
    let run = session.client.retry_run(args.run.id(session).await?, RetryRun { fresh: args.fresh }).await?;
    args.output.show(&run, run_view::table(std::slice::from_ref(&run), IdStyle::default())).await?;
    output::note(assign::progress(&run));
    Ok(())
}

#[derive(clap::Args)]
pub struct MessagesArgs {
    #[command(flatten)]
    run: RunTarget,
    /// Only the messages after this number
    #[arg(long, value_name = "SEQ", default_value_t = 0)]
    since: i64,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn messages(args: MessagesArgs, session: &Session<'_>) -> Result<()> {
    let messages = transcript(&session.client, args.run.id(session).await?, args.since).await?;
    let mut steps = messages.iter().filter_map(|message| run_view::step(&message.step));
    args.output.show(&messages, async { steps.try_for_each(output::print) }).await
}

/// Every message after `since`, however many pages that takes.
pub async fn transcript(client: &Client, run: RunId, since: i64) -> muster_client::Result<Vec<Message>> {
    let mut messages: Vec<Message> = Vec::new();
    loop {
        let since = Some(messages.last().map_or(since, |message| message.seq));
        let page = client.messages(run, &MessageQuery { since, limit: None }).await?;
        messages.extend(page.items);
        if !page.truncated {
            return Ok(messages);
        }
    }
}

#[derive(clap::Args)]
pub struct CancelArgs {
    #[command(flatten)]
    run: RunTarget,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn cancel(args: CancelArgs, session: &Session<'_>) -> Result<()> {
    let run = session.client.cancel_run(args.run.id(session).await?).await?;
    args.output.show(&run, run_view::outcome(&run)).await
}

#[derive(clap::Args)]
pub struct ShowArgs {
    #[command(flatten)]
    run: RunTarget,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn details(args: ShowArgs, session: &Session<'_>) -> Result<()> {
    let run = session.client.run(args.run.id(session).await?).await?;
    args.output.show(&run, run_view::outcome(&run)).await
}

pub async fn causes(args: ShowArgs, session: &Session<'_>) -> Result<()> {
    let runs = session.client.chain(args.run.id(session).await?).await?;
    args.output.show(&runs, run_view::table(&runs, IdStyle::default())).await
}
