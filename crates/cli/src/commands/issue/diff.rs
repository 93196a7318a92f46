use std::collections::BTreeSet;
use std::io::{ErrorKind, IsTerminal, Write};
use std::pin::pin;

use anyhow::{Context, Result, ensure};
use futures_util::TryStreamExt;
use muster_api::{BranchQuery, BranchState, Diff, DiffQuery, FileDiff};

use super::Target;
use super::push::Author;
use crate::error::{Exit, Problem, Silent};
use crate::output::{self, Table, TableByDefault, Text, style};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    issue: Target,
    #[command(flatten)]
    author: Author,
    /// Only what has changed since the last review
    #[arg(long)]
    since_review: bool,
    /// The temporary merge of the issue's open branches in the repository
    #[arg(long, conflicts_with = "agent")]
    combined: bool,
    /// Only the files and their counts of lines
    #[arg(long)]
    stat: bool,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn run(args: Args, session: &Session<'_>) -> Result<()> {
    let chosen = args.author.query(session).await?;
    tell_of_the_rest(&args.issue.key, &chosen, args.combined, session).await?;
    let query = DiffQuery {
        agent_id: chosen.agent_id,
        repository: chosen.repository,
        since_review: Some(args.since_review),
        combined: Some(args.combined),
    };
    if !args.stat && !args.output.is_json() && !std::io::stdout().is_terminal() {
        return pipe(&args.issue.key, &query, session).await;
    }
    let diff = session.client.diff(&args.issue.key, &query).await?;
    args.output.show(&diff, async { if args.stat { counts(&diff) } else { coloured(&diff) } }).await?;
    if diff.truncated {
        output::warn("The diff is cut at 8 MiB. Send it to a file or a pipe to get all of it.");
    }
    Ok(())
}

/// A part of the work must not pass for all of it.
async fn tell_of_the_rest(
    issue: &str,
    chosen: &BranchQuery,
    combined: bool,
    session: &Session<'_>,
) -> Result<()> {
    let mut branches = session.client.proof(issue).await?.branches;
    branches.retain(|branch| {
        branch.state == BranchState::Open
            && chosen.agent_id.is_none_or(|id| id == branch.agent_id)
            && chosen.repository.as_ref().is_none_or(|url| *url == branch.repository_url)
    });
    let urls = Vec::from_iter(BTreeSet::from_iter(branches.iter().map(|it| it.repository_url.as_str())));
    ensure!(
        urls.len() < 2,
        Problem::new(format!("{issue} has work in several repositories"))
            .hint(format!("Pass --repo for each of {}", urls.join(", ")))
            .exit(Exit::Invalid)
    );
    if branches.len() > 1 && !combined {
        let rest = Vec::from_iter(branches[1..].iter().map(|it| it.name.as_str())).join(", ");
        output::warn(format!("this is only {}; --combined adds {rest}", branches[0].name));
    }
    Ok(())
}

/// Byte for byte, so that `git apply` takes it.
async fn pipe(issue: &str, query: &DiffQuery, session: &Session<'_>) -> Result<()> {
    let mut chunks = pin!(session.client.patch(issue, query).await?);
    while let Some(chunk) = chunks.try_next().await? {
        match std::io::stdout().write_all(&chunk) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => return Err(Silent::CLOSED_PIPE.into()),
            written => written.context("cannot write to stdout")?,
        }
    }
    Ok(())
}

fn counts(diff: &Diff) -> Result<()> {
    let mut table = Table::new(["CHANGE", "ADDED", "REMOVED", "FILE"]);
    for file in &diff.files {
        table.row([
            file.change.to_string(),
            file.additions.to_string(),
            file.deletions.to_string(),
            title(file),
        ]);
    }
    table.print_or("No changes.")
}

fn coloured(diff: &Diff) -> Result<()> {
    if diff.files.is_empty() {
        output::note("No changes.");
    }
    for file in &diff.files {
        let mut text = Text::styled(style::STRONG, format!("{} {}", file.change, title(file)));
        for hunk in &file.hunks {
            let header = format!("@@ -{} +{} @@ {}", hunk.old_start, hunk.new_start, hunk.heading);
            text = text + "\n" + Text::styled(style::ACCENT, header);
            for line in &hunk.lines {
                text = text
                    + "\n"
                    + match line.as_bytes().first() {
                        Some(b'+') => Text::styled(style::GOOD, line),
                        Some(b'-') => Text::styled(style::BAD, line),
                        _ => line.into(),
                    };
            }
        }
        output::print(text + "\n")?;
    }
    Ok(())
}

fn title(file: &FileDiff) -> String {
    let from = file.previous_path.as_ref().map(|path| format!("{path} → ")).unwrap_or_default();
    let mode = file.mode.as_ref().map(|mode| format!(" (mode {mode})")).unwrap_or_default();
    format!("{from}{}{mode}{}", file.path, if file.binary { " (binary)" } else { "" })
}
