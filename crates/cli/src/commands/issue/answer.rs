//! `answer` and `continue`: what lets an agent that waits for a person go on.

use anyhow::{Context, Result, bail};
use clap::ArgGroup;
use muster_api::{Comment, CommentId, CommentQuery, QuestionState, WaitReason};

use super::{Target, assign, comment};
use crate::commands::run_view;
use crate::error::Problem;
use crate::output::{self, IdStyle, JsonByDefault};
use crate::session::Session;

#[derive(clap::Args)]
#[command(group(ArgGroup::new("reply").required(true)))]
pub struct AnswerArgs {
    #[command(flatten)]
    issue: Target,
    /// The answer; for a plan, what to change
    #[arg(group = "reply")]
    text: Option<String>,
    /// One of the question's options, by its number
    #[arg(long, value_name = "N", group = "reply")]
    option: Option<usize>,
    /// Approve the plan
    #[arg(long, group = "reply")]
    approve: bool,
    /// The comment to answer, if several wait
    #[arg(long, value_name = "ID")]
    question: Option<CommentId>,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn answer(args: AnswerArgs, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    let asked = match args.question {
        Some(id) => client.comment(id).await?,
        None => only_question(&args.issue.key, session).await?,
    };
    let options = asked.question.map(|question| question.options).unwrap_or_default();
    let chosen = args.option.map(|number| {
        options.get(number.wrapping_sub(1)).cloned().with_context(|| {
            Problem::new(format!("the question has {} options, so no number {number}", options.len()))
                .hint(format!("Read it with `muster issue comment list {}`.", args.issue.key))
        })
    });
    let reply = match chosen.transpose()?.or(args.text) {
        Some(text) => client.answer(asked.id, &text).await?,
        None => client.approve_plan(asked.id).await?,
    };
    args.output.show(&reply, comment::conversation(std::slice::from_ref(&reply), session)).await
}

async fn only_question(key: &str, session: &Session<'_>) -> Result<Comment> {
    let mut open = session.client.comments_where(key, &CommentQuery::default()).await?.items;
    open.retain(|comment| comment.question.as_ref().is_some_and(|it| it.state == QuestionState::Open));
    if open.len() > 1 {
        let ids: Vec<_> = open.iter().map(|comment| comment.id.to_string()).collect();
        bail!(
            Problem::new(format!("{key} has {} open questions: {}", ids.len(), ids.join(", ")))
                .hint("Choose one with --question.")
        );
    }
    open.pop().with_context(|| {
        Problem::new(format!("{key} has no open question or plan")).hint("Use `muster issue comment add`.")
    })
}

#[derive(clap::Args)]
pub struct ContinueArgs {
    #[command(flatten)]
    issue: Target,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn continue_chain(args: ContinueArgs, session: &Session<'_>) -> Result<()> {
    let mut held = session.client.issue_runs(&args.issue.key).await?;
    held.retain(|run| run.wait.as_ref().is_some_and(|wait| wait.reason == WaitReason::ChainLimit));
    if held.is_empty() {
        bail!(Problem::new(format!("no run on {} is held by the chain limit", args.issue.key)));
    }
    for run in &mut held {
        *run = session.client.continue_chain(run.id).await?;
    }
    args.output.show(&held, run_view::table(&held, IdStyle::default())).await?;
    held.iter().map(assign::progress).for_each(output::note);
    Ok(())
}
