//! Where a diff comes from: its machine, or a copy that the project chose to store.

use diesel::prelude::*;
use muster_api::daemon::Source;
use muster_api::{BranchId, DiffQuery, MachineId, RequestId};

use super::branch::BranchRow;
use super::reviews;
use super::standing::Standing;
use crate::store::Signal;
use crate::store::schema::{issues as issue_rows, patches, review_settings};
use crate::{Actor, Db, Error, Result, Tx, issues, machines};

/// A longer patch is not stored, and is cut when it is shown as JSON.
pub const MAX_BYTES: usize = 8 << 20;

pub struct Located {
    pub commits: Vec<String>,
    pub patch: Patch,
}

pub enum Patch {
    Stored(Vec<u8>),
    Relayed(MachineId, Source),
}

pub fn locate(db: &mut Db, actor: &Actor, issue: &str, query: &DiffQuery) -> Result<Located> {
    let issue = issues::resolve(db, actor, issue)?;
    let standing = Standing::load(db, actor, &issue)?;
    let chosen = &standing.chosen(query.agent_id, query.repository.as_deref())?.row;
    let mut shown = vec![chosen];
    if query.combined == Some(true) {
        if query.agent_id.is_some() {
            return Err(Error::invalid("combined shows every open branch, so it takes no agent_id"));
        }
        shown.extend(standing.open_in(&chosen.repository_url).into_iter().skip(1).map(|branch| &branch.row));
    }
    let mut reviewed = Vec::new();
    if query.since_review == Some(true) {
        let reviews = reviews::of_issue(db, issue.id)?;
        reviewed.extend(shown.iter().filter_map(|branch| reviews::last_commit(&reviews, actor, branch)));
    }
    let commits = shown.iter().map(|branch| branch.head.clone()).collect();
    if let ([branch], []) = (&shown[..], &reviewed[..]) {
        let stored = patches::table.find(branch.id).select(patches::content);
        if let Some(Some(content)) = stored.get_result(db).optional()? {
            return Ok(Located { commits, patch: Patch::Stored(content) });
        }
    }
    // The machine that has tried their merge has all of the branches.
    let holder = shown.iter().find(|branch| branch.merge_test.is_some()).unwrap_or(&shown[0]).machine_id;
    machines::load(db, actor, holder)?.require_online()?;
    Ok(Located { commits, patch: Patch::Relayed(holder, source(&shown, reviewed)) })
}

/// With the base on the old side too, what an update brought in does not show as the agent's change.
pub(super) fn source(branches: &[&BranchRow], reviewed: Vec<String>) -> Source {
    let bases = branches.iter().map(|branch| branch.base_commit.clone()).filter(|base| !base.is_empty());
    Source::Patch {
        transfer: RequestId::random(),
        url: branches[0].repository_url.clone(),
        from: reviewed.into_iter().chain(bases).collect(),
        to: branches.iter().map(|branch| branch.head.clone()).collect(),
    }
}

/// Drops the stored patch, and asks for the new one if the project keeps them.
pub(super) fn renew(tx: &mut Tx, branch: &BranchRow) -> Result<()> {
    diesel::delete(patches::table.find(branch.id)).execute(tx.db)?;
    let storing = issue_rows::table
        .inner_join(
            review_settings::table.on(review_settings::project_id.nullable().eq(issue_rows::project_id)),
        )
        .filter(issue_rows::id.eq(branch.issue_id).and(review_settings::store_patches.eq(true)));
    if branch.is_live && storing.count().get_result::<i64>(tx.db)? > 0 {
        let wanted = (patches::branch_id.eq(branch.id), patches::asks_machine.eq(branch.machine_id));
        diesel::insert_into(patches::table).values(wanted).execute(tx.db)?;
        tx.signal(Signal::Work(branch.machine_id));
    }
    Ok(())
}

pub(super) fn unsent(db: &mut Db, machine: MachineId, limit: i64) -> Result<Vec<BranchId>> {
    let asked = patches::table.filter(patches::asks_machine.eq(machine));
    Ok(asked.select(patches::branch_id).limit(limit).load(db)?)
}

/// Does nothing if the patch is no longer wanted.
pub(super) fn store(tx: &mut Tx, branch: BranchId, content: Option<Vec<u8>>) -> Result<()> {
    let sent = (patches::asks_machine.eq(None::<MachineId>), patches::content.eq(content));
    diesel::update(patches::table.find(branch)).set(sent).execute(tx.db)?;
    Ok(())
}

pub(super) fn is_stored(db: &mut Db, branch: BranchId) -> Result<bool> {
    let stored = patches::table.find(branch).filter(patches::content.is_not_null());
    Ok(stored.count().get_result::<i64>(db)? > 0)
}
