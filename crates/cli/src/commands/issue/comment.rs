use anyhow::{Context, Result};
use clap::Subcommand;
use muster_api::{Comment, CommentId, CommentType, CreateComment, JsonObject};
use serde_json::Value;

use super::{Target, assign};
use crate::env;
use crate::error::Problem;
use crate::output::{self, JsonByDefault, TableByDefault, Text, human, style};
use crate::session::Session;
use crate::text_flags::{FileScope, text_flags};

#[derive(Subcommand)]
pub enum Command {
    /// Print an issue's comments, oldest first
    List(ListArgs),
    /// Comment on an issue; a person's comment wakes the assigned agent
    Add(AddArgs),
}

#[derive(clap::Args)]
pub struct ListArgs {
    #[command(flatten)]
    issue: Target,
    /// Leave out of the JSON what is empty or says nothing new
    #[arg(long)]
    compact: bool,
    #[command(flatten)]
    output: TableByDefault,
}

text_flags!(Content, "content", "The comment, in Markdown");

#[derive(clap::Args)]
pub struct AddArgs {
    #[command(flatten)]
    issue: Target,
    #[command(flatten)]
    content: Content,
    #[command(flatten)]
    files: FileScope,
    /// The id of the comment that this replies to
    #[arg(long, value_name = "ID")]
    parent: Option<CommentId>,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    match command {
        Command::List(args) => list(args, session).await,
        Command::Add(args) => add(args, session).await,
    }
}

async fn list(args: ListArgs, session: &Session<'_>) -> Result<()> {
    let comments = session.client.comments(&args.issue.key).await?;
    if args.compact && args.output.is_json() {
        output::print_json(&comments.items.iter().map(compact).collect::<Result<Vec<_>>>()?)?;
    } else {
        args.output.show(&comments.items, conversation(&comments.items, session)).await?;
    }
    if comments.truncated {
        let read = human::number(comments.items.len());
        output::warn(format!("older comments are left out: the server sends only the newest {read}"));
    }
    Ok(())
}

async fn add(args: AddArgs, session: &Session<'_>) -> Result<()> {
    let content = args.content.source().prose(args.files)?.context(
        Problem::new("the comment has no text").hint("Pass --content, --content-file or --content-stdin."),
    )?;
    let new = CreateComment { content, parent_id: args.parent };
    let comment = session.client.add_comment(&args.issue.key, &new).await?;
    args.output.show(&comment, conversation(std::slice::from_ref(&comment), session)).await?;
    // The comment is saved, so not learning who reads it is no failure.
    let runs = session.client.issue_runs(&args.issue.key).await.unwrap_or_default();
    if let Some(run) = runs.iter().find(|run| run.status.is_active()).filter(|_| !env::inside_run()) {
        output::note(assign::progress(run));
    }
    Ok(())
}

fn compact(comment: &Comment) -> Result<JsonObject> {
    let mut fields: JsonObject = serde_json::from_value(serde_json::to_value(comment)?)?;
    fields.retain(|name, value| match name.as_str() {
        "issue_id" | "source_task_id" => false,
        "updated_at" => comment.updated_at != comment.created_at,
        _ => !value.is_null() && *value != Value::Array(Vec::new()),
    });
    Ok(fields)
}

/// Comments are for reading, so unlike a table's rows they are never cut.
async fn conversation(comments: &[Comment], session: &Session<'_>) -> Result<()> {
    if comments.is_empty() {
        output::note("No comments yet.");
        return Ok(());
    }
    let actors = session.actors().await?;
    for (index, comment) in comments.iter().enumerate() {
        let verb = match (comment.kind, comment.parent_id) {
            (CommentType::Question, _) => "asked".to_owned(),
            (CommentType::Blocker, _) => "reported a blocker".to_owned(),
            (_, Some(parent)) => format!("replied to {}", parent.short()),
            (_, None) => "commented".to_owned(),
        };
        let author = actors.name(Some(comment.author_type), Some(comment.author_id));
        output::print(
            Text::from(if index == 0 { "" } else { "\n" })
                + Text::styled(style::STRONG, author)
                + format!(" {verb} {}  ", human::when(comment.created_at))
                + Text::styled(style::FAINT, comment.id.to_string())
                + format!("\n{}", comment.content.trim_end()).replace('\n', "\n  "),
        )?;
    }
    Ok(())
}
