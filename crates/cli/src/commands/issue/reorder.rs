use anyhow::{Result, ensure};
use clap::ArgGroup;
use muster_api::{Direction, Issue, IssueId, IssueQuery, UpdateIssue};

use super::get::details;
use super::{Target, parse_reference};
use crate::error::Problem;
use crate::output::JsonByDefault;
use crate::session::Session;

#[derive(clap::Args)]
#[command(group(ArgGroup::new("place").required(true)))]
pub struct Args {
    #[command(flatten)]
    issue: Target,
    /// Put it first
    #[arg(long, group = "place")]
    top: bool,
    /// Put it last
    #[arg(long, group = "place")]
    bottom: bool,
    /// Put it just above this issue
    #[arg(long, value_name = "ISSUE", group = "place", value_parser = parse_reference)]
    before: Option<String>,
    /// Put it just below this issue
    #[arg(long, value_name = "ISSUE", group = "place", value_parser = parse_reference)]
    after: Option<String>,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn run(args: Args, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    let issue = client.issue(&args.issue.key).await?;
    let neighbour = match args.before.as_ref().or(args.after.as_ref()) {
        Some(neighbour) => in_same_column(client.issue(neighbour).await?, &issue)?,
        None => {
            let direction = Some(if args.top { Direction::Asc } else { Direction::Desc });
            let end = IssueQuery {
                status: Some(issue.status.clone()),
                direction,
                limit: Some(1),
                ..Default::default()
            };
            client.issues(&end).await?.issues.first().unwrap_or(&issue).id
        }
    };
    let goes_above = args.top || args.before.is_some();
    let changes = UpdateIssue {
        move_before: goes_above.then_some(neighbour),
        move_after: (!goes_above).then_some(neighbour),
        ..UpdateIssue::default()
    };
    let issue = client.update_issue(&issue.identifier, &changes).await?;
    args.output.show(&issue, details(&issue, session)).await
}

fn in_same_column(neighbour: Issue, issue: &Issue) -> Result<IssueId> {
    let (key, other_key, status) = (&issue.identifier, &neighbour.identifier, &neighbour.status);
    ensure!(neighbour.id != issue.id, "{key} cannot be placed next to itself");
    ensure!(
        *status == issue.status,
        Problem::new(format!("{other_key} is in {status}, while {key} is in {}", issue.status))
            .hint(format!("Move it there first: muster issue status {key} {status}"))
    );
    Ok(neighbour.id)
}
