use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::pin::pin;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use cap_std::ambient_authority;
use cap_std::fs::{Dir, OpenOptions};
use futures_util::{Stream, TryStreamExt};
use muster_api::{OutputQuery, Run, RunId};
use muster_client::Client;
use uuid::Uuid;

use super::Target;
use crate::error::Problem;
use crate::output::{self, human};
use crate::resolve::pick;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    issue: Target,
    /// Where to save them; a directory named after the issue if not given
    #[arg(short = 'o', long, value_name = "DIR")]
    output_dir: Option<PathBuf>,
    /// Only the files that this run wrote, instead of the newest of every file
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
}

pub async fn run(args: Args, session: &Session<'_>) -> Result<()> {
    let key = &args.issue.key;
    let mut runs = session.client.issue_runs(key).await?;
    if let Some(reference) = &args.run {
        runs = vec![pick(reference, runs)?];
    }
    let files = newest_files(&runs);
    let hint = if runs.iter().any(|run| run.branch_name.is_some()) {
        format!("The work is on a branch: muster issue checkout {key}")
    } else {
        format!("See its runs: muster issue runs {key}")
    };
    ensure!(!files.is_empty(), Problem::new(format!("{key} has no files to download")).hint(hint));

    let target = args.output_dir.unwrap_or_else(|| key.to_uppercase().into());
    let directory = std::fs::create_dir_all(&target)
        .and_then(|()| Dir::open_ambient_dir(&target, ambient_authority()))
        .with_context(|| format!("cannot use the directory {}", target.display()))?;
    for path in files.keys() {
        ensure!(is_plain(path), "a run named the file `{path}`, which is not safe to write");
        ensure!(
            args.force || directory.symlink_metadata(path).is_err(),
            Problem::new(format!("{} exists, so nothing was saved", target.join(path).display()))
                .hint("Pass --force to replace files, or choose another directory with -o.")
        );
    }
    for (path, run) in &files {
        let shown = target.join(path).display().to_string();
        download(&session.client, *run, path, &directory)
            .await
            .with_context(|| format!("cannot save {shown}"))?;
        output::print(shown)?;
    }
    output::note(format!("Saved {}.", human::count(files.len(), "file")));
    Ok(())
}

/// Each path with the last run that wrote it. `runs` is newest first.
fn newest_files(runs: &[Run]) -> BTreeMap<&str, RunId> {
    let mut files = BTreeMap::new();
    for run in runs.iter().rev() {
        files.extend(run.work.iter().flat_map(|work| &work.outputs).map(|file| (file.path.as_str(), run.id)));
    }
    files
}

/// Below the target, and not in a `.git`, whose hooks and settings git would run.
fn is_plain(path: &str) -> bool {
    let is_name = |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    !path.is_empty() && Path::new(path).components().all(is_name)
}

/// The file appears whole or not at all. [`Dir`] follows no link out of itself.
async fn download(client: &Client, run: RunId, path: &str, directory: &Dir) -> Result<()> {
    let content = client.output(run, &OutputQuery { path: path.to_owned() }).await?;
    if let Some((parent, _)) = path.rsplit_once('/') {
        directory.create_dir_all(parent)?;
    }
    let partial = format!(".{}.part", Uuid::new_v4());
    let mut file = directory.open_with(&partial, OpenOptions::new().write(true).create_new(true))?;
    let saved =
        save(content, &mut file).await.and_then(|()| Ok(directory.rename(&partial, directory, path)?));
    saved.inspect_err(|_| _ = directory.remove_file(&partial))
}

pub async fn save(
    content: impl Stream<Item = muster_client::Result<Bytes>>,
    file: &mut impl Write,
) -> Result<()> {
    let mut content = pin!(content);
    while let Some(chunk) = content.try_next().await? {
        file.write_all(&chunk)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_below_the_target_are_written() {
        assert!(is_plain("report.md") && is_plain("data/..2030.csv") && is_plain(".gitignore"));
        for path in ["", "/etc/passwd", "../up", "a/../../up", ".", ".git/config", "a/.GIT/hooks/pre-commit"]
        {
            assert!(!is_plain(path), "{path}");
        }
    }
}
