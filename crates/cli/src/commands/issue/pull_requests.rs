use anyhow::Result;
use muster_api::{PullRequest, PullRequestBadge, PullRequestList};

use super::Target;
use crate::output::{self, Table, TableByDefault, human};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    issue: Target,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn run(args: Args, session: &Session<'_>) -> Result<()> {
    let list = session.client.pull_requests(&args.issue.key).await?;
    args.output.show(&list, async { print(&list) }).await
}

pub fn in_brief(badge: &PullRequestBadge) -> String {
    let ci = badge.checks_conclusion.map_or("none", |state| state.as_str());
    format!("#{} {}, CI {ci}{}", badge.number, badge.state, if badge.stale { " (stale)" } else { "" })
}

fn print(list: &PullRequestList) -> Result<()> {
    let mut table = Table::new(["NUMBER", "TITLE", "STATE", "SIZE", "CI", "MERGE", "URL"]);
    for pull in &list.pull_requests {
        table.row([
            format!("#{}", pull.number),
            pull.title.clone(),
            state(pull),
            pull.additions
                .zip(pull.deletions)
                .map(|(added, deleted)| format!("+{added} -{deleted}"))
                .unwrap_or_default(),
            pull.checks_conclusion.map_or("none", |state| state.as_str()).to_owned(),
            if pull.state.is_settled() { String::new() } else { pull.mergeability.to_string() },
            pull.html_url.clone(),
        ]);
    }
    table.print_or("No pull request names this issue.")?;
    for pull in list.pull_requests.iter().filter(|pull| pull.stale) {
        let (number, read) = (pull.number, human::when(pull.synced_at));
        output::warn(format!("#{number} is as it was {read}; `muster git-host list` says why."));
    }
    for pending in &list.pending {
        match &pending.problem {
            Some(problem) => {
                output::warn(format!("No pull request could be opened for {}: {problem}", pending.branch))
            }
            None => output::note(format!("Muster will open one for {}.", pending.branch)),
        }
    }
    Ok(())
}

fn state(pull: &PullRequest) -> String {
    let marks = [(pull.closes_issue, "closes it"), (pull.outside, "outside"), (pull.stale, "stale")];
    let marks = marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark));
    [pull.state.as_str()].into_iter().chain(marks).collect::<Vec<_>>().join(", ")
}
