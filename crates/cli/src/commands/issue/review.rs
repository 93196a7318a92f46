//! What a reviewer does with an issue's branches.

use anyhow::Result;
use muster_api::{CreateReview, LineComment, MergeBranches, Run, Side, UpdateBranch, Verdict};

use super::push::Author;
use super::{Target, assign, proof};
use crate::commands::run_view;
use crate::output::{self, IdStyle, TableByDefault};
use crate::session::Session;
use crate::text_flags::{FileScope, text_flags};

text_flags!(Body, "body", "What you have to say, in Markdown");

#[derive(clap::Args)]
struct Seen {
    /// Refuse unless a branch is still at this commit, and leave the others out; may be repeated
    #[arg(long = "commit", value_name = "SHA")]
    commits: Vec<String>,
}

#[derive(clap::Args)]
pub struct VerdictArgs {
    #[command(flatten)]
    issue: Target,
    #[command(flatten)]
    body: Body,
    #[command(flatten)]
    files: FileScope,
    /// A comment on a line of the new version; may be repeated
    #[arg(long, value_name = "PATH:LINE:TEXT", value_parser = line_comment)]
    line: Vec<LineComment>,
    #[command(flatten)]
    seen: Seen,
    #[command(flatten)]
    output: TableByDefault,
}

/// The first number between colons is the line, so both a path and a text can hold a colon.
fn line_comment(typed: &str) -> Result<LineComment, &'static str> {
    let split_at = |(end, _)| {
        let (line, text) = typed[end + 1..].split_once(':')?;
        let (path, text) = (typed[..end].trim().trim_start_matches("./").to_owned(), text.trim().to_owned());
        Some(LineComment { path, line: line.trim().parse().ok()?, side: Side::New, text })
    };
    typed.match_indices(':').find_map(split_at).ok_or("expected something like src/cart.py:12:Round this")
}

pub async fn give(verdict: Verdict, args: VerdictArgs, session: &Session<'_>) -> Result<()> {
    let body = args.body.source().prose(args.files)?.unwrap_or_default();
    let review = CreateReview { verdict, body, commits: args.seen.commits, comments: args.line };
    let reviewed = session.client.review(&args.issue.key, &review).await?;
    let mut text = if verdict == Verdict::Approved { "Approved" } else { "Requested changes" }.to_owned();
    for (index, head) in reviewed.review.commits.iter().enumerate() {
        text += &format!("{} {} at {:.10}", if index == 0 { ":" } else { "," }, head.branch, head.commit);
    }
    text.push('.');
    if !reviewed.pushed.is_empty() {
        text += &format!(" Pushed {}.", reviewed.pushed.join(", "));
    }
    if reviewed.closed {
        text += " There is nothing to merge, so the issue is done.";
    }
    args.output.show(&reviewed, async { output::print(text) }).await?;
    reviewed.warnings.iter().for_each(output::warn);
    Ok(())
}

#[derive(clap::Args)]
pub struct MergeArgs {
    #[command(flatten)]
    issue: Target,
    #[command(flatten)]
    seen: Seen,
    /// Merge even if the checks have not passed
    #[arg(long)]
    despite_checks: bool,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn merge(args: MergeArgs, session: &Session<'_>) -> Result<()> {
    let wish = MergeBranches { commits: args.seen.commits, despite_checks: args.despite_checks };
    let merged = session.client.merge(&args.issue.key, &wish).await?;
    let issue = if merged.closed { "is done" } else { "stays open, as it has more work to merge" };
    let sentence = format!("{} is at {:.10}, and the issue {issue}.", merged.base, merged.commit);
    args.output.show(&merged, async { output::print(sentence) }).await
}

#[derive(clap::Args)]
pub struct BranchArgs {
    #[command(flatten)]
    issue: Target,
    #[command(flatten)]
    author: Author,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn update_from_base(args: BranchArgs, session: &Session<'_>) -> Result<()> {
    let run = session.client.update_from_base(&args.issue.key, &args.author.query(session).await?).await?;
    started(&run, args.output).await
}

pub async fn recheck(args: BranchArgs, session: &Session<'_>) -> Result<()> {
    let run = session.client.check_branch(&args.issue.key, &args.author.query(session).await?).await?;
    started(&run, args.output).await
}

async fn started(run: &Run, output: TableByDefault) -> Result<()> {
    output.show(run, run_view::table(std::slice::from_ref(run), IdStyle::default())).await?;
    output::note(assign::progress(run));
    Ok(())
}

#[derive(clap::Args)]
pub struct SetAsideArgs {
    #[command(flatten)]
    branch: BranchArgs,
    /// Bring it back instead
    #[arg(long)]
    undo: bool,
}

pub async fn set_aside(args: SetAsideArgs, session: &Session<'_>) -> Result<()> {
    let BranchArgs { issue, author, output } = args.branch;
    let (query, changes) = (author.query(session).await?, UpdateBranch { set_aside: !args.undo });
    let proof = session.client.update_branch(&issue.key, &query, &changes).await?;
    output.show(&proof, async { proof::print(&proof) }).await
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_line_comment_keeps_colons_in_its_path_and_text(path in "[a-z][a-z/:]{0,8}", line in 1..999_i64, text in "[a-z0-9:]{1,9}") {
            let comment = line_comment(&format!("{path}:{line}: {text}")).unwrap();
            prop_assert_eq!((comment.path, comment.line, comment.text), (path, line, text));
        }
    }
}
