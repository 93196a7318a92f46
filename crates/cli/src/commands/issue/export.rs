use std::io::{IsTerminal, Write, stdout};
use std::path::{Path, PathBuf};
use std::pin::pin;

use anyhow::{Context, Result, ensure};
use futures_util::TryStreamExt;
use muster_api::IssueQuery;
use tempfile::NamedTempFile;

use super::Filter;
use crate::error::Problem;
use crate::output;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// Write it to this file instead of stdout
    #[arg(short = 'o', long)]
    file: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long, requires = "file")]
    force: bool,
    #[command(flatten)]
    filter: Filter,
}

pub async fn run(args: Args, session: &Session<'_>) -> Result<()> {
    let query = args.filter.query(session).await?;
    let Some(path) = args.file else {
        // The text goes out as it is, escape codes included.
        ensure!(
            !stdout().is_terminal(),
            Problem::new("CSV is not written to a terminal").hint("Pass --file issues.csv.")
        );
        return copy(&query, session, stdout()).await;
    };
    ensure!(
        args.force || !path.exists(),
        Problem::new(format!("{} already exists", path.display())).hint("Pass --force to replace it.")
    );
    // A failed export must not leave a file that looks whole, or replace one that is.
    let cannot_write = || format!("cannot write {}", path.display());
    let file = NamedTempFile::new_in(path.parent().unwrap_or(Path::new(""))).with_context(cannot_write)?;
    copy(&query, session, file.as_file()).await?;
    let saved = if args.force { file.persist(&path) } else { file.persist_noclobber(&path) };
    saved.with_context(cannot_write)?;
    output::note(format!("Wrote {}.", path.display()));
    Ok(())
}

async fn copy(query: &IssueQuery, session: &Session<'_>, mut to: impl Write) -> Result<()> {
    let mut chunks = pin!(session.client.export_issues(query).await?);
    while let Some(chunk) = chunks.try_next().await? {
        to.write_all(&chunk).context("cannot write the export")?;
    }
    Ok(())
}
