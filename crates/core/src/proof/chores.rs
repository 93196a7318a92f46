//! What the server asks of a machine after a branch has moved, so that no run waits for it.

use diesel::prelude::*;
use muster_api::daemon::{Request, Source};
use muster_api::{BranchId, MachineId, WorkspaceId};

use super::branch::{self, BranchRow};
use super::{overlaps, patches, seen_at_host, standing};
use crate::store::schema::branches;
use crate::{Actor, Db, Lock, Result, Tx, input, issues, machines, runs};

const BATCH: i64 = 20;

pub enum Chore {
    TryMerge(Trial),
    SendPatch(Sending),
}

pub struct Trial {
    ours: Seen,
    theirs: Seen,
}

pub struct Sending(Seen);

/// A branch as it was when the chore was read.
struct Seen(Box<BranchRow>);

pub fn due(db: &mut Db, machine: MachineId) -> Result<Vec<Chore>> {
    let mut chores = Vec::new();
    for row in overlaps::untried(db, machine, BATCH)? {
        if let (Some(ours), Some(theirs)) = (Seen::load(db, row.branch_id)?, Seen::load(db, row.other_id)?) {
            chores.push(Chore::TryMerge(Trial { ours, theirs }));
        }
    }
    for id in patches::unsent(db, machine, BATCH)? {
        chores.extend(Seen::load(db, id)?.map(|seen| Chore::SendPatch(Sending(seen))));
    }
    Ok(chores)
}

impl Chore {
    pub fn lock(&self) -> Lock {
        let (Self::TryMerge(Trial { ours: seen, .. }) | Self::SendPatch(Sending(seen))) = self;
        Lock::Workspace(seen.workspace())
    }
}

impl Trial {
    pub fn request(&self) -> Request {
        let (ours, theirs) = (&self.ours.0, &self.theirs.0);
        Request::TryMerge {
            url: ours.repository_url.clone(),
            ours: ours.head.clone(),
            theirs: theirs.head.clone(),
        }
    }

    /// `conflicts` is `None` if the machine could not try.
    pub fn done(self, tx: &mut Tx, conflicts: Option<Vec<String>>) -> Result<()> {
        if !(self.ours.is_current(tx.db)? && self.theirs.is_current(tx.db)?) {
            return Ok(());
        }
        let fitted = |files: Vec<String>| {
            files.iter().take(overlaps::LISTED_FILES).map(|path| input::clip(path, 4_096)).collect()
        };
        overlaps::tried(tx, (self.ours.0.id, self.theirs.0.id), conflicts.map(fitted))?;
        let actor = &Actor::system(tx.db, self.ours.workspace())?;
        [self.ours, self.theirs]
            .iter()
            .try_for_each(|seen| standing::refresh_overlap(tx, actor, seen.0.issue_id))
    }
}

impl Sending {
    pub fn source(&self) -> Source {
        patches::source(&[&self.0.0], Vec::new())
    }

    /// `patch` is `None` if it is too long, or the machine no longer has it.
    pub fn done(self, tx: &mut Tx, patch: Option<Vec<u8>>) -> Result<()> {
        if !self.0.is_current(tx.db)? {
            return Ok(());
        }
        patches::store(tx, self.0.0.id, patch)?;
        let actor = &Actor::system(tx.db, self.0.workspace())?;
        standing::refresh(tx, actor, self.0.0.issue_id).map(drop)
    }
}

/// A look at a branch in a local repository, where no Git host tells of a person's commits.
pub struct Glance(Seen);

/// Those worth taking before the issue's proof is shown.
pub fn glances(db: &mut Db, actor: &Actor, issue: &str) -> Result<Vec<Glance>> {
    let issue = issues::resolve(db, actor, issue)?.id;
    let (at_work, mut glances) = (runs::at_work_on(db, issue)?, Vec::new());
    for row in branch::of_issue(db, issue)? {
        let is_at_rest = row.is_live && row.is_local() && !at_work.contains(&row.agent_id);
        if is_at_rest && machines::load(db, actor, row.machine_id)?.is_online() {
            glances.push(Glance(Seen(Box::new(row))));
        }
    }
    Ok(glances)
}

impl Glance {
    pub fn request(&self) -> (MachineId, Request) {
        let row = &self.0.0;
        (row.machine_id, Request::Tip { url: row.repository_url.clone(), branch: row.name.clone() })
    }

    pub fn is_news(&self, tip: &str) -> bool {
        self.0.0.foreign(tip) != self.0.0.foreign_commit
    }

    pub fn done(self, tx: &mut Tx, tip: &str) -> Result<()> {
        if !self.0.is_current(tx.db)? {
            return Ok(());
        }
        let actor = &Actor::system(tx.db, self.0.workspace())?;
        let row = &self.0.0;
        seen_at_host(tx, actor, row.issue_id, (&row.repository_url, &row.name), &input::clip(tip, 64))
    }
}

impl Seen {
    fn load(db: &mut Db, id: BranchId) -> Result<Option<Self>> {
        Ok(branches::table.find(id).get_result(db).optional()?.map(|row| Self(Box::new(row))))
    }

    fn workspace(&self) -> WorkspaceId {
        self.0.workspace_id
    }

    fn is_current(&self, db: &mut Db) -> Result<bool> {
        let is_same = |now: &BranchRow| (&now.head, &now.base_commit) == (&self.0.head, &self.0.base_commit);
        Ok(Self::load(db, self.0.id)?.is_some_and(|now| now.0.is_live && is_same(&now.0)))
    }
}
