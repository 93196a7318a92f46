use std::collections::BTreeMap;

use diesel::prelude::*;
use muster_api::{
    Action, PutSkillFile, SKILL_MD, Skill, SkillFile, SkillFileId, SkillId, SkillSettings, SubjectType,
    VersionCause,
};

use super::draft::{DESCRIPTION_CHARS, Draft, Entry};
use super::front_matter::Document;
use super::{SkillRow, bindings, editable, path_of, users, versions};
use crate::events::Change;
use crate::input::{self, set};
use crate::store::Json;
use crate::store::schema::skills;
use crate::{Actor, Error, Result, Tx};

const CONFIG_BYTES: usize = 16 << 10;
const EDITED: versions::Reason = (VersionCause::Edited, None);

pub fn create(tx: &mut Tx, actor: &Actor, mut settings: SkillSettings) -> Result<Skill> {
    let (mut row, mut draft) = (SkillRow::new(actor, tx.now)?, Draft::default());
    settings.content.get_or_insert_default();
    apply(&mut row, &mut draft, "", settings)?;
    if draft.manifest.name.is_empty() {
        return Err(Error::invalid("name is required"));
    }
    versions::save(tx, actor, row, draft, (VersionCause::Created, None))
}

pub fn update(tx: &mut Tx, actor: &Actor, id: SkillId, settings: SkillSettings) -> Result<Skill> {
    let (mut row, mut draft) = open(tx, actor, id)?;
    if settings.expected_version.is_some_and(|expected| expected != row.version) {
        let sentence =
            format!("{} has been changed meanwhile, and is now at version {}", row.name, row.version);
        return Err(Error::conflict("version_conflict", sentence));
    }
    let content = versions::bytes(tx.db, id, &draft.manifest.files[SKILL_MD])?;
    apply(&mut row, &mut draft, &String::from_utf8_lossy(&content), settings)?;
    versions::save(tx, actor, row, draft, EDITED)
}

pub fn put_file(tx: &mut Tx, actor: &Actor, id: SkillId, file: PutSkillFile) -> Result<SkillFile> {
    let (row, mut draft) = open(tx, actor, id)?;
    let (path, before) = (file.path.clone(), draft.manifest.files.clone());
    draft.manifest.files.retain(|present, _| *present != path && Some(present) != file.renamed_from.as_ref());
    put(&mut draft, &before, file)?;
    let files = versions::save(tx, actor, row, draft, EDITED)?.files;
    files.into_iter().find(|file| file.path == path).ok_or_else(|| Error::internal("a saved file is missing"))
}

pub fn delete_file(tx: &mut Tx, actor: &Actor, id: SkillId, file: SkillFileId) -> Result<()> {
    let (row, mut draft) = open(tx, actor, id)?;
    let path = path_of(id, &draft.manifest, file)?;
    draft.manifest.files.remove(&path);
    versions::save(tx, actor, row, draft, EDITED).map(drop)
}

/// Its versions go with it, and its agents lose it.
pub fn delete(tx: &mut Tx, actor: &Actor, id: SkillId) -> Result<()> {
    let row = editable(tx.db, actor, id)?;
    let agents = users(tx.db, actor, id)?;
    diesel::delete(skills::table.find(id)).execute(tx.db)?;
    let deleted = Change::new(SubjectType::Skill, id, Action::Deleted);
    deleted.with("name", row.name).with("agents", &agents).record(tx, actor)?;
    agents.iter().try_for_each(|agent| bindings::announce(tx, actor, agent.id))
}

fn open(tx: &mut Tx, actor: &Actor, id: SkillId) -> Result<(SkillRow, Draft)> {
    let row = editable(tx.db, actor, id)?;
    let draft = versions::manifest(tx.db, id, row.version)?.into();
    Ok((row, draft))
}

fn apply(row: &mut SkillRow, draft: &mut Draft, old_content: &str, settings: SkillSettings) -> Result<()> {
    let SkillSettings { mut name, mut description, content, config, files, .. } = settings;
    if let Some(content) = content {
        let (old, new) = (Document::parse(old_content), Document::parse(&content));
        name = name.or(new.name().filter(|_| new.name() != old.name()));
        description = description.or(new.description().filter(|_| new.description() != old.description()));
        draft.manifest.files.remove(SKILL_MD);
        draft.set_content(content)?;
    }
    if let Some(files) = files {
        let before = draft.manifest.files.clone();
        draft.manifest.files.retain(|path, _| path == SKILL_MD);
        files.into_iter().try_for_each(|file| put(draft, &before, file))?;
    }
    set(&mut draft.manifest.name, name, |name| input::line("name", &name, input::NAME_CHARS))?;
    set(&mut draft.manifest.description, description, |text| {
        input::text("description", text, DESCRIPTION_CHARS)
    })?;
    set(&mut row.config, config, |config| {
        input::shallow("config", &config)?;
        let size = serde_json::to_vec(&config).map_err(Error::internal)?.len();
        input::within("the size of config in bytes", size, 0..=CONFIG_BYTES)?;
        Ok(Json::new(config))
    })
}

fn put(draft: &mut Draft, before: &BTreeMap<String, Entry>, file: PutSkillFile) -> Result<()> {
    let PutSkillFile { path, content, content_base64, executable, renamed_from } = file;
    let old_path = renamed_from.as_ref().unwrap_or(&path);
    if path.eq_ignore_ascii_case(SKILL_MD) || old_path == SKILL_MD {
        return Err(Error::invalid("SKILL.md is the skill's content, not one of its files")
            .hint("Change it with `muster skill update --content-file`."));
    }
    let old = before.get(old_path);
    let executable = executable.or(old.map(|old| old.executable));
    match (content.map(String::into_bytes), content_base64, old) {
        (Some(_), Some(_), _) => Err(Error::invalid("give content or content_base64, not both")),
        (Some(bytes), None, _) | (None, Some(bytes), _) => draft.put(path, bytes, executable),
        (None, None, Some(old)) => {
            draft.add(path, Entry { executable: executable == Some(true), ..old.clone() })
        }
        (None, None, None) => {
            Err(Error::invalid(format_args!("the new file {:?} needs content", input::clip(&path, 120))))
        }
    }
}
