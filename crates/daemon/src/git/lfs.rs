//! Git LFS. The mirror fetches and pushes content with the user's credentials, and a checkout finds it
//! there through the objects that it borrows.

use std::io::{self, BufRead, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use muster_client::Url;
use muster_drivers::untrusted;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::mirror::kept;
use super::{Checkout, Mirror};
use crate::files::{blocking, create_private_dir};

const FILTER: &str = "filter=lfs";
const OBJECTS: &str = "lfs/objects";

impl Checkout {
    /// Replaces pointers with their content. `base` is a commit that the mirror has.
    pub async fn fill_large_files(&self, base: &str) -> Result<()> {
        if which::which_global("git-lfs").is_err() {
            let attributes =
                untrusted::read_text(&untrusted::open_dir(&self.directory)?, ".gitattributes", 1 << 20);
            ensure!(
                !attributes.is_ok_and(|text| text.contains(FILTER)),
                "git-lfs is not on the daemon's PATH"
            );
            return Ok(());
        }
        if self.git.run(&["grep", "--quiet", "--cached", FILTER, "--", "*.gitattributes"]).await.is_err() {
            return Ok(());
        }
        self.git.run(&["lfs", "install", "--local", "--skip-repo", "--force"]).await?;
        let mut commits = vec![base.to_owned()];
        // A merge that was made just now is only in the checkout, unlike its parents.
        for revision in ["HEAD", "HEAD^2"] {
            if let Some(commit) = self.git.commit(revision).await.filter(|commit| commit != base)
                && self.mirror.has(&commit).await
            {
                commits.push(commit);
            }
        }
        let fetch: Vec<_> =
            ["fetch", "origin"].into_iter().chain(commits.iter().map(String::as_str)).collect();
        let fetched = self.mirror.lfs(&fetch).await;
        self.git.run(&["lfs", "checkout"]).await?;
        fetched
    }

    /// Copies to the mirror the content that the agent has added.
    pub(super) async fn hand_in_large_files(&self) -> Result<()> {
        let (directory, store) = (self.directory.clone(), self.mirror.path.join(OBJECTS));
        let objects = Path::new(".git").join(OBJECTS);
        if !directory.join(&objects).exists() {
            return Ok(());
        }
        blocking(move || {
            let checkout = untrusted::open_dir(&directory)?;
            for entry in
                WalkDir::new(directory.join(&objects)).min_depth(3).max_depth(3).into_iter().flatten()
            {
                let Some((id, place)) = entry.file_name().to_str().and_then(|id| Some((id, place_of(id)?)))
                else {
                    continue;
                };
                if !store.join(&place).exists() {
                    let content = untrusted::open(&checkout, objects.join(&place))?;
                    store_verified(content, id, &store.join(place))?;
                }
            }
            Ok(())
        })
        .await
    }
}

impl Mirror {
    pub(super) async fn push_large_files(&self, branch: &str) -> Result<()> {
        if self.path.join(OBJECTS).exists() {
            self.lfs(&["push", "origin", &kept(branch)]).await
        } else {
            Ok(())
        }
    }

    async fn lfs(&self, args: &[&str]) -> Result<()> {
        let url = Url::from_file_path(&self.url).map_or_else(|()| self.url.clone(), String::from);
        let origin = format!("remote.origin.url={url}");
        // Old versions of files were never fetched, and the repository has them.
        let options = ["-c", &origin, "-c", "lfs.allowincompletepush=true", "lfs"];
        self.git().run(&[&options, args].concat()).await.map(drop)
    }
}

fn place_of(id: &str) -> Option<PathBuf> {
    let is_digest = id.len() == 64 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_digest.then(|| [&id[..2], &id[2..4], id].iter().collect())
}

/// Other runs trust the store, so nothing enters it under another's name.
fn store_verified(mut content: impl io::Read, id: &str, path: &Path) -> Result<()> {
    let directory = path.parent().context("an object needs a directory")?;
    create_private_dir(directory)?;
    let mut copy = tempfile::NamedTempFile::new_in(directory)?;
    io::copy(&mut content, &mut copy)?;
    copy.rewind()?;
    let (mut reader, mut digest) = (io::BufReader::new(copy.as_file()), Sha256::new());
    while let bytes @ [_, ..] = reader.fill_buf()? {
        let length = bytes.len();
        digest.update(bytes);
        reader.consume(length);
    }
    ensure!(hex::encode(digest.finalize()) == id, "the LFS object {id} is damaged");
    copy.persist(path)?;
    Ok(())
}
