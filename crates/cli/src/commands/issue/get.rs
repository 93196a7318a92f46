use anyhow::Result;
use muster_api::{Blocker, Issue};

use super::Target;
use crate::output::{self, Details, JsonByDefault, Text, human, style};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    issue: Target,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn run(args: Args, session: &Session<'_>) -> Result<()> {
    let issue = session.client.issue(&args.issue.key).await?;
    args.output.show(&issue, details(&issue, session)).await
}

pub async fn details(issue: &Issue, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    let actors = session.names(issue.assignee_id.into_iter().chain([issue.creator_id])).await?;
    let project = match issue.project_id {
        Some(id) => Some(client.project(id).await?.title),
        None => None,
    };
    let parent = match issue.parent_issue_id {
        Some(id) => Some(client.issue(&id.to_string()).await?.identifier),
        None => None,
    };
    let labels: Vec<_> = issue.labels.iter().map(|label| label.name.as_str()).collect();
    let properties = super::property::held(issue, session).await?;
    let properties: Vec<_> =
        properties.iter().map(|held| format!("{}: {}", held.name, held.display)).collect();
    let blocker = |it: &Blocker| format!("{}{}", it.identifier, if it.open { "" } else { " (closed)" });
    let usage = client.issue_usage(&issue.identifier).await?;
    let creator = actors.name(Some(issue.creator_type), Some(issue.creator_id));

    output::print(Text::styled(style::STRONG, format!("{} {}", issue.identifier, issue.title)))?;
    Details::default()
        .field("Status", &issue.status)
        .optional("Notice", issue.notice.as_ref().map(|notice| &notice.text))
        .optional("Proof", issue.proof.as_ref().map(super::proof::in_brief))
        .optional("Pull request", issue.pull_request.as_ref().map(super::pull_requests::in_brief))
        .field("Priority", issue.priority)
        .field("Assignee", actors.name(issue.assignee_type, issue.assignee_id))
        .optional("Model", issue.model.as_ref())
        .field("Labels", labels.join(", "))
        .optional("Project", project)
        .optional("Parent", parent)
        .optional("Stage", issue.stage)
        .field("Blocked by", issue.blocked_by.iter().map(blocker).collect::<Vec<_>>().join(", "))
        .optional("Start", issue.start_date.as_ref())
        .optional("Due", issue.due_date.as_ref())
        .field("Properties", properties.join("\n"))
        .optional("Cost", (usage.task_count > 0).then(|| super::usage::cost(&usage)))
        .field("Created", format!("{} by {creator}", human::when(issue.created_at)))
        .field("URL", session.issue_url(&issue.identifier).await?)
        .print()?;
    issue
        .description
        .iter()
        .try_for_each(|description| output::print(format!("\n{}", description.trim_end())))
}
