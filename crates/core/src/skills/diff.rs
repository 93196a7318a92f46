use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use muster_api::{Reworded, SkillDiff, SkillFileChange, SkillFileDiff, SkillId};
use similar::TextDiff;

use super::draft::{Draft, Entry, Manifest};
use super::versions;
use crate::{Db, Result};

const MAX_COMPARED_BYTES: u64 = 1 << 20;
/// After this a diff is still right, but no longer the shortest.
const PATIENCE: Duration = Duration::from_secs(2);

pub fn between(db: &mut Db, skill: SkillId, old: &Manifest, draft: &Draft) -> Result<SkillDiff> {
    let (new, deadline) = (&draft.manifest, Instant::now() + PATIENCE);
    let mut text = |entry: Option<&Entry>| -> Result<String> {
        let Some(entry) = entry else { return Ok(String::new()) };
        let bytes = match draft.blobs.get(&entry.hash) {
            Some(bytes) => bytes,
            None => &versions::bytes(db, skill, entry)?,
        };
        Ok(String::from_utf8_lossy(bytes).into_owned())
    };
    let mut files = Vec::new();
    for path in BTreeSet::from_iter(old.files.keys().chain(new.files.keys())) {
        let (before, after) = (old.files.get(path), new.files.get(path));
        let change = match (before, after) {
            (Some(before), Some(after)) if before.is_same_as(after) => continue,
            (Some(_), Some(_)) => SkillFileChange::Modified,
            (Some(_), None) => SkillFileChange::Removed,
            (None, _) => SkillFileChange::Added,
        };
        let is_readable = |entry: &Entry| !entry.binary && entry.size <= MAX_COMPARED_BYTES;
        let patch = if before.into_iter().chain(after).all(is_readable) {
            let (before, after) = (text(before)?, text(after)?);
            Some(
                TextDiff::configure()
                    .deadline(deadline)
                    .diff_lines(&before, &after)
                    .unified_diff()
                    .to_string(),
            )
        } else {
            None
        };
        let was_executable = before.is_some_and(|entry| entry.executable);
        let executable = after.map(|entry| entry.executable).filter(|now| *now != was_executable);
        files.push(SkillFileDiff { path: path.clone(), change, executable, patch });
    }
    let reworded =
        |from: &String, to: &String| (from != to).then(|| Reworded { from: from.clone(), to: to.clone() });
    Ok(SkillDiff {
        name: reworded(&old.name, &new.name),
        description: reworded(&old.description, &new.description),
        files,
    })
}
