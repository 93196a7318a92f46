//! The skills that this computer's owner keeps for their own CLIs. The server can ask for a copy of
//! one of these, and of no other folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use muster_api::FoundSkill;
use muster_drivers::CLIS;

use super::folder::{pack_skill, skills_in};
use crate::files::write_json;

pub fn list() -> Result<Vec<FoundSkill>> {
    Ok(find()?.into_iter().map(|(_, skill)| skill).collect())
}

/// Writes the files of the skill that [`list`] gave as `path`.
pub fn snapshot(path: &str, to: &Path) -> Result<()> {
    let found = find()?.into_iter().find(|(_, skill)| skill.path == path);
    let (folder, _) = found.with_context(|| format!("this computer has no skill at {path}"))?;
    write_json(to, &pack_skill(&folder)?)
}

/// A skill that is linked into several CLIs' directories is given once.
fn find() -> Result<Vec<(PathBuf, FoundSkill)>> {
    let home = std::env::home_dir().context("the daemon's user has no home")?;
    let moved = CLIS.iter().filter_map(|cli| std::env::var_os(cli.config_variable)).map(PathBuf::from);
    let usual =
        [".agents"].into_iter().chain(CLIS.iter().map(|cli| cli.config_name)).map(|name| home.join(name));
    let mut skills: Vec<(PathBuf, FoundSkill)> = Vec::new();
    for directory in usual.chain(moved).map(|config| config.join("skills")) {
        for (name, head) in skills_in(&directory) {
            let folder = directory.join(name);
            let shown =
                folder.strip_prefix(&home).map_or(folder.clone(), |inside| Path::new("~").join(inside));
            let real = folder.canonicalize()?;
            if skills.iter().all(|(known, _)| *known != real) {
                skills.push((real, FoundSkill { path: shown.to_string_lossy().into_owned(), head }));
            }
        }
    }
    Ok(skills)
}
