use anyhow::{Context, Result};
use clap::Subcommand;
use muster_api::{
    ActorType, Comment, CommentId, CommentQuery, CommentType, CreateComment, JsonObject, QuestionState,
    Receipt, ReceiptStatus, UpdateComment, WakeOutcome,
};
use serde_json::Value;

use super::Target;
use crate::commands::attachment::Attachments;
use crate::error::Problem;
use crate::output::{self, JsonByDefault, TableByDefault, Text, human, style};
use crate::session::Session;
use crate::text_flags::{FileScope, text_flags};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Print an issue's comments, oldest first
    List(ListArgs),
    /// Comment on an issue; @name wakes that agent, and otherwise the assignee or the thread's agent is woken
    Add(AddArgs),
    /// Replace the text of a comment of your own
    Edit(EditArgs),
    /// React to a comment with an emoji
    React(ReactArgs),
    /// Take back a reaction
    Unreact(ReactArgs),
    /// Mark the comment that settles its thread
    Resolve(OneArgs),
    /// Reopen a comment's thread
    Unresolve(OneArgs),
    /// Delete a comment and its replies
    Delete {
        /// The comment's id
        id: CommentId,
    },
}

#[derive(clap::Args)]
pub struct OneArgs {
    /// The comment's id
    id: CommentId,
    #[command(flatten)]
    output: JsonByDefault,
}

#[derive(clap::Args)]
pub struct ListArgs {
    #[command(flatten)]
    issue: Target,
    /// Only comments made after this time, such as 2030-01-31T09:00:00Z
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Only the thread that this comment is in
    #[arg(long, value_name = "ID")]
    thread: Option<CommentId>,
    /// With --thread: its first comment and last N replies
    #[arg(long, value_name = "N")]
    tail: Option<usize>,
    /// Only the N most recently active threads
    #[arg(long, value_name = "N")]
    recent: Option<usize>,
    /// With --tail or --recent: the cursor of an earlier page
    #[arg(long, value_name = "TIME")]
    before: Option<String>,
    /// The other half of that cursor
    #[arg(long, value_name = "ID")]
    before_id: Option<CommentId>,
    /// Only the first comment of each thread
    #[arg(long)]
    roots_only: bool,
    /// Cut each comment to 200 characters
    #[arg(long)]
    summary: bool,
    /// Show resolved threads whole
    #[arg(long)]
    full: bool,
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
    attachments: Attachments,
    #[command(flatten)]
    files: FileScope,
    /// The id of the comment that this replies to
    #[arg(long, value_name = "ID")]
    parent: Option<CommentId>,
    /// Do not wake this agent or squad; may be repeated
    #[arg(long, value_name = "NAME")]
    skip: Vec<String>,
    /// Post nothing, and show who would be woken and why
    #[arg(long)]
    dry_run: bool,
    /// Reach a running agent mid-run, which every comment for it does where its CLI can
    #[arg(long = "steer")]
    _steer: bool,
    #[command(flatten)]
    output: JsonByDefault,
}

#[derive(clap::Args)]
pub struct EditArgs {
    #[command(flatten)]
    comment: OneArgs,
    #[command(flatten)]
    content: Content,
    #[command(flatten)]
    attachments: Attachments,
    #[command(flatten)]
    files: FileScope,
    /// Refuse if the comment is no longer at the revision that you read
    #[arg(long, value_name = "N")]
    expected_revision: Option<i64>,
}

#[derive(clap::Args)]
pub struct ReactArgs {
    #[command(flatten)]
    comment: OneArgs,
    /// The emoji itself
    emoji: String,
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    match command {
        Command::List(args) => list(args, session).await,
        Command::Add(args) => add(args, session).await,
        Command::Edit(args) => edit(args, session).await,
        Command::React(ReactArgs { comment, emoji }) => {
            show(&comment, session.client.react(comment.id, &emoji).await?, session).await
        }
        Command::Unreact(ReactArgs { comment, emoji }) => {
            show(&comment, session.client.unreact(comment.id, &emoji).await?, session).await
        }
        Command::Resolve(args) => show(&args, session.client.resolve_comment(args.id).await?, session).await,
        Command::Unresolve(args) => {
            show(&args, session.client.unresolve_comment(args.id).await?, session).await
        }
        Command::Delete { id } => {
            session.client.delete_comment(id).await?;
            output::print(format!("Deleted comment {id} and its replies."))
        }
    }
}

async fn show(args: &OneArgs, comment: Comment, session: &Session<'_>) -> Result<()> {
    args.output.show(&comment, conversation(std::slice::from_ref(&comment), session)).await
}

async fn list(args: ListArgs, session: &Session<'_>) -> Result<()> {
    let mut query = CommentQuery {
        fold: Some(!(args.full || args.roots_only || args.since.is_some() || args.tail.is_some())),
        since: args.since,
        thread: args.thread,
        tail: args.tail,
        recent: args.recent,
        before: args.before,
        before_id: args.before_id,
        roots_only: Some(args.roots_only),
        summary: Some(args.summary),
        ..CommentQuery::default()
    };
    let mut comments = session.client.comments_where(&args.issue.key, &query).await?;
    while let Some(oldest) = comments.items.first().filter(|_| comments.truncated) {
        query.before_seq = Some(oldest.seq);
        let older = session.client.comments_where(&args.issue.key, &query).await?;
        comments.truncated = older.truncated;
        comments.items.splice(..0, older.items);
    }
    if args.compact && args.output.is_json() {
        output::print_json(&comments.items.iter().map(compact).collect::<Result<Vec<_>>>()?)?;
    } else {
        args.output.show(&comments.items, conversation(&comments.items, session)).await?;
    }
    if let Some((before, id)) = comments.earlier {
        output::note(format!("For earlier ones, add --before {before} --before-id {id}"));
    }
    Ok(())
}

async fn add(args: AddArgs, session: &Session<'_>) -> Result<()> {
    let content = args.content.source().prose(args.files)?;
    let mut new = CreateComment { parent_id: args.parent, ..CreateComment::default() };
    for name in &args.skip {
        new.skip_agent_ids.push(session.agent_or_leader(name).await?);
    }
    if args.dry_run {
        new.content = content.unwrap_or_default();
        let wakes = session.client.preview_comment(&args.issue.key, &new).await?;
        let lines: Vec<_> = wakes.iter().map(|wake| &*wake.text).collect();
        let text = if lines.is_empty() { "No agent would be woken.".to_owned() } else { lines.join("\n") };
        if args.output.is_json() {
            output::note(text.clone());
        }
        return args.output.show(&wakes, async { output::print(text) }).await;
    }
    new.attachment_ids = args.attachments.upload(args.files, &session.client).await?;
    new.content =
        content.or_else(|| new.attachment_ids.first().map(|_| String::new())).with_context(no_text)?;
    let comment = session.client.add_comment(&args.issue.key, &new).await?;
    args.output.show(&comment, conversation(std::slice::from_ref(&comment), session)).await?;
    for wake in comment.wakes {
        if wake.outcome == WakeOutcome::Refused { output::warn(wake.text) } else { output::note(wake.text) }
    }
    Ok(())
}

async fn edit(args: EditArgs, session: &Session<'_>) -> Result<()> {
    let content = args.content.source().prose(args.files)?.with_context(no_text)?;
    let attachment_ids = args.attachments.upload(args.files, &session.client).await?;
    let changes = UpdateComment { content, attachment_ids, expected_revision: args.expected_revision };
    show(&args.comment, session.client.update_comment(args.comment.id, &changes).await?, session).await
}

fn no_text() -> Problem {
    Problem::new("the comment has no text").hint("Pass --content, --content-file or --content-stdin.")
}

fn compact(comment: &Comment) -> Result<JsonObject> {
    let mut fields: JsonObject = serde_json::from_value(serde_json::to_value(comment)?)?;
    fields.retain(|name, value| match name.as_str() {
        "issue_id" | "source_task_id" | "seq" => false,
        "updated_at" => comment.updated_at != comment.created_at,
        _ => !value.is_null() && *value != Value::Array(Vec::new()),
    });
    Ok(fields)
}

/// Comments are for reading, so unlike a table's rows they are never cut.
pub async fn conversation(comments: &[Comment], session: &Session<'_>) -> Result<()> {
    if comments.is_empty() {
        output::note("No comments yet.");
        return Ok(());
    }
    let readers =
        comments.iter().flat_map(|comment| &comment.receipts).map(|receipt| receipt.agent_id.into());
    let actors = session.names(comments.iter().map(|comment| comment.author_id).chain(readers)).await?;
    let receipt = |receipt: &Receipt| {
        let agent = actors.name(Some(ActorType::Agent), Some(receipt.agent_id.into()));
        match receipt.status {
            ReceiptStatus::Sending => format!("  on its way to {agent}"),
            ReceiptStatus::Delivered => format!("  reached {agent} mid-run"),
            ReceiptStatus::FollowUp => format!("  left for {agent}'s next run"),
        }
    };
    for (index, comment) in comments.iter().enumerate() {
        let verb = match (comment.kind, comment.parent_id) {
            (CommentType::Question, _) => "asked".to_owned(),
            (CommentType::Plan, _) => "proposed a plan".to_owned(),
            (CommentType::Delegation, _) => "delegated".to_owned(),
            (CommentType::Blocker, _) => "reported a blocker".to_owned(),
            (_, Some(parent)) => format!("replied to {parent}"),
            (_, None) => "commented".to_owned(),
        };
        let author = actors.name(Some(comment.author_type), Some(comment.author_id));
        output::print(
            Text::from(if index == 0 { "" } else { "\n" })
                + Text::styled(style::STRONG, author)
                + format!(" {verb} {}  ", human::when(comment.created_at))
                + Text::styled(style::FAINT, comment.id.to_string())
                + Text::styled(style::FAINT, aside(comment))
                + Text::styled(style::FAINT, comment.receipts.iter().map(receipt).collect::<String>())
                + body(comment).replace('\n', "\n  "),
        )?;
    }
    Ok(())
}

/// A person has no use for the links in a delegation, which an agent may want to copy.
pub fn readable(kind: CommentType, content: &str) -> String {
    if kind == CommentType::Delegation && !crate::env::inside_run() {
        human::plain_mentions(content)
    } else {
        content.to_owned()
    }
}

/// Its text, files and reactions, each starting on a new line.
fn body(comment: &Comment) -> String {
    let files = comment.attachments.iter().map(|file| format!("file: {}  {}", file.filename, file.id));
    let reactions: Vec<_> = comment.reactions.iter().map(|reaction| &*reaction.emoji).collect();
    let options = comment.question.iter().flat_map(|question| question.options.iter().zip(1..));
    let options = options.map(|(option, number)| format!("{number}. {option}"));
    let parts = [readable(comment.kind, comment.content.trim_end())]
        .into_iter()
        .chain(options)
        .chain(files)
        .chain([reactions.join(" ")]);
    parts.filter(|part| !part.is_empty()).flat_map(|part| ["\n".to_owned(), part]).collect()
}

/// What there is to know about the comment's thread that the list does not show.
fn aside(comment: &Comment) -> String {
    let notes = [
        (comment.revision > 1).then(|| "  edited".to_owned()),
        comment.question.as_ref().map(|question| match question.state {
            QuestionState::Open => "  waits for `muster issue answer`".to_owned(),
            state => format!("  {state}"),
        }),
        comment.resolved_at.map(|_| "  resolves the thread".to_owned()),
        comment.digest.reply_count.map(|count| format!("  replies: {count}")),
        comment
            .digest
            .folded_count
            .filter(|count| *count > 0)
            .map(|count| format!("  {count} folded; see --full")),
    ];
    notes.into_iter().flatten().collect()
}
