use anyhow::Result;
use clap::ArgGroup;
use muster_api::{ActorType, Issue, Patch, Run, RunStatus, StatusCategory, UpdateIssue};
use uuid::Uuid;

use super::Target;
use super::get::details;
use crate::env;
use crate::flags::look_up;
use crate::output::{self, JsonByDefault};
use crate::resolve::{Actor, Among};
use crate::session::Session;

#[derive(clap::Args)]
#[command(group(ArgGroup::new("who").required(true)))]
pub struct Args {
    #[command(flatten)]
    issue: Target,
    /// A member, an agent or a squad, by name, email address or id
    #[arg(long, value_name = "NAME", group = "who", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    to: Option<String>,
    /// The same, by whole id only
    #[arg(long, value_name = "ID", group = "who")]
    to_id: Option<Uuid>,
    /// Give it to nobody
    #[arg(long, group = "who")]
    unassign: bool,
    #[command(flatten)]
    start: Start,
    /// Also stop the run that the former assignee has started
    #[arg(long)]
    stop_running: bool,
    /// A comment to post with the assignment, which the agent reads when it starts
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn run(args: Args, session: &Session<'_>) -> Result<()> {
    let assignee = Assignee { assignee: args.to, assignee_id: args.to_id }.find(session).await?.flatten();
    let changes = UpdateIssue {
        note: args.note,
        stop_running: args.stop_running,
        ..assignment(Some(assignee), args.start)
    };
    let issue = session.client.update_issue(&args.issue.key, &changes).await?;
    announce(&issue, args.output, session).await
}

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct Assignee {
    /// The member, agent or squad that has it, by name, email address or id
    #[arg(long, value_name = "NAME")]
    assignee: Option<String>,
    /// The same, by whole id only
    #[arg(long, value_name = "ID")]
    assignee_id: Option<Uuid>,
}

impl Assignee {
    pub async fn find(self, session: &Session<'_>) -> Result<Patch<Actor>> {
        let reference = self.assignee.or(self.assignee_id.map(|id| id.to_string()));
        look_up(reference, async |reference| session.assignee(Among::Present, reference).await).await
    }
}

#[derive(clap::Args)]
pub struct Start {
    /// Do not start the assigned agent
    #[arg(long)]
    no_start: bool,
}

pub fn assignment(assignee: Patch<Actor>, start: Start) -> UpdateIssue {
    UpdateIssue {
        assignee_type: assignee.as_ref().map(|actor| actor.as_ref().map(|actor| actor.kind)),
        assignee_id: assignee.map(|actor| actor.map(|actor| actor.id)),
        suppress_run: start.no_start,
        ..UpdateIssue::default()
    }
}

/// Shows the issue. Then says on stderr who starts on it, or why nobody does.
pub async fn announce(issue: &Issue, format: JsonByDefault, session: &Session<'_>) -> Result<()> {
    format.show(issue, details(issue, session)).await?;
    // The change is made, so failing to describe it must not make a script repeat it.
    match tokio::try_join!(what_follows(issue, session), session.issue_url(&issue.identifier)) {
        Ok((sentence, url)) if format.is_json() => output::note(format!("{sentence}\n{url}")),
        Ok((sentence, _)) => output::note(sentence),
        Err(error) => {
            output::warn(format!("{} is saved, but reading it back failed: {error}", issue.identifier))
        }
    }
    Ok(())
}

/// A forgotten `--project` would otherwise show only when the agent finds no code.
async fn lack_of_code(issue: &Issue, session: &Session<'_>) -> Result<&'static str> {
    let is_lacking = issue.project_id.is_none()
        && session.projects().await?.iter().any(|project| project.resource_count > 0);
    Ok(if is_lacking {
        "\nIt has no project, so the run starts with no repository. --project gives it one."
    } else {
        ""
    })
}

async fn what_follows(issue: &Issue, session: &Session<'_>) -> Result<String> {
    let key = &issue.identifier;
    let Some(assignee) = issue.assignee_id else {
        return Ok(format!("{key} has no assignee. To start an agent: muster issue assign {key} --to NAME"));
    };
    if issue.assignee_type != Some(ActorType::Member) {
        let runs = session.client.issue_runs(key).await?;
        // A quick run can be over already.
        let is_new = |run: &Run| {
            run.completed_at.is_none_or(|end| end >= issue.updated_at && run.created_at >= issue.updated_at)
        };
        let is_theirs = |run: &Run| {
            assignee == run.squad_id.filter(|_| run.is_leader_task).map_or(run.agent_id.into(), Into::into)
        };
        if let Some(run) = runs.iter().find(|run| is_theirs(run) && is_new(run)) {
            return Ok(progress(run) + lack_of_code(issue, session).await?);
        }
    }
    let name = session.names([assignee]).await?.name(issue.assignee_type, issue.assignee_id);
    Ok(match (issue.assignee_type, issue.status_category, &issue.notice) {
        (Some(ActorType::Member), ..) => format!("{key} is assigned to {name}."),
        (_, StatusCategory::Backlog, _) => {
            format!("{name} starts when {key} leaves the backlog: muster issue status {key} todo")
        }
        (_, status, _) if status.is_closed() => format!("{name} does not start, as {key} is {status}."),
        (.., Some(notice)) => {
            format!("{key} is assigned, but nothing starts. {}.", notice.text.trim_end_matches('.'))
        }
        _ => format!("{name} has {key}, and no new run starts. To start one: muster issue rerun {key}"),
    })
}

pub fn progress(run: &Run) -> String {
    let (agent, key) = (&run.agent_name, run.issue_identifier.as_deref().unwrap_or("the issue"));
    let sentence = match (run.status, &run.wait) {
        (_, Some(wait)) => format!("{agent} is queued for {key}. {}.", wait.text.trim_end_matches('.')),
        (RunStatus::Queued | RunStatus::Dispatched, _) => format!("{agent} is starting on {key}."),
        (RunStatus::Running, _) => format!("{agent} is working on {key}."),
        (ended, _) => format!("{agent}'s run on {key} is already {ended}."),
    };
    // An agent that watched would hold its own slot while it waits.
    if env::inside_run() { sentence } else { format!("{sentence} Follow it: muster issue watch {key}") }
}
