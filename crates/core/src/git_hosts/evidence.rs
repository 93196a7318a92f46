//! The title and body of a pull request that Muster opens.
//!
//! Whatever an agent or a member wrote is set as code. There a host acts on no mention, command or
//! closing keyword, and neither does Muster when it reads the body back.

use muster_api::{ActorType, BranchProof, CheckState, Proof, Verdict};
use url::Url;

use crate::issues::IssueRow;
use crate::quoting::{block, span};
use crate::{Actor, Db, Result, input, proof, runs, workspaces};

/// GitHub takes 256 characters in a title and 65,536 in a body.
const TITLE_CHARS: usize = 240;
const SUMMARY_CHARS: usize = 10_000;
const LINES_EACH: usize = 30;

pub(super) fn describe(
    db: &mut Db,
    actor: &Actor,
    issue: &IssueRow,
    branch: &str,
    is_its_repository: impl Fn(&str) -> bool,
    server: &Url,
) -> Result<(String, String)> {
    let (key, slug) = (actor.issue_key(issue.number), workspaces::get(db, actor)?.slug);
    let mut parts = vec![format!("Closes [{key}]({server}{slug}/issues/{key})")];
    let summary = runs::author_of(db, issue.id, branch)?.and_then(|author| author.summary);
    if let Some(summary) = summary.filter(|summary| !summary.is_empty()) {
        parts.push(format!("### The agent's summary\n\n{}", block(&input::clip(&summary, SUMMARY_CHARS))));
    }
    let proof = proof::of_issue(db, actor, issue)?;
    if let Some(branch) =
        proof.branches.iter().find(|it| it.name == branch && is_its_repository(&it.repository_url))
    {
        parts.push(section(
            &format!("Checks on {}", short(&branch.commit)),
            checks(branch),
            "No checks are set up, so none ran.",
        ));
        let flags = branch.flags.iter().map(|flag| span(&input::clip(&flag.text, 300))).collect();
        parts.push(section("Changes to tests and checks", flags, "None."));
        parts.push(section("Reviews", reviews(&proof, branch), "None yet."));
    }
    let title = input::clip(&format!("{key}: {}", issue.title.replace(char::is_control, " ")), TITLE_CHARS);
    Ok((title, parts.join("\n\n")))
}

fn checks(branch: &BranchProof) -> Vec<String> {
    let line = |report: &muster_api::CheckReport| {
        let state = match report.state {
            CheckState::Passed => "Passed",
            CheckState::Failed => "**Failed**",
            CheckState::Stale => "Not run on this commit",
            CheckState::Pending | CheckState::None => "Not run",
        };
        format!("{state}: {}", span(&report.name))
    };
    branch.results.iter().map(line).collect()
}

fn reviews(proof: &Proof, branch: &BranchProof) -> Vec<String> {
    let line = |review: &muster_api::Review| {
        let reviewed = review.commits.iter().find(|it| it.branch == branch.name)?;
        let kind = if review.reviewer_type == ActorType::Agent { " (an agent)" } else { "" };
        let verdict = if review.verdict == Verdict::Approved { "approved" } else { "asked for changes to" };
        Some(format!("{}{kind} {verdict} {}", span(&review.reviewer_name), short(&reviewed.commit)))
    };
    proof.reviews.iter().filter_map(line).collect()
}

fn section(title: &str, mut lines: Vec<String>, if_empty: &str) -> String {
    if lines.len() > LINES_EACH {
        let more = lines.split_off(LINES_EACH).len();
        lines.push(format!("And {more} more"));
    }
    let list = if lines.is_empty() { if_empty.to_owned() } else { format!("- {}", lines.join("\n- ")) };
    format!("### {title}\n\n{list}")
}

fn short(commit: &str) -> String {
    span(commit.get(..12).unwrap_or(commit))
}
