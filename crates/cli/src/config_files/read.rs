use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use muster_api::{ConfigItem, ConfigKind, PackedFile, SKILL_MD, SkillHeading, SkillSpec};
use serde::de::DeserializeOwned;
use serde_saphyr::Spanned;

use super::text::{body_of, clean, parse, split};
use super::{Fault, Found, Shape, Tree, heading_file, layout};
use crate::text_flags::read_text;

/// It goes on after a file that cannot be read, so that all of those are found at once.
pub fn read(directory: &Path) -> Result<Tree> {
    let mut tree = Tree::default();
    let entries = entries(directory)?;
    for &kind in ConfigKind::ALL {
        let (name, shape) = layout(kind);
        let endings: &[&str] = if shape == Shape::List { &[".yaml", ".yml"] } else { &[""] };
        let is_its =
            |path: &&PathBuf| endings.iter().any(|ending| lower_name(path) == format!("{name}{ending}"));
        let mut paths = entries.iter().filter(is_its);
        let Some(path) = paths.next() else { continue };
        tree.faults.extend(
            paths.map(|twin| Fault::new(twin, None, format_args!("there is {} too", path.display()))),
        );
        tree.places.push((kind, path.clone()));
        if shape == Shape::List {
            tree.take(items_of(kind, path));
            continue;
        }
        for path in self::entries(path)? {
            let name = lower_name(&path);
            if name.starts_with('.') || name == "readme.md" {
                continue;
            }
            match shape {
                Shape::Folder if path.is_dir() => tree.take(items_of(kind, &path)),
                Shape::Folder
                    if path == heading_file(&path.with_extension("")) && path.with_extension("").is_dir() => {
                }
                Shape::Markdown if name.ends_with(".md") => tree.take(items_of(kind, &path)),
                _ => tree.strays.push(path),
            }
        }
    }
    Ok(tree)
}

impl Tree {
    fn take(&mut self, read: Result<Vec<Found>, Fault>) {
        match read {
            Ok(found) => self.found.extend(found),
            Err(fault) => self.faults.push(fault),
        }
    }
}

fn entries(directory: &Path) -> Result<Vec<PathBuf>> {
    let listed = fs::read_dir(directory).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listed.with_context(|| format!("cannot read {}", directory.display()))?;
    paths.sort();
    Ok(paths)
}

fn lower_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn items_of(kind: ConfigKind, path: &Path) -> Result<Vec<Found>, Fault> {
    match kind {
        ConfigKind::Status => list(path, ConfigItem::Status),
        ConfigKind::Label => list(path, ConfigItem::Label),
        ConfigKind::Check => list(path, ConfigItem::Check),
        ConfigKind::Skill => skill(path),
        ConfigKind::Agent => markdown(path, ConfigItem::Agent),
        ConfigKind::Squad => markdown(path, ConfigItem::Squad),
        ConfigKind::Autopilot => markdown(path, ConfigItem::Autopilot),
    }
}

fn text_of(path: &Path) -> Result<String, Fault> {
    let text = File::open(path).map_err(Into::into).and_then(read_text);
    text.map(|text| clean(&text)).map_err(|error| Fault::new(path, None, error))
}

fn numbered(text: &str) -> impl Iterator<Item = (usize, String)> {
    (1..).zip(text.lines().map(str::to_owned))
}

fn list<T: DeserializeOwned>(path: &Path, wrap: fn(T) -> ConfigItem) -> Result<Vec<Found>, Fault> {
    let text = text_of(path)?;
    // A write that failed leaves the same, and pruning would then delete them all.
    let entries = parse::<Option<Vec<Spanned<T>>>>(path, &text)?
        .ok_or_else(|| Fault::new(path, None, "it is empty; a list of nothing is written []"))?;
    let starts = Vec::from_iter(entries.iter().map(|entry| entry.referenced.line() as usize));
    let lines = Vec::from_iter(numbered(&text));
    let found = entries.into_iter().enumerate().map(|(index, entry)| {
        let (start, end) = (starts[index], starts.get(index + 1).copied().unwrap_or(usize::MAX));
        let own = lines.iter().skip(start.saturating_sub(1)).take(end.saturating_sub(start).max(1));
        Found { item: wrap(entry.value), path: path.to_owned(), lines: own.cloned().collect() }
    });
    Ok(found.collect())
}

fn markdown<T: DeserializeOwned>(path: &Path, wrap: fn(T) -> ConfigItem) -> Result<Vec<Found>, Fault> {
    let text = text_of(path)?;
    let (header, body) = split(&text)
        .ok_or_else(|| Fault::new(path, Some(1), "it must start with settings between two lines of ---"))?;
    let lines = numbered(header).skip_while(|(_, line)| matches!(line.trim(), "" | "---")).collect();
    let mut found = Found { item: wrap(parse(path, header)?), path: path.to_owned(), lines };
    if let Some((field, slot)) = body_of(&mut found.item)
        && std::mem::replace(slot, body).is_some()
    {
        return Err(Fault {
            place: found.place_of(field),
            why: format!("write the {field} below the settings"),
        });
    }
    Ok(vec![found])
}

fn skill(folder: &Path) -> Result<Vec<Found>, Fault> {
    let packed = muster_daemon::pack_skill(folder).map_err(|error| Fault::new(folder, None, error))?;
    let within = |file: PackedFile| {
        let path = file.path.split_once('/').map_or(&*file.path, |(_, path)| path).to_owned();
        // Windows has no modes, so there a file keeps the one that the server has.
        let executable = if path == SKILL_MD { Some(false) } else { file.executable.filter(|_| cfg!(unix)) };
        PackedFile { path, executable, bytes: file.bytes }
    };
    let mut files = Vec::from_iter(packed.into_iter().map(within));
    files.sort_by(|a, b| a.path.cmp(&b.path));
    if files.iter().all(|file| file.path != SKILL_MD) {
        return Err(Fault::new(folder, None, "a skill needs a SKILL.md"));
    }
    let beside = heading_file(folder);
    let heading: Option<SkillHeading> =
        if beside.exists() { parse(&beside, &text_of(&beside)?)? } else { None };
    let name = heading.as_ref().and_then(|heading| heading.name.clone()).or_else(|| stated_name(&files));
    let name = name.unwrap_or_else(|| folder.file_name().unwrap_or_default().to_string_lossy().into_owned());
    let item = ConfigItem::Skill(SkillSpec { name, heading, files });
    Ok(vec![Found { item, path: folder.to_owned(), lines: Vec::new() }])
}

/// From that one line of SKILL.md, as the rest of its front matter is often not quite YAML.
pub(super) fn stated_name(files: &[PackedFile]) -> Option<String> {
    let text = clean(str::from_utf8(&files.iter().find(|file| file.path == SKILL_MD)?.bytes).ok()?);
    let value = split(&text)?.0.lines().find_map(|line| line.strip_prefix("name:"))?;
    serde_saphyr::from_str(value).ok()
}
