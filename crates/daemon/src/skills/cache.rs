//! Skills that have been fetched: a file for each version, named by its digest.

use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use muster_api::{OrderedSkill, PackedFile};
use muster_client::Client;

use crate::files::{blocking, digest, read_json, remove_older, write_json};

/// Since it was last used.
const LIFE: Duration = Duration::from_hours(30 * 24);

/// `None` if the server no longer has the skill.
pub async fn files(cache: PathBuf, client: &Client, skill: &OrderedSkill) -> Result<Option<Vec<PackedFile>>> {
    let path = cache.join(format!("{}-{}.json", skill.id, digest(&skill.digest)));
    let cached = path.clone();
    let read = blocking(move || {
        File::open(&cached)?.set_modified(SystemTime::now())?;
        read_json(&cached)
    });
    // One that is missing or damaged is fetched again.
    if let Ok(Some(files)) = read.await {
        return Ok(Some(files));
    }
    let files = match client.ordered_skill(skill).await {
        Err(error) if error.status() == Some(404) => return Ok(None),
        fetched => fetched?,
    };
    blocking(move || {
        write_json(&path, &files)?;
        remove_older(&cache, LIFE)?;
        Ok(Some(files))
    })
    .await
}
