use anyhow::{Context, Result};
use muster_api::{AttachmentId, CheckSettings, CreateIssue, Priority, UpdateIssue, UpdateIssues};

use super::assign::{Assignee, Start, announce, assignment};
use super::get::details;
use super::{Target, Targets, list};
use crate::commands::attachment::Attachments;
use crate::commands::ensure_changes;
use crate::flags::{clearable, day, look_up, one_of};
use crate::output::{self, IdStyle, JsonByDefault, TableByDefault};
use crate::resolve::{Pair, infer, pair};
use crate::session::Session;
use crate::text_flags::{FileScope, text_flags};

text_flags!(Description, "description", "What is to be done, in Markdown");

#[derive(clap::Args)]
struct Fields {
    /// backlog, todo, in_progress, in_review, done, blocked, cancelled, or one from `muster status list`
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
    /// An issue that has to close before its agent starts; may be repeated
    #[arg(long, value_name = "ISSUE", value_delimiter = ',')]
    blocked_by: Vec<String>,
    /// When work starts, such as 2030-01-31, today or today+7
    #[arg(long, value_name = "DAY", value_parser = day)]
    start_date: Option<String>,
    /// When it is due, in the same form
    #[arg(long, value_name = "DAY", value_parser = day)]
    due_date: Option<String>,
    /// The model for its runs, in place of the agent's
    #[arg(long)]
    model: Option<String>,
    /// Put this label on it; may be repeated
    #[arg(long)]
    label: Vec<String>,
    /// Set a custom property; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    property: Vec<Pair>,
    /// Set a metadata key; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    metadata: Vec<Pair>,
}

// What can be done only to an issue that exists.
#[derive(clap::Args)]
struct Changes {
    #[command(flatten)]
    fields: Fields,
    /// Take this label off it; may be repeated
    #[arg(long, value_name = "LABEL")]
    remove_label: Vec<String>,
    /// Stop waiting for this issue; may be repeated
    #[arg(long, value_name = "ISSUE", value_delimiter = ',')]
    remove_blocked_by: Vec<String>,
    /// With --assignee: also stop the run that the former one has started
    #[arg(long)]
    stop_running: bool,
    /// A comment to post with the change
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
}

impl Changes {
    async fn resolve(self, session: &Session<'_>) -> Result<UpdateIssue> {
        let remove_label_ids = session.label_ids(&self.remove_label).await?;
        Ok(UpdateIssue {
            remove_label_ids,
            remove_blocked_by: session.issue_ids(&self.remove_blocked_by).await?,
            stop_running: self.stop_running,
            note: self.note,
            ..self.fields.changes(session).await?
        })
    }
}

impl Fields {
    async fn changes(self, session: &Session<'_>) -> Result<UpdateIssue> {
        let number =
            async |stage: &str| stage.parse().with_context(|| format!("--stage `{stage}` is not a number"));
        let entry =
            |(key, text): Pair| (key, if text.is_empty() { serde_json::Value::Null } else { infer(&text) });
        Ok(UpdateIssue {
            status: self.status,
            priority: self.priority,
            parent_issue_id: look_up(self.parent, async |parent| session.issue_id(parent).await).await?,
            project_id: look_up(self.project, async |project| session.project_id(project).await).await?,
            stage: look_up(self.stage, number).await?,
            start_date: clearable(self.start_date),
            due_date: clearable(self.due_date),
            model: clearable(self.model),
            add_blocked_by: session.issue_ids(&self.blocked_by).await?,
            add_label_ids: session.label_ids(&self.label).await?,
            properties: session.property_values(&self.property).await?,
            metadata: (!self.metadata.is_empty()).then(|| self.metadata.into_iter().map(entry).collect()),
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
    description: Description,
    #[command(flatten)]
    files: FileScope,
    #[command(flatten)]
    fields: Fields,
    #[command(flatten)]
    attachments: Attachments,
    /// Attach this earlier upload; may be repeated
    #[arg(long, value_name = "ID")]
    attachment_id: Vec<AttachmentId>,
    /// A command that must pass before it goes to review; may be repeated
    #[arg(long, value_name = "COMMAND")]
    check: Vec<String>,
    /// Make it even if an open issue has the same title, project and parent
    #[arg(long)]
    allow_duplicate: bool,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn create(args: CreateArgs, session: &Session<'_>) -> Result<()> {
    let description = args.description.source().prose(args.files)?;
    let fields = args.fields.changes(session).await?;
    let uploads = args.attachments.upload(args.files, &session.client).await?;
    let check = |command| CheckSettings { command: Some(command), ..CheckSettings::default() };
    let new = CreateIssue {
        title: args.title,
        description,
        status: fields.status,
        priority: fields.priority,
        assignee_type: fields.assignee_type.flatten(),
        assignee_id: fields.assignee_id.flatten(),
        parent_issue_id: fields.parent_issue_id.flatten(),
        project_id: fields.project_id.flatten(),
        stage: fields.stage.flatten(),
        start_date: fields.start_date.flatten(),
        due_date: fields.due_date.flatten(),
        model: fields.model.flatten(),
        label_ids: fields.add_label_ids,
        blocked_by: fields.add_blocked_by,
        properties: fields.properties,
        metadata: fields.metadata,
        attachment_ids: Some([args.attachment_id, uploads].concat()),
        checks: args.check.into_iter().map(check).collect(),
        allow_duplicate: args.allow_duplicate,
        suppress_run: fields.suppress_run,
    };
    let issue = session.client.create_issue(&new).await?;
    announce(&issue, args.output, session).await
}

#[derive(clap::Args)]
pub struct UpdateArgs {
    #[command(flatten)]
    issue: Target,
    /// Its new title
    #[arg(long)]
    title: Option<String>,
    #[command(flatten)]
    description: Description,
    #[command(flatten)]
    files: FileScope,
    /// The revision that you read; refuses to overwrite a title or description that has changed since
    #[arg(long, value_name = "N")]
    base_revision: Option<i64>,
    #[command(flatten)]
    changes: Changes,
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
    let description = args.description.source();
    let rewrites = description.inline.is_some() || description.file.is_some() || description.stdin;
    // Read before the text is, as whatever writes to stdin can take its time.
    let base_revision = match args.base_revision {
        None if rewrites => Some(session.client.issue(&args.issue.key).await?.revision),
        given => given,
    };
    let changes = UpdateIssue {
        title: args.title,
        description: clearable(description.prose(args.files)?),
        position: args.position,
        base_revision,
        ..args.changes.resolve(session).await?
    };
    ensure_changes(&UpdateIssue {
        suppress_run: false,
        stop_running: false,
        base_revision: None,
        ..changes.clone()
    })?;
    let issue = session.client.update_issue(&args.issue.key, &changes).await?;
    if changes.assignee_id.is_some() {
        return announce(&issue, args.output, session).await;
    }
    args.output.show(&issue, details(&issue, session)).await
}

#[derive(clap::Args)]
pub struct BulkArgs {
    #[command(flatten)]
    issues: Targets,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn update_many(args: BulkArgs, session: &Session<'_>) -> Result<()> {
    let updates = args.changes.resolve(session).await?;
    ensure_changes(&UpdateIssue { suppress_run: false, stop_running: false, ..updates.clone() })?;
    let issues =
        session.client.update_issues(&UpdateIssues { issue_ids: args.issues.keys, updates }).await?.issues;
    args.output.show(&issues, list::print(&issues, IdStyle::default(), session)).await
}

#[derive(clap::Args)]
pub struct StatusArgs {
    #[command(flatten)]
    issue: Target,
    /// backlog, todo, in_progress, in_review, done, blocked, cancelled, or one from `muster status list`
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
