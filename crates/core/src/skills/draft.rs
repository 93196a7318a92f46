//! What a version of a skill holds, and one that is being put together.

use std::collections::{BTreeMap, HashMap};

use muster_api::{SKILL_MD, Timestamp, check_skill_path, check_skill_size};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Error, Result, input};

pub const DESCRIPTION_CHARS: usize = 4_000;
const CONTENT_CHARS: usize = 500_000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Manifest {
    pub name: String,
    pub description: String,
    /// By path, SKILL.md included.
    pub files: BTreeMap<String, Entry>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    pub hash: String,
    pub size: u64,
    pub binary: bool,
    pub executable: bool,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl Entry {
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.hash == other.hash && self.executable == other.executable
    }
}

impl Manifest {
    /// Of everything but the times.
    pub fn digest(&self) -> String {
        let files = Vec::from_iter(self.files.iter().map(|(path, file)| (path, &file.hash, file.executable)));
        sha256(serde_json::json!([self.name, self.description, files]).to_string().as_bytes())
    }

    pub fn check(&self) -> Result<()> {
        let bytes = self.files.values().map(|entry| entry.size).sum();
        check_skill_size(self.files.len(), bytes).map_err(Error::invalid)?;
        check_paths(self.files.keys().map(String::as_str)).map_err(Error::invalid)
    }
}

#[derive(Debug, Default)]
pub struct Draft {
    pub manifest: Manifest,
    /// The bytes, by hash, of the files that were put in it.
    pub blobs: HashMap<String, Vec<u8>>,
}

impl From<Manifest> for Draft {
    fn from(manifest: Manifest) -> Self {
        Self { manifest, blobs: HashMap::new() }
    }
}

impl Draft {
    pub fn set_content(&mut self, content: String) -> Result<()> {
        let content = input::text(SKILL_MD, content, CONTENT_CHARS)?;
        self.put(SKILL_MD.to_owned(), content.into_bytes(), Some(false))
    }

    /// Browsers and Windows archives know no modes, so there a script is told by its first line.
    pub fn put(&mut self, path: String, bytes: Vec<u8>, executable: Option<bool>) -> Result<()> {
        let now = Timestamp::now();
        let entry = Entry {
            hash: sha256(&bytes),
            size: bytes.len() as u64,
            binary: bytes.contains(&0) || str::from_utf8(&bytes).is_err(),
            executable: executable.unwrap_or(bytes.starts_with(b"#!")),
            created_at: now,
            updated_at: now,
        };
        self.blobs.insert(entry.hash.clone(), bytes);
        self.add(path, entry)
    }

    pub fn add(&mut self, path: String, entry: Entry) -> Result<()> {
        check_skill_path(&path).map_err(Error::invalid)?;
        if self.manifest.files.contains_key(&path) {
            return Err(Error::invalid(format_args!("the path {path:?} is given twice")));
        }
        self.manifest.files.insert(path, entry);
        Ok(())
    }
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Accepts paths that can all exist together, even where the file system ignores case.
fn check_paths<'a>(paths: impl IntoIterator<Item = &'a str>) -> Result<(), String> {
    let mut seen = HashMap::new();
    for path in paths {
        check_skill_path(path)?;
        let folders = path.match_indices('/').map(|(end, _)| &path[..=end]);
        for spelled in folders.chain([path]) {
            let first = *seen.entry(spelled.trim_end_matches('/').to_lowercase()).or_insert(spelled);
            if first != spelled {
                return Err(format!(
                    "the paths {first:?} and {spelled:?} cannot both exist on every computer"
                ));
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::path::{Component, Path};

    use proptest::prelude::*;

    use super::*;

    fn path() -> impl Strategy<Value = String> {
        let names = ["a", "A", "b.md", "é", "É", "..", ".", "", ".git", "c:", "x\\y", "n\0", "...", " "];
        prop::collection::vec(prop::sample::select(names.to_vec()), 1..4).prop_map(|names| names.join("/"))
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn an_accepted_path_names_one_place_below_the_folder(path in path()) {
            if check_skill_path(&path).is_ok() {
                let components = Vec::from_iter(Path::new(&path).components());
                prop_assert!(components.iter().all(|part| matches!(part, Component::Normal(_))));
                prop_assert_eq!(components.len(), path.split('/').count());
                prop_assert!(!path.contains(['\\', '\0']));
            }
        }

        #[test]
        fn paths_are_refused_exactly_when_two_collide(
            paths in prop::collection::btree_set("[aAb](/[aAb]){0,2}", 1..5),
        ) {
            let collide = |one: &str, other: &str| {
                let mut pairs = one.split('/').zip(other.split('/'));
                pairs.find(|(a, b)| a != b).is_none_or(|(a, b)| a.eq_ignore_ascii_case(b))
            };
            let collision = paths.iter().any(|one| paths.iter().any(|other| one < other && collide(one, other)));
            prop_assert_eq!(check_paths(paths.iter().map(String::as_str)).is_err(), collision);
        }
    }

    #[test]
    fn ordinary_paths_are_accepted() {
        assert_eq!(
            check_paths([".env.example", "docs/a b.md", "docs/说明.md", "v1..2/notes", "a:b"]),
            Ok(())
        );
    }
}
