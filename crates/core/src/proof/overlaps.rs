//! Live branches that touch the same files. The server compares names; a daemon tries the merge.

use std::collections::{BTreeSet, HashSet};

use diesel::prelude::*;
use muster_api::{BranchId, ChangedFile, IssueId, MachineId, Overlap, OverlapKind};

use super::branch::BranchRow;
use super::standing;
use crate::store::schema::{branch_overlaps, branches};
use crate::store::{Json, Signal};
use crate::{Actor, Db, Result, Tx, issues};

/// A branch that moves is compared with this many others, the last to move first.
const COMPARED: i64 = 200;
/// Of which this many overlaps are kept.
const KEPT: usize = 10;
pub(super) const LISTED_FILES: usize = 100;

#[derive(Debug, Queryable, Insertable)]
#[diesel(table_name = branch_overlaps, treat_none_as_default_value = false)]
pub(super) struct OverlapRow {
    pub branch_id: BranchId,
    pub other_id: BranchId,
    asks_machine: Option<MachineId>,
    files: Json<Vec<String>>,
    conflicts: Option<Json<Vec<String>>>,
}

impl OverlapRow {
    fn kind(&self) -> OverlapKind {
        let conflicts = self.conflicts.as_ref().is_some_and(|files| !files.is_empty());
        if conflicts { OverlapKind::Conflict } else { OverlapKind::SameFiles }
    }

    fn opposite(&self, branch: BranchId) -> BranchId {
        if self.branch_id == branch { self.other_id } else { self.branch_id }
    }
}

/// Compares the branch anew, and refreshes the other issues that this concerns.
pub(super) fn renew(tx: &mut Tx, actor: &Actor, branch: &BranchRow) -> Result<()> {
    let former: Vec<_> = rows(tx.db, branch.id)?.iter().map(|row| row.opposite(branch.id)).collect();
    let mut concerned = BTreeSet::new();
    if !former.is_empty() {
        diesel::delete(branch_overlaps::table.filter(involving(branch.id))).execute(tx.db)?;
        let issues = branches::table.filter(branches::id.eq_any(former)).select(branches::issue_id);
        concerned.extend(issues.load::<IssueId>(tx.db)?);
    }
    if branch.is_live {
        let others: Vec<(BranchId, IssueId, Json<Vec<ChangedFile>>)> = branches::table
            .filter(branches::workspace_id.eq(actor.workspace()).and(branches::is_live.eq(true)))
            .filter(branches::repository_url.eq(&branch.repository_url).and(branches::id.ne(branch.id)))
            .order(branches::moved_at.desc())
            .limit(COMPARED)
            .select((branches::id, branches::issue_id, branches::files))
            .load(tx.db)?;
        let ours = Footprint::of(&branch.files);
        let shared = others.iter().map(|(id, issue, files)| (*id, *issue, ours.shared_with(files)));
        for (other_id, issue, files) in shared.filter(|(.., files)| !files.is_empty()).take(KEPT) {
            let (asks_machine, files) = (Some(branch.machine_id), Json::new(files));
            let row = OverlapRow { branch_id: branch.id, other_id, asks_machine, files, conflicts: None };
            diesel::insert_into(branch_overlaps::table).values(&row).execute(tx.db)?;
            tx.signal(Signal::Work(branch.machine_id));
            concerned.insert(issue);
        }
    }
    concerned.remove(&branch.issue_id);
    let muster = &Actor::system(tx.db, actor.workspace())?;
    concerned.into_iter().try_for_each(|issue| standing::refresh_overlap(tx, muster, issue))
}

pub(super) fn untried(db: &mut Db, machine: MachineId, limit: i64) -> Result<Vec<OverlapRow>> {
    Ok(branch_overlaps::table.filter(branch_overlaps::asks_machine.eq(machine)).limit(limit).load(db)?)
}

pub(super) fn tried(tx: &mut Tx, pair: (BranchId, BranchId), conflicts: Option<Vec<String>>) -> Result<()> {
    use branch_overlaps::dsl;
    let outcome = (dsl::asks_machine.eq(None::<MachineId>), dsl::conflicts.eq(conflicts.map(Json::new)));
    diesel::update(branch_overlaps::table.find(pair)).set(outcome).execute(tx.db)?;
    Ok(())
}

/// Among the overlaps of all the issue's branches.
pub(super) fn worst(db: &mut Db, issue: IssueId) -> Result<Option<OverlapKind>> {
    let mut worst = None;
    for branch in branches::table.filter(branches::issue_id.eq(issue)).select(branches::id).load(db)? {
        worst = rows(db, branch)?.iter().map(OverlapRow::kind).max().max(worst);
    }
    Ok(worst)
}

/// Conflicts come first.
pub(super) fn of_branch(db: &mut Db, actor: &Actor, branch: BranchId) -> Result<Vec<Overlap>> {
    let mut overlaps = Vec::new();
    for row in rows(db, branch)? {
        let other = branches::table.find(row.opposite(branch)).select((branches::issue_id, branches::name));
        let (issue, name): (IssueId, String) = other.get_result(db)?;
        let issue = issues::load(db, actor, issue)?;
        overlaps.push(Overlap {
            kind: row.kind(),
            issue_id: issue.id,
            issue_identifier: actor.issue_key(issue.number),
            issue_title: issue.title,
            branch: name,
            files: row.files.into_inner(),
            conflicts: row.conflicts.map(Json::into_inner),
        });
    }
    overlaps.sort_by(|a, b| (b.kind, &a.branch).cmp(&(a.kind, &b.branch)));
    Ok(overlaps)
}

fn rows(db: &mut Db, branch: BranchId) -> Result<Vec<OverlapRow>> {
    Ok(branch_overlaps::table.filter(involving(branch)).load(db)?)
}

#[diesel::dsl::auto_type]
fn involving(branch: BranchId) -> _ {
    branch_overlaps::branch_id.eq(branch).or(branch_overlaps::other_id.eq(branch))
}

/// The paths that a branch touches, and the directories that they are in.
struct Footprint<'a> {
    files: HashSet<&'a str>,
    directories: HashSet<&'a str>,
}

impl<'a> Footprint<'a> {
    fn of(files: &'a [ChangedFile]) -> Self {
        let paths = files.iter().flat_map(ChangedFile::paths);
        Self { files: paths.clone().collect(), directories: paths.flat_map(directories).collect() }
    }

    /// A file also clashes with a directory of its name.
    fn shared_with(&self, theirs: &[ChangedFile]) -> Vec<String> {
        let clashes = |path: &&str| {
            self.directories.contains(path)
                || directories(path).chain([*path]).any(|it| self.files.contains(it))
        };
        let paths = theirs.iter().flat_map(ChangedFile::paths);
        paths.filter(clashes).take(LISTED_FILES).map(str::to_owned).collect()
    }
}

fn directories(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

#[cfg(test)]
mod tests {
    use muster_api::ChangeKind;
    use proptest::prelude::*;

    use super::*;

    fn files() -> impl Strategy<Value = Vec<ChangedFile>> {
        let path = || "[ab]{1,2}(/[ab]){0,2}";
        let file = (path(), prop::option::of(path())).prop_map(|(path, previous_path)| ChangedFile {
            path,
            previous_path,
            change: ChangeKind::Modified,
            additions: None,
            deletions: None,
        });
        prop::collection::vec(file, 0..3)
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn branches_overlap_when_one_path_is_or_holds_another(ours in files(), theirs in files()) {
            let holds = |a: &str, b: &str| format!("{b}/").starts_with(&format!("{a}/"));
            let clash = ours.iter().flat_map(ChangedFile::paths).any(|a| {
                theirs.iter().flat_map(ChangedFile::paths).any(|b| holds(a, b) || holds(b, a))
            });
            prop_assert_eq!(!Footprint::of(&ours).shared_with(&theirs).is_empty(), clash);
        }
    }
}
