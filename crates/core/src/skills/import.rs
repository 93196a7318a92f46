//! Skills that were written elsewhere. The server fetches their files, and these rules take over.

use muster_api::{
    ExistingSkill, FoundSkill, ImportOutcome, ImportStatus, MachineId, MachineSkill, OnConflict, PackedFile,
    RefreshPreview, SKILL_MD, Skill, SkillId, SkillSource, VersionCause,
};

use super::draft::{DESCRIPTION_CHARS, Draft, sha256};
use super::front_matter::{Document, clean};
use super::{SkillRow, diff, editable, named, versions};
use crate::store::Json;
use crate::{Actor, Db, Error, Result, Tx, input, machines};

const IMPORTED: versions::Reason = (VersionCause::Imported, None);

/// A skill that has been read and checked, which is too slow to do inside a transaction.
pub struct Package(Draft);

impl Package {
    /// `folder` names the skill if its front matter does not.
    pub fn read(folder: &str, files: Vec<PackedFile>) -> Result<Self> {
        let mut draft = Draft::default();
        for PackedFile { path, bytes, executable } in files {
            if !path.eq_ignore_ascii_case(SKILL_MD) {
                draft.put(path, bytes, executable)?;
                continue;
            }
            let text =
                String::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).ok_or_else(|| {
                    Error::invalid(format_args!("{path} is not UTF-8 text")).hint("Save it again as UTF-8.")
                })?;
            if clean(&text).trim().is_empty() {
                return Err(Error::invalid(format_args!("{path} is empty")));
            }
            (draft.manifest.name, draft.manifest.description) = describe(folder, &text);
            draft.set_content(clean(&text))?;
        }
        if draft.manifest.name.is_empty() {
            return Err(Error::invalid("the skill has no name")
                .hint("Give it one in the front matter of SKILL.md, or put it in a folder."));
        }
        draft.manifest.check()?;
        Ok(Self(draft))
    }

    pub fn digest(&self) -> String {
        self.0.manifest.digest()
    }

    /// A refresh keeps the name, which may have been chosen here.
    fn succeeding(mut self, row: &SkillRow) -> (Draft, String) {
        self.0.manifest.name.clone_from(&row.name);
        let step = sha256(format!("{} {}", row.digest, self.digest()).as_bytes());
        (self.0, step)
    }
}

/// The name in the front matter of a SKILL.md.
pub fn declared_name(text: &str) -> Option<String> {
    Document::parse(text).name()
}

/// Asked before the server reaches out, so that a run cannot make it do so.
pub fn require_importer(actor: &Actor) -> Result<()> {
    actor.require_person().map(drop)
}

/// What is in someone's home is not for admins either.
pub fn require_own_machine(db: &mut Db, actor: &Actor, id: MachineId) -> Result<()> {
    let person = actor.require_person()?;
    let machine = machines::load(db, actor, id)?;
    if machine.owner_id != person {
        return Err(Error::forbidden("only a machine's owner may see the skills on it"));
    }
    machine.require_online()
}

pub fn on_machine(found: FoundSkill) -> MachineSkill {
    let (name, description) = describe(found.path.rsplit('/').next().unwrap_or_default(), &found.head);
    MachineSkill { path: found.path, name, description }
}

pub fn store(
    tx: &mut Tx,
    actor: &Actor,
    Package(mut draft): Package,
    source: Option<SkillSource>,
    on_conflict: OnConflict,
) -> Result<ImportOutcome> {
    let new = SkillRow::new(actor, tx.now)?;
    let (row, status) = match named(tx.db, actor, &draft.manifest.name)? {
        None => (new, ImportStatus::Created),
        Some(existing) => match on_conflict {
            OnConflict::Rename => {
                draft.manifest.name = free_name(tx.db, actor, &draft.manifest.name)?;
                (new, ImportStatus::Created)
            }
            OnConflict::Overwrite => match existing.require_editable_by(actor) {
                Ok(_) => (existing, ImportStatus::Updated),
                Err(refusal) => {
                    return Ok(declined(actor, existing, ImportStatus::Failed, &format!(", and {refusal}")));
                }
            },
            OnConflict::Skip => return Ok(declined(actor, existing, ImportStatus::Skipped, "")),
            OnConflict::Fail => return Ok(declined(actor, existing, ImportStatus::Conflict, "")),
        },
    };
    let skill =
        versions::save(tx, actor, SkillRow { source: source.map(Json::new), ..row }, draft, IMPORTED)?;
    Ok(ImportOutcome { skill: Some(skill), ..ImportOutcome::new(status, None) })
}

/// Where to read a skill that the actor may refresh.
pub fn source(db: &mut Db, actor: &Actor, id: SkillId) -> Result<Option<SkillSource>> {
    Ok(editable(db, actor, id)?.source.map(Json::into_inner))
}

pub fn preview(db: &mut Db, actor: &Actor, id: SkillId, package: Package) -> Result<RefreshPreview> {
    let row = editable(db, actor, id)?;
    let current = versions::manifest(db, id, row.version)?;
    let (draft, digest) = package.succeeding(&row);
    Ok(RefreshPreview { digest, diff: diff::between(db, id, &current, &draft)? })
}

pub fn refresh(
    tx: &mut Tx,
    actor: &Actor,
    id: SkillId,
    package: Package,
    expected_digest: Option<String>,
) -> Result<Skill> {
    let row = editable(tx.db, actor, id)?;
    let (draft, digest) = package.succeeding(&row);
    if expected_digest.is_some_and(|expected| expected != digest) {
        return Err(Error::conflict(
            "preview_outdated",
            "the skill or its source has changed since the preview",
        )
        .hint("Preview the refresh again."));
    }
    versions::save(tx, actor, row, draft, (VersionCause::Refreshed, None))
}

fn describe(folder: &str, text: &str) -> (String, String) {
    let document = Document::parse(text);
    let name = document.name().unwrap_or_else(|| folder.replace(char::is_control, " ").trim().to_owned());
    let description = document.description().or_else(|| document.opening().map(str::to_owned));
    (input::clip(&name, input::NAME_CHARS), input::clip(&description.unwrap_or_default(), DESCRIPTION_CHARS))
}

fn declined(actor: &Actor, existing: SkillRow, status: ImportStatus, detail: &str) -> ImportOutcome {
    let reason = format!("a skill named {} already exists{detail}", existing.name);
    let existing = ExistingSkill {
        can_overwrite: existing.require_editable_by(actor).is_ok(),
        id: existing.id,
        name: existing.name,
        created_by: existing.created_by,
    };
    ImportOutcome { existing_skill: Some(existing), ..ImportOutcome::new(status, Some(reason)) }
}

fn free_name(db: &mut Db, actor: &Actor, taken: &str) -> Result<String> {
    let stem = input::clip(taken, input::NAME_CHARS - 6);
    let mut number = 2;
    while named(db, actor, &format!("{stem}-{number}"))?.is_some() {
        number += 1;
    }
    Ok(format!("{stem}-{number}"))
}
