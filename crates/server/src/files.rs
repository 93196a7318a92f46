//! Where attachments' bytes are kept: a file per id under the server's home. No other module knows that.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytes::Bytes;
use futures_util::Stream;
use muster_api::AttachmentId;
use muster_core::{Error, Result};
use tempfile::{NamedTempFile, TempPath};
use tokio::fs::{self, File};
use tokio::io::AsyncWriteExt;
use tokio_util::io::ReaderStream;

use crate::app::App;

/// An upload that has not grown for this long was cut off by a crash.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);
const CHUNK_BYTES: usize = 64 << 10;

pub struct Files {
    kept: PathBuf,
    incoming: PathBuf,
}

/// A file on its way in. Dropping it removes it.
pub struct Incoming {
    file: File,
    path: TempPath,
}

impl Files {
    pub fn of(app: &App) -> Self {
        let kept = app.config.home.join("attachments");
        Self { incoming: kept.join("incoming"), kept }
    }

    pub async fn begin(&self) -> Result<Incoming> {
        fs::create_dir_all(&self.incoming).await.map_err(failed(&self.incoming))?;
        let (file, path) =
            NamedTempFile::new_in(&self.incoming).map_err(failed(&self.incoming))?.into_parts();
        Ok(Incoming { file: file.into(), path })
    }

    /// Once this returns, the file would survive a power cut.
    pub async fn keep(&self, mut incoming: Incoming, id: AttachmentId) -> Result<()> {
        let path = self.path(id);
        let keep = async {
            incoming.file.flush().await?;
            incoming.file.sync_all().await?;
            incoming.path.persist(&path)?;
            File::open(&self.kept).await?.sync_all().await
        };
        keep.await.map_err(failed(&path))
    }

    pub async fn read(&self, id: AttachmentId) -> Result<impl Stream<Item = io::Result<Bytes>> + use<>> {
        let path = self.path(id);
        Ok(ReaderStream::with_capacity(File::open(&path).await.map_err(failed(&path))?, CHUNK_BYTES))
    }

    pub async fn remove(&self, id: AttachmentId) -> Result<()> {
        let path = self.path(id);
        unless_missing(fs::remove_file(&path).await).map_err(failed(&path))
    }

    pub async fn remove_abandoned(&self) -> Result<()> {
        let sweep = async {
            let mut entries = fs::read_dir(&self.incoming).await?;
            while let Some(entry) = entries.next_entry().await? {
                if entry.metadata().await?.modified()?.elapsed().is_ok_and(|idle| idle > ABANDONED_AFTER) {
                    fs::remove_file(entry.path()).await?;
                }
            }
            Ok(())
        };
        unless_missing(sweep.await).map_err(failed(&self.incoming))
    }

    fn path(&self, id: AttachmentId) -> PathBuf {
        self.kept.join(id.to_string())
    }
}

impl Incoming {
    pub async fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).await.map_err(failed(&self.path))
    }
}

/// Another replica may have been there first.
fn unless_missing(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

fn failed(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::internal(format_args!("{}: {error}", path.display()))
}
