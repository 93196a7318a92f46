//! Every change to a skill's name, description or files is a version. None is ever rewritten.

use std::collections::HashMap;

use diesel::prelude::*;
use muster_api::{
    Action, Skill, SkillDiff, SkillDiffQuery, SkillId, SkillVersion, SubjectType, Timestamp, UserId,
    VersionCause,
};

use super::draft::{Draft, Entry, Manifest};
use super::{SkillRow, bindings, diff, editable, get, load, named, users};
use crate::error::Found;
use crate::events::Change;
use crate::store::Json;
use crate::store::schema::{skill_blobs, skill_versions, skills};
use crate::{Actor, Bounded, Db, Error, Result, Tx};

const MAX_LISTED: i64 = 1_000;

/// Why a version is being made, and for a rollback which one it brings back.
pub(super) type Reason = (VersionCause, Option<i32>);

/// Newest first.
pub fn list(db: &mut Db, actor: &Actor, id: SkillId) -> Result<Bounded<SkillVersion>> {
    use skill_versions::{cause, created_at, created_by, number, restored_from, skill_id, table};
    load(db, actor, id)?;
    let rows = table
        .filter(skill_id.eq(id))
        .select((number, cause, restored_from, created_by, created_at))
        .order(number.desc())
        .limit(MAX_LISTED + 1)
        .load(db)?;
    let version = |row: (_, _, _, _, _)| SkillVersion {
        number: row.0,
        cause: row.1,
        restored_from: row.2,
        created_by: row.3,
        created_at: row.4,
    };
    Ok(Bounded::cut(rows, MAX_LISTED).map(version))
}

pub fn compare(db: &mut Db, actor: &Actor, id: SkillId, query: &SkillDiffQuery) -> Result<SkillDiff> {
    let current = load(db, actor, id)?.version;
    let to = query.to.unwrap_or(current);
    let new = manifest(db, id, to)?;
    let old = manifest_or_nothing(db, id, query.from.unwrap_or(to - 1))?;
    diff::between(db, id, &old, &new.into())
}

/// Makes a new version that equals an old one.
pub fn roll_back(tx: &mut Tx, actor: &Actor, id: SkillId, number: i32) -> Result<Skill> {
    let row = editable(tx.db, actor, id)?;
    let old = manifest(tx.db, id, number).map_err(|error| error.in_field("version"))?;
    save(tx, actor, row, old.into(), (VersionCause::RolledBack, Some(number)))
}

/// Writes the row, and makes `draft` its next version unless it equals the current one.
pub(super) fn save(
    tx: &mut Tx,
    actor: &Actor,
    mut row: SkillRow,
    draft: Draft,
    reason: Reason,
) -> Result<Skill> {
    let Manifest { name, description, .. } = &draft.manifest;
    draft.manifest.check()?;
    if named(tx.db, actor, name)?.is_some_and(|namesake| namesake.id != row.id) {
        return Err(Error::conflict("name_in_use", format_args!("a skill named {name} already exists")));
    }
    let (is_new, digest) = (row.version == 0, draft.manifest.digest());
    let (is_changed, is_reworded) =
        (digest != row.digest, *name != row.name || *description != row.description);
    if is_changed {
        (row.name, row.name_key, row.description) = (name.clone(), name.to_lowercase(), description.clone());
        (row.version, row.digest, row.updated_at) = (row.version + 1, digest, tx.now);
    }
    if is_new {
        diesel::insert_into(skills::table).values(&row).execute(tx.db)?;
    } else {
        diesel::update(skills::table.find(row.id)).set(&row).execute(tx.db)?;
    }
    if is_changed {
        append(tx, actor, &row, draft, reason)?;
    }
    Change::new(SubjectType::Skill, row.id, if is_new { Action::Created } else { Action::Updated })
        .with("name", &row.name)
        .with("version", row.version)
        .record(tx, actor)?;
    if is_reworded {
        users(tx.db, actor, row.id)?.iter().try_for_each(|agent| bindings::announce(tx, actor, agent.id))?;
    }
    get(tx.db, actor, row.id)
}

fn append(tx: &mut Tx, actor: &Actor, row: &SkillRow, draft: Draft, reason: Reason) -> Result<()> {
    let Draft { mut manifest, blobs } = draft;
    let previous = manifest_or_nothing(tx.db, row.id, row.version - 1)?;
    for (path, entry) in &mut manifest.files {
        (entry.created_at, entry.updated_at) = match previous.files.get(path) {
            Some(old) if old.is_same_as(entry) => (old.created_at, old.updated_at),
            Some(old) => (old.created_at, tx.now),
            None => (tx.now, tx.now),
        };
    }
    for (hash, bytes) in &blobs {
        if skill_blobs::table.find((row.id, hash)).count().get_result::<i64>(tx.db)? == 0 {
            let blob =
                (skill_blobs::skill_id.eq(row.id), skill_blobs::hash.eq(hash), skill_blobs::bytes.eq(bytes));
            diesel::insert_into(skill_blobs::table).values(blob).execute(tx.db)?;
        }
    }
    let version = VersionRow {
        skill_id: row.id,
        number: row.version,
        cause: reason.0,
        restored_from: reason.1,
        created_by: actor.require_person()?,
        created_at: tx.now,
        manifest: Json::new(manifest),
    };
    diesel::insert_into(skill_versions::table).values(&version).execute(tx.db)?;
    Ok(())
}

#[derive(Insertable)]
#[diesel(table_name = skill_versions, treat_none_as_default_value = false)]
struct VersionRow {
    skill_id: SkillId,
    number: i32,
    cause: VersionCause,
    restored_from: Option<i32>,
    created_by: UserId,
    created_at: Timestamp,
    manifest: Json<Manifest>,
}

pub(super) fn manifest(db: &mut Db, skill: SkillId, number: i32) -> Result<Manifest> {
    let version = skill_versions::table.find((skill, number)).select(skill_versions::manifest);
    version.get_result(db).map(Json::into_inner).or_not_found(format_args!("version {number}"))
}

fn manifest_or_nothing(db: &mut Db, skill: SkillId, number: i32) -> Result<Manifest> {
    if number == 0 { Ok(Manifest::default()) } else { manifest(db, skill, number) }
}

/// The bytes of `entries`, by hash.
pub(super) fn blobs<'a>(
    db: &mut Db,
    skill: SkillId,
    entries: impl Iterator<Item = &'a Entry>,
) -> Result<HashMap<String, Vec<u8>>> {
    let hashes = Vec::from_iter(entries.map(|entry| entry.hash.as_str()));
    let wanted =
        skill_blobs::table.filter(skill_blobs::skill_id.eq(skill).and(skill_blobs::hash.eq_any(hashes)));
    Ok(wanted.select((skill_blobs::hash, skill_blobs::bytes)).load(db)?.into_iter().collect())
}

pub(super) fn bytes(db: &mut Db, skill: SkillId, entry: &Entry) -> Result<Vec<u8>> {
    skill_blobs::table
        .find((skill, &entry.hash))
        .select(skill_blobs::bytes)
        .get_result(db)
        .or_not_found("skill")
}
