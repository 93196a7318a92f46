use anyhow::Result;
use muster_api::{
    BranchProof, BranchState, CheckReport, CheckState, OverlapKind, Proof, ProofSummary, Verdict,
};

use super::Target;
use crate::output::{self, TableByDefault, Text, human, style};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    issue: Target,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn run(args: Args, session: &Session<'_>) -> Result<()> {
    let proof = session.client.proof(&args.issue.key).await?;
    args.output.show(&proof, async { print(&proof) }).await
}

/// For the line that `issue get` gives it.
pub fn in_brief(summary: &ProofSummary) -> String {
    let checks = match summary.checks {
        CheckState::None => "no checks".to_owned(),
        state => format!("checks {state}"),
    };
    let flags = (summary.flag_count > 0).then(|| human::count(summary.flag_count, "flag"));
    let overlap = summary.overlap.map(|kind| format!("{} another branch", relation(kind)));
    let verdict = summary.verdict.map(|verdict| spoken(verdict).to_owned());
    Vec::from_iter([Some(checks), flags, overlap, verdict].into_iter().flatten()).join(", ")
}

pub fn print(proof: &Proof) -> Result<()> {
    if proof.branches.is_empty() {
        output::print("No run has left commits on this issue.")?;
    }
    let is_spread = proof.branches.iter().any(|it| it.repository_url != proof.branches[0].repository_url);
    let place = |url: &str| if is_spread { format!(" in {url}") } else { String::new() };
    proof.branches.iter().try_for_each(|it| branch(it, &place(&it.repository_url)))?;
    if let Some(combined) = &proof.combined {
        output::print(
            Text::styled(style::STRONG, "The branches together") + place(&combined.repository_url),
        )?;
        if combined.conflicts.is_empty() {
            results(&combined.results)?;
        } else {
            item(Text::styled(style::BAD, "conflict") + format!(" in {}", combined.conflicts.join(", ")))?;
        }
    }
    for review in &proof.reviews {
        let commits: Vec<_> = review.commits.iter().map(|it| format!(" at {:.10}", it.commit)).collect();
        output::print(format!(
            "{}: {}{}, {}{}",
            review.reviewer_name,
            spoken(review.verdict),
            commits.concat(),
            human::when(review.created_at),
            if review.stale { " (the branch has moved since)" } else { "" }
        ))?;
    }
    Ok(())
}

fn branch(branch: &BranchProof, place: &str) -> Result<()> {
    let state = match branch.state {
        BranchState::Open => "",
        BranchState::SetAside => ", set aside",
        BranchState::Merged => ", merged",
    };
    let facts =
        format!("{place} at {:.10}, {}{state}", branch.commit, human::count(branch.file_count, "file"));
    output::print(Text::styled(style::STRONG, &branch.name) + facts)?;
    if let Some(commit) = &branch.foreign_commit {
        item(format!("Someone has added {commit:.10}; `muster issue recheck` takes it in.").into())?;
    }
    results(&branch.results)?;
    for flag in &branch.flags {
        item(Text::styled(style::CAUTION, "flag") + format!(" {}: {}", flag.path, flag.text))?;
    }
    for overlap in &branch.overlaps {
        let files = overlap.conflicts.as_ref().filter(|files| !files.is_empty()).unwrap_or(&overlap.files);
        let other = format!(" {} ({}): {}", overlap.issue_identifier, overlap.branch, files.join(", "));
        item(Text::styled(style::CAUTION, relation(overlap.kind)) + other)?;
    }
    Ok(())
}

fn results(reports: &[CheckReport]) -> Result<()> {
    if reports.iter().all(|report| report.check_id.is_none()) {
        item(Text::styled(style::CAUTION, "no checks"))?;
    }
    for report in reports {
        let colour = match report.state {
            CheckState::Passed => style::GOOD,
            CheckState::Failed => style::BAD,
            _ => style::CAUTION,
        };
        item(Text::styled(colour, report.state.as_str()) + format!(" {}", report.name))?;
        let failure = report.result.iter().filter(|_| report.state == CheckState::Failed);
        failure
            .flat_map(|result| result.output.lines())
            .try_for_each(|line| item(format!("  {line}").into()))?;
    }
    Ok(())
}

fn item(text: Text) -> Result<()> {
    output::print(Text::from("  ") + text)
}

fn relation(kind: OverlapKind) -> &'static str {
    match kind {
        OverlapKind::SameFiles => "shares files with",
        OverlapKind::Conflict => "conflicts with",
    }
}

fn spoken(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Approved => "approved",
        Verdict::ChangesRequested => "changes requested",
    }
}
