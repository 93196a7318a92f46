//! What the server asks of a daemon outside runs.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use muster_api::daemon::{CHUNK_BYTES, Reply, Request, Source};
use muster_drivers::untrusted;

use crate::files::create_private_dir;
use crate::workspace::Workspace;

/// A bundle this old is no longer being downloaded.
const BUNDLE_LIFE: Duration = Duration::from_hours(1);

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
        Request::Push { url, branch } => {
            Ok(Reply::Pushed { commit: workspace.mirror(&url)?.publish(&branch).await? })
        }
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
            let bundles = workspace.root.join("bundles");
            let path = bundles.join(transfer.to_string());
            if !path.exists() {
                create_private_dir(&bundles)?;
                remove_stale(&bundles)?;
                workspace.mirror(&url)?.bundle(&branch, &base_commit, &path).await?;
            }
            Ok(File::open(path)?)
        }
    }
}

fn remove_stale(bundles: &Path) -> Result<()> {
    for entry in fs::read_dir(bundles)?.flatten() {
        let age = entry.metadata().and_then(|file| file.modified()).ok().and_then(|made| made.elapsed().ok());
        if age > Some(BUNDLE_LIFE) {
            // Another download may be doing the same.
            let _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}
