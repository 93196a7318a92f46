use anyhow::{Context, Result};
use muster_api::{CreateIssue, Priority, UpdateIssue};

use super::Target;
use super::assign::{Assignee, Start, announce, assignment};
use super::get::details;
use crate::commands::ensure_changes;
use crate::flags::{clearable, look_up, one_of};
use crate::output::{self, JsonByDefault, TableByDefault};
use crate::session::Session;
use crate::text_flags::{FileScope, text_flags};

text_flags!(Description, "description", "What is to be done, in Markdown");

#[derive(clap::Args)]
struct Fields {
    #[command(flatten)]
    description: Description,
    #[command(flatten)]
    files: FileScope,
    /// backlog, todo, in_progress, in_review, done, blocked or cancelled
    #[arg(long)]
    status: Option<String>,
    /// Agents take higher priorities first
    #[arg(long, value_parser = one_of::<Priority>(Priority::NAMES))]
    priority: Option<Priority>,
    #[command(flatten)]
    assignee: Assignee,
    #[command(flatten)]
    start: Start,
    /// Its project, by title or id; an agent works in the project's repository
    #[arg(long)]
    project: Option<String>,
    /// The issue that it is a part of
    #[arg(long, value_name = "ISSUE")]
    parent: Option<String>,
    /// Its stage among its parent's sub-issues, from 1
    #[arg(long, value_name = "N")]
    stage: Option<String>,
    /// When work starts
    #[arg(long, value_name = "YYYY-MM-DD")]
    start_date: Option<String>,
    /// When it is due
    #[arg(long, value_name = "YYYY-MM-DD")]
    due_date: Option<String>,
}

impl Fields {
    async fn changes(self, session: &Session<'_>) -> Result<UpdateIssue> {
        let number =
            async |stage: &str| stage.parse().with_context(|| format!("--stage `{stage}` is not a number"));
        Ok(UpdateIssue {
            description: clearable(self.description.source().prose(self.files)?),
            status: self.status,
            priority: self.priority,
            parent_issue_id: look_up(self.parent, async |parent| session.issue_id(parent).await).await?,
            project_id: look_up(self.project, async |project| session.project_id(project).await).await?,
            stage: look_up(self.stage, number).await?,
            start_date: clearable(self.start_date),
            due_date: clearable(self.due_date),
            ..assignment(self.assignee.find(session).await?, self.start)
        })
    }
}

#[derive(clap::Args)]
pub struct CreateArgs {
    /// Its title
    #[arg(long)]
    title: String,
    #[command(flatten)]
    fields: Fields,
    /// Make it even if an open issue has the same title, project and parent
    #[arg(long)]
    allow_duplicate: bool,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn create(args: CreateArgs, session: &Session<'_>) -> Result<()> {
    let fields = args.fields.changes(session).await?;
    let new = CreateIssue {
        title: args.title,
        description: fields.description.flatten(),
        status: fields.status,
        priority: fields.priority,
        assignee_type: fields.assignee_type.flatten(),
        assignee_id: fields.assignee_id.flatten(),
        parent_issue_id: fields.parent_issue_id.flatten(),
        project_id: fields.project_id.flatten(),
        stage: fields.stage.flatten(),
        start_date: fields.start_date.flatten(),
        due_date: fields.due_date.flatten(),
        allow_duplicate: args.allow_duplicate,
        suppress_run: fields.suppress_run,
        ..CreateIssue::default()
    };
    let issue = session.client.create_issue(&new).await?;
    args.output.show(&issue, details(&issue, session)).await?;
    announce(&issue, session).await;
    Ok(())
}

#[derive(clap::Args)]
pub struct UpdateArgs {
    #[command(flatten)]
    issue: Target,
    /// Its new title
    #[arg(long)]
    title: Option<String>,
    #[command(flatten)]
    fields: Fields,
    /// Its place in its column, lowest first
    #[arg(long, value_name = "NUMBER", allow_negative_numbers = true, value_parser = finite)]
    position: Option<f64>,
    #[command(flatten)]
    output: JsonByDefault,
}

/// JSON has no other numbers, so the rest would arrive as "no change".
fn finite(text: &str) -> Result<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).context("expected a number")
}

pub async fn update(args: UpdateArgs, session: &Session<'_>) -> Result<()> {
    let changes =
        UpdateIssue { title: args.title, position: args.position, ..args.fields.changes(session).await? };
    ensure_changes(&UpdateIssue { suppress_run: false, ..changes.clone() })?;
    let issue = session.client.update_issue(&args.issue.key, &changes).await?;
    args.output.show(&issue, details(&issue, session)).await?;
    if changes.assignee_id.is_some() {
        announce(&issue, session).await;
    }
    Ok(())
}

#[derive(clap::Args)]
pub struct StatusArgs {
    #[command(flatten)]
    issue: Target,
    /// backlog, todo, in_progress, in_review, done, blocked or cancelled
    status: String,
    #[command(flatten)]
    start: Start,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn set_status(args: StatusArgs, session: &Session<'_>) -> Result<()> {
    let changes = UpdateIssue { status: Some(args.status), ..assignment(None, args.start) };
    let issue = session.client.update_issue(&args.issue.key, &changes).await?;
    let sentence = format!("{} is now {}.", issue.identifier, issue.status);
    args.output.show(&issue, async { output::print(sentence) }).await
}
