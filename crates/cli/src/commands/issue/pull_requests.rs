use anyhow::Result;
use muster_api::{CiState, PullRequest, PullRequestBadge, PullRequestList};

use super::Target;
use crate::commands::git_host::mention_a_missing_host;
use crate::output::{self, Details, TableByDefault, Text, human, style};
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
    args.output.show(&list, print(&list, session)).await
}

pub fn in_brief(badge: &PullRequestBadge) -> String {
    let ci = badge.checks_conclusion.map_or("none", |state| state.as_str());
    format!("#{} {}, CI {ci}{}", badge.number, badge.state, if badge.stale { " (stale)" } else { "" })
}

/// Not as a table, which would cut the addresses.
async fn print(list: &PullRequestList, session: &Session<'_>) -> Result<()> {
    for (index, pull) in list.pull_requests.iter().enumerate() {
        let heading = Text::styled(style::STRONG, format!("#{} {}", pull.number, pull.title));
        output::print(Text::from(if index == 0 { "" } else { "\n" }) + heading)?;
        Details::default()
            .field("State", state(pull))
            .field("Branch", format!("{} into {}", pull.branch, pull.base_branch))
            .optional(
                "Size",
                pull.additions.zip(pull.deletions).map(|(added, deleted)| format!("+{added} -{deleted}")),
            )
            .field("CI", ci(pull))
            .optional("Merge", (!pull.state.is_settled()).then_some(pull.mergeability))
            .field("URL", &pull.html_url)
            .print()?;
    }
    if list.pull_requests.is_empty() {
        output::note("No pull request names this issue.");
        mention_a_missing_host(session).await;
    }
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

/// The conclusion, and each job that has failed.
fn ci(pull: &PullRequest) -> String {
    let conclusion = pull.checks_conclusion.map_or("none", |state| state.as_str()).to_owned();
    let failed = pull.checks.iter().filter(|job| job.state == CiState::Failed);
    failed.fold(conclusion, |above, job| {
        let url = job.url.as_ref().map(|url| format!(", {url}")).unwrap_or_default();
        format!("{above}\n{}: {}{url}", job.name, job.state)
    })
}

fn state(pull: &PullRequest) -> String {
    let marks = [(pull.closes_issue, "closes it"), (pull.outside, "outside"), (pull.stale, "stale")];
    let marks = marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark));
    [pull.state.as_str()].into_iter().chain(marks).collect::<Vec<_>>().join(", ")
}
