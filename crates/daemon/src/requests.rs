//! What the server asks of a daemon outside runs.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use muster_api::daemon::{CHUNK_BYTES, Reply, Request, Source};
use muster_api::{DirectoryMode, RequestId};
use muster_drivers::untrusted;

use crate::files::{blocking, create_private_dir, remove_older};
use crate::skills;
use crate::workspace::Workspace;

/// A file this old is no longer being downloaded.
const TRANSFER_LIFE: Duration = Duration::from_hours(1);

pub async fn answer(workspace: &Workspace, request: Request) -> Result<Reply> {
    match request {
        Request::Probe { url, base } => {
            let mirror = workspace.mirror(&url)?;
            let default_branch = mirror.probe(base.as_deref()).await?;
            // Fetched now, the repository does not hold up its first run, which also reports any failure.
            let stopping = workspace.machine.stopping.clone();
            tokio::spawn(stopping.run_until_cancelled_owned(async move { mirror.refresh().await }));
            Ok(Reply::Reachable { default_branch })
        }
        Request::ProbeDirectory { path, mode } => {
            let real = workspace.machine.sandbox.admit_directory(&path)?;
            if mode == DirectoryMode::Worktree {
                workspace.mirror(&path)?.probe(None).await?;
            }
            Ok(Reply::Directory { path: real.to_string_lossy().into_owned() })
        }
        Request::CheckOut { lease, url, base } => {
            let path = workspace.mailboxes.check_out(lease, url, base).await?;
            Ok(Reply::Directory { path: path.to_string_lossy().into_owned() })
        }
        Request::Push { url, branch, commit } => {
            let mirror = workspace.mirror(&url)?;
            ensure!(
                commit.is_none() || mirror.head(&branch).await == commit,
                "its agent has added to it since"
            );
            Ok(Reply::Pushed { commit: mirror.publish(&branch).await? })
        }
        Request::TryMerge { url, ours, theirs } => {
            Ok(Reply::Conflicts(workspace.mirror(&url)?.conflicts(&ours, &theirs).await?))
        }
        Request::Tip { url, branch } => Ok(Reply::Tip(workspace.mirror(&url)?.local_tip(&branch).await?)),
        Request::Merge(order) => {
            let (base, commit) = workspace.mirror(&order.url)?.merge_into_base(&order).await?;
            Ok(Reply::Merged { base, commit })
        }
        Request::Skills => Ok(Reply::Skills(blocking(skills::own::list).await?)),
        Request::Read { source, offset } => {
            let mut file = open(workspace, source).await?;
            let mut bytes = Vec::new();
            file.seek(SeekFrom::Start(offset))?;
            (&file).take(CHUNK_BYTES as u64).read_to_end(&mut bytes)?;
            Ok(Reply::Chunk { bytes, total_bytes: file.metadata()?.len() })
        }
    }
}

async fn open(workspace: &Workspace, source: Source) -> Result<File> {
    match source {
        Source::Output { run_id, path } => untrusted::open_dir(&workspace.outputs_dir(run_id))
            .and_then(|outputs| untrusted::open(&outputs, &path))
            .with_context(|| format!("this computer no longer has the run's file {path}")),
        Source::Bundle { transfer, url, branch, base_commit } => {
            let path = transfer_path(workspace, transfer)?;
            if !path.exists() {
                workspace.mirror(&url)?.bundle(&branch, &base_commit, &path).await?;
            }
            Ok(File::open(path)?)
        }
        Source::Patch { transfer, url, from, to } => {
            let path = transfer_path(workspace, transfer)?;
            if !path.exists() {
                workspace.mirror(&url)?.write_patch(&from, &to, &path).await?;
            }
            let file = File::open(&path)?;
            if file.metadata()?.len() <= CHUNK_BYTES as u64 {
                // No second read will come.
                std::fs::remove_file(path)?;
            }
            Ok(file)
        }
        Source::Skill { transfer, path: skill } => {
            let path = transfer_path(workspace, transfer)?;
            blocking(move || {
                if !path.exists() {
                    skills::own::snapshot(&skill, &path)?;
                }
                Ok(File::open(path)?)
            })
            .await
        }
    }
}

fn transfer_path(workspace: &Workspace, transfer: RequestId) -> Result<PathBuf> {
    let transfers = workspace.root.join("transfers");
    create_private_dir(&transfers)?;
    remove_older(&transfers, TRANSFER_LIFE)?;
    Ok(transfers.join(transfer.to_string()))
}
