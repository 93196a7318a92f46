//! Where attachments' bytes are kept: a file per id, under the server's home or in a bucket. No other
//! module knows that.

use std::fmt;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use muster_api::{AnyId, AttachmentId};
use muster_core::{Error, Result};
use muster_integrations::bucket::Bucket;
use tempfile::{NamedTempFile, TempPath};
use tokio::fs::{self, File};
use tokio::io::{AsyncSeekExt, AsyncWriteExt};
use tokio_util::io::ReaderStream;

use crate::Config;
use crate::app::App;

/// An upload that has not grown for this long was cut off by a crash.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);
/// Uploads leave this much of the disk to the database.
const RESERVE_BYTES: u64 = 256 << 20;
const CHUNK_BYTES: usize = 64 << 10;

pub type Chunks = BoxStream<'static, io::Result<Bytes>>;

#[derive(Clone)]
pub struct Files {
    /// Holds them, unless there is a bucket.
    folder: PathBuf,
    incoming: PathBuf,
    bucket: Option<Bucket>,
}

/// A file on its way in. Dropping it removes it.
pub struct Incoming {
    file: File,
    path: TempPath,
}

/// An empty file among the attachments, which says whose they are.
pub struct Marker(pub AnyId);

/// What a file is kept under.
pub trait Name: fmt::Display {}

impl Name for AttachmentId {}
impl Name for Marker {}

impl Files {
    pub fn new(config: &Config) -> Result<Self> {
        let folder = config.home.join("attachments");
        let bucket = config.operations.bucket.as_ref().map(Bucket::new).transpose();
        let bucket = bucket.map_err(|error| Error::invalid(format_args!("cannot set up S3: {error}")))?;
        Ok(Self { incoming: folder.join("incoming"), folder, bucket })
    }

    pub fn of(app: &App) -> Self {
        app.files.clone()
    }

    pub async fn begin(&self) -> Result<Incoming> {
        fs::create_dir_all(&self.incoming).await.map_err(failed(&self.incoming))?;
        let (file, path) =
            NamedTempFile::new_in(&self.incoming).map_err(failed(&self.incoming))?.into_parts();
        Ok(Incoming { file: file.into(), path })
    }

    /// Whether what has come in so far can be kept. A disk that tells no size is taken to have room.
    pub fn has_room(&self) -> bool {
        self.bucket.is_some()
            || muster_platform::free_bytes(&self.folder).is_none_or(|free| free >= RESERVE_BYTES)
    }

    /// Once this returns, the file would survive a power cut.
    pub async fn keep(&self, mut incoming: Incoming, name: impl Name) -> Result<()> {
        let name = name.to_string();
        let keep = async {
            incoming.file.flush().await?;
            if let Some(bucket) = &self.bucket {
                incoming.file.rewind().await?;
                return bucket.put(&name, incoming.file).await;
            }
            incoming.file.sync_all().await?;
            incoming.path.persist(self.folder.join(&name))?;
            let folder = self.folder.clone();
            tokio::task::spawn_blocking(move || muster_platform::sync_directory(&folder)).await?
        };
        keep.await.map_err(self.failed(&name))
    }

    pub async fn read(&self, id: AttachmentId) -> Result<Chunks> {
        self.find(id).await?.ok_or_else(|| Error::internal(format_args!("{self} has lost the file {id}")))
    }

    pub async fn find(&self, name: impl Name) -> Result<Option<Chunks>> {
        let name = name.to_string();
        let chunks = match &self.bucket {
            Some(bucket) => bucket.get(&name).await,
            None => {
                let file = File::open(self.folder.join(&name)).await;
                file.map(|file| ReaderStream::with_capacity(file, CHUNK_BYTES).boxed())
            }
        };
        unless_missing(chunks).map_err(self.failed(&name))
    }

    pub async fn remove(&self, name: impl Name) -> Result<()> {
        let name = name.to_string();
        let removed = match &self.bucket {
            Some(bucket) => bucket.delete(&name).await,
            None => fs::remove_file(self.folder.join(&name)).await,
        };
        unless_missing(removed).map(drop).map_err(self.failed(&name))
    }

    pub async fn mark(&self, installation: AnyId) -> Result<()> {
        self.keep(self.begin().await?, Marker(installation)).await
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
        unless_missing(sweep.await).map(drop).map_err(failed(&self.incoming))
    }

    fn failed(&self, name: &str) -> impl FnOnce(io::Error) -> Error {
        move |error| Error::internal(format_args!("{name} in {self}: {error}"))
    }
}

impl fmt::Display for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.bucket {
            Some(bucket) => f.write_str(&bucket.address),
            None => self.folder.display().fmt(f),
        }
    }
}

impl fmt::Display for Marker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "installation-{}", self.0)
    }
}

impl Incoming {
    pub async fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).await.map_err(failed(&self.path))
    }
}

/// Another replica may have been there first.
fn unless_missing<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    outcome.map(Some).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(None) } else { Err(error) })
}

fn failed(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::internal(format_args!("{}: {error}", path.display()))
}
