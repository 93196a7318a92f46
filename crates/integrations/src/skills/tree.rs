//! Picking one skill out of a set of files, and reading no more than it.

use std::collections::BTreeMap;

use anyhow::{Error, Result, bail, ensure};
use muster_api::{PackedFile, SKILL_MD, check_skill_path, check_skill_size, is_clutter};

/// So many skills are opened to find one by the name in its front matter.
const MAX_OPENED: usize = 1_000;
const MAX_OPENED_BYTES: u64 = 256 << 10;

/// Reads the name that the text of a SKILL.md declares.
pub type NameOf = fn(&str) -> Option<String>;

/// An archive, a commit or an uploaded folder.
pub trait Tree {
    /// Everything but folders.
    fn entries(&mut self) -> Result<Vec<Entry>>;

    /// Never gives more than the entry's `size`.
    fn read(&mut self, entry: &Entry) -> Result<Vec<u8>>;
}

pub struct Entry {
    /// Its place in the tree's own list.
    pub index: usize,
    pub path: String,
    pub size: u64,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub enum Kind {
    File { executable: Option<bool> },
    Link,
    Submodule,
}

#[derive(Default)]
pub struct Wanted {
    /// What to call a skill that lies at the top.
    pub root_name: String,
    /// The folder to look in; empty for all.
    pub below: String,
    /// Its name, or its folder's name or path.
    pub skill: Option<String>,
}

impl Wanted {
    fn name_for<'a>(&'a self, folder: &'a str) -> &'a str {
        if folder.is_empty() { &self.root_name } else { split(folder).1 }
    }
}

#[derive(Debug)]
pub struct Found {
    /// The name of the skill's folder.
    pub folder: String,
    /// With paths from that folder.
    pub files: Vec<PackedFile>,
}

/// The folders of the skills that could be meant.
#[derive(Debug, thiserror::Error)]
#[error("the source holds {} skills, so one must be named", .0.len())]
pub struct Several(pub Vec<String>);

pub fn extract(tree: &mut impl Tree, wanted: &Wanted, name_of: NameOf) -> Result<Found> {
    let mut entries = tree.entries()?;
    entries.retain(|entry| !entry.path.split('/').any(is_clutter));
    let folder = choose(tree, &entries, wanted, name_of)?;
    let inside =
        Vec::from_iter(entries.iter().filter_map(|entry| Some((below(&entry.path, folder)?, entry))));
    let bytes = inside.iter().fold(0_u64, |sum, (_, entry)| sum.saturating_add(entry.size));
    check_skill_size(inside.len(), bytes).map_err(Error::msg)?;
    let mut files = Vec::new();
    for (path, entry) in inside {
        check_skill_path(path).map_err(Error::msg)?;
        let executable = match entry.kind {
            Kind::File { executable } => executable,
            Kind::Link => bail!("{path:?} is a link, and a skill can hold only files"),
            Kind::Submodule => bail!("{path:?} is a submodule, and a skill can hold only files"),
        };
        files.push(PackedFile { path: path.to_owned(), bytes: tree.read(entry)?, executable });
    }
    Ok(Found { folder: wanted.name_for(folder).to_owned(), files })
}

fn choose<'a>(
    tree: &mut impl Tree,
    entries: &'a [Entry],
    wanted: &Wanted,
    name_of: NameOf,
) -> Result<&'a str> {
    let skills: BTreeMap<&str, &Entry> = entries
        .iter()
        .filter(|entry| split(&entry.path).1.eq_ignore_ascii_case(SKILL_MD))
        .filter(|entry| below(&entry.path, &wanted.below).is_some())
        .map(|entry| (split(&entry.path).0, entry))
        .collect();
    let place = if wanted.below.is_empty() { "the source".to_owned() } else { format!("{:?}", wanted.below) };
    ensure!(!skills.is_empty(), "there is no SKILL.md in {place}");

    let Some(name) = wanted.skill.as_deref().map(|name| name.trim_end_matches('/')) else {
        // A SKILL.md inside another skill is one of that skill's files.
        let is_outermost = |folder: &&str| above(folder).all(|outer| !skills.contains_key(outer));
        return only(skills.keys().copied().filter(is_outermost).collect());
    };
    if let Some((folder, _)) = skills.get_key_value(name) {
        return Ok(folder);
    }
    let mut matches = Vec::from_iter(skills.keys().copied().filter(|folder| wanted.name_for(folder) == name));
    if matches.is_empty() {
        let small = skills.iter().filter(|(_, entry)| entry.size <= MAX_OPENED_BYTES);
        for (folder, entry) in small.take(MAX_OPENED) {
            let declared = name_of(&String::from_utf8_lossy(&tree.read(entry)?));
            if declared.is_some_and(|declared| is_same_name(&declared, name)) {
                matches.push(folder);
            }
        }
    }
    // Repositories often keep copies of a skill in each CLI's hidden folder.
    let is_visible = |folder: &&str| !folder.starts_with('.');
    if matches.iter().any(is_visible) {
        matches.retain(is_visible);
    }
    ensure!(!matches.is_empty(), "there is no skill called {name:?} in {place}");
    only(matches)
}

fn only(folders: Vec<&str>) -> Result<&str> {
    match folders[..] {
        [folder] => Ok(folder),
        _ => bail!(Several(folders.into_iter().map(str::to_owned).collect())),
    }
}

/// Catalogues turn `PDF Forms` into `pdf-forms`.
fn is_same_name(one: &str, other: &str) -> bool {
    let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    letters(one) == letters(other)
}

/// The folder and the last name.
fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The folders that hold `folder`, up to the top, which is the empty path.
fn above(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |inner| (!inner.is_empty()).then(|| split(inner).0)).skip(1)
}

fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

impl Tree for Vec<PackedFile> {
    fn entries(&mut self) -> Result<Vec<Entry>> {
        let entry = |(index, file): (usize, &PackedFile)| {
            let kind = Kind::File { executable: file.executable };
            Ok(Entry { index, path: contained(&file.path)?, size: file.bytes.len() as u64, kind })
        };
        self.iter().enumerate().map(entry).collect()
    }

    fn read(&mut self, entry: &Entry) -> Result<Vec<u8>> {
        Ok(self[entry.index].bytes.clone())
    }
}

/// A path as some tool wrote it, in its plain form. One that escapes condemns the whole source.
pub fn contained(written: &str) -> Result<String> {
    let path = written.replace('\\', "/");
    let path = path.trim_start_matches("./");
    if !path.split('/').any(is_clutter) {
        check_skill_path(path).map_err(Error::msg)?;
    }
    Ok(path.to_owned())
}
