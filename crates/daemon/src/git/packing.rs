//! Packing a mirror. Each fetch and clone reads every branch's commit, so with a file for each object and
//! each ref, every run would start and end more slowly than the last.

use std::fs;

use anyhow::Result;

use super::Mirror;

/// In one of the 256 directories that loose objects are spread over, so about 500 in all.
const LOOSE_SAMPLE: usize = 2;
/// A pack has two or three files.
const PACK_FILES: usize = 100;

impl Mirror {
    /// No object is dropped, reachable or not, as checkouts borrow them.
    pub async fn pack_if_due(&self) -> Result<()> {
        let count = |directory| fs::read_dir(self.path.join(directory)).map_or(0, Iterator::count);
        let Ok(_turn) = self.packing.try_lock() else { return Ok(()) };
        if count("objects/17") <= LOOSE_SAMPLE && count("objects/pack") <= PACK_FILES {
            return Ok(());
        }
        self.git().run(&["repack", "--geometric=2", "-d", "-n", "-q", "--no-write-bitmap-index"]).await?;
        // A fetch would fail on the refs that this has locked.
        let _no_fetch = self.latest.lock().await;
        self.git().run(&["pack-refs", "--all"]).await.map(drop)
    }
}
