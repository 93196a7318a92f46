use std::io::{IsTerminal, Write, stdout};
use std::path::{Path, PathBuf};
use std::pin::pin;

use anyhow::{Context, Result, ensure};
use futures_util::{Stream, TryStreamExt};
use tempfile::NamedTempFile;

use crate::error::Problem;

#[derive(clap::Args)]
pub struct CsvFile {
    /// Write it to this file instead of stdout
    #[arg(short = 'o', long)]
    file: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long, requires = "file")]
    force: bool,
}

impl CsvFile {
    /// `download` starts only once there is somewhere to put it.
    pub async fn save<S: Stream<Item = muster_client::Result<impl AsRef<[u8]>>>>(
        self,
        example: &str,
        download: impl Future<Output = muster_client::Result<S>>,
    ) -> Result<()> {
        let Some(path) = self.file else {
            // The text goes out as it is, escape codes included.
            ensure!(
                !stdout().is_terminal(),
                Problem::new("CSV is not written to a terminal").hint(format!("Pass --file {example}."))
            );
            return copy(download.await?, stdout()).await;
        };
        ensure!(
            self.force || !path.exists(),
            Problem::new(format!("{} already exists", path.display())).hint("Pass --force to replace it.")
        );
        // A failed export must not leave a file that looks whole, or replace one that is.
        let cannot_write = || format!("cannot write {}", path.display());
        let file =
            NamedTempFile::new_in(path.parent().unwrap_or(Path::new(""))).with_context(cannot_write)?;
        copy(download.await?, file.as_file()).await?;
        let saved = if self.force { file.persist(&path) } else { file.persist_noclobber(&path) };
        saved.with_context(cannot_write)?;
        super::note(format!("Wrote {}.", path.display()));
        Ok(())
    }
}

async fn copy(
    chunks: impl Stream<Item = muster_client::Result<impl AsRef<[u8]>>>,
    mut to: impl Write,
) -> Result<()> {
    let mut chunks = pin!(chunks);
    while let Some(chunk) = chunks.try_next().await? {
        to.write_all(chunk.as_ref()).context("cannot write the export")?;
    }
    Ok(())
}
