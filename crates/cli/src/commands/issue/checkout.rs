use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use muster_api::{Branch, BranchQuery};
use tempfile::NamedTempFile;

use super::Target;
use super::download::save;
use super::push::Author;
use crate::error::Problem;
use crate::git::Git;
use crate::output;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    issue: Target,
    #[command(flatten)]
    author: Author,
}

pub async fn run(args: Args, session: &Session<'_>) -> Result<()> {
    let query = args.author.query(session).await?;
    let branch = session.client.branch(&args.issue.key, &query).await?;
    let git = &Git::at(Path::new("."));
    git.run(&["rev-parse", "--show-toplevel"]).ok().with_context(|| {
        Problem::new("the working directory is not in a Git repository")
            .hint(format!("Run this in your clone of {}.", branch.repository_url))
    })?;
    // What the server says must not become an option or a revision expression of git.
    ensure!(
        git.run(&["check-ref-format", "--branch", &branch.name]).is_ok_and(|name| name == branch.name)
            && [&branch.commit, &branch.base_commit]
                .iter()
                .all(|id| id.bytes().all(|b| b.is_ascii_hexdigit())),
        "the server named an invalid branch or commit"
    );
    get_commits(&args.issue.key, &branch, &query, git, session).await?;
    switch(&branch, git)
}

/// Adds the branch's commits to the repository, moving none of its branches.
async fn get_commits(
    key: &str,
    branch: &Branch,
    query: &BranchQuery,
    git: &Git<'_>,
    session: &Session<'_>,
) -> Result<()> {
    let has = |commit: &str| git.commit_at(commit).is_some();
    if !has(&branch.commit) && (branch.published || !has(&branch.base_commit)) {
        output::note("Fetching…");
        if let Err(error) = git.run(&["fetch", "--all", "--quiet"]) {
            output::warn(format!("git fetch failed: {error}"));
        }
    }
    if has(&branch.commit) {
        return Ok(());
    }
    ensure!(
        has(&branch.base_commit),
        Problem::new(format!(
            "this repository lacks {:.10}, where {} starts",
            branch.base_commit, branch.name
        ))
        .hint(format!("Run this in a full clone of {}.", branch.repository_url))
    );
    let mut bundle = NamedTempFile::new()?;
    save(session.client.bundle(key, query).await?, &mut bundle).await?;
    git.run(&["bundle".as_ref(), "unbundle".as_ref(), bundle.path()])
        .context("cannot read the branch's commits")?;
    ensure!(
        has(&branch.commit),
        Problem::new(format!("{} changed while it was being fetched", branch.name)).hint("Run this again.")
    );
    Ok(())
}

/// A local branch only ever moves forward, and git refuses to overwrite uncommitted or ignored files.
fn switch(Branch { name, commit, base_commit, .. }: &Branch, git: &Git<'_>) -> Result<()> {
    let (target, remark) = match git.commit_at(&format!("refs/heads/{name}")) {
        None => (vec!["--create", name, commit], ""),
        Some(local) if local == *commit => (vec![name.as_str()], ""),
        Some(local) if git.is_ancestor(&local, commit) => (vec!["--force-create", name, commit], ""),
        Some(local) if git.is_ancestor(commit, &local) => {
            (vec![name.as_str()], ", which also has later commits")
        }
        Some(_) => bail!(
            Problem::new(format!("your {name} and the agent's each have commits that the other lacks")).hint(
                format!("Nothing was changed. To combine them: git switch {name} && git merge {commit:.10}")
            )
        ),
    };
    git.run(&[vec!["switch", "--quiet", "--no-overwrite-ignore"], target].concat())
        .context(format!("cannot switch to {name}"))?;
    // A branch of an empty repository has no base.
    let show =
        if base_commit.is_empty() { "git log -p".to_owned() } else { format!("git diff {base_commit:.10}") };
    output::note(format!("Switched to {name}{remark}. To see the changes: {show}"));
    Ok(())
}
