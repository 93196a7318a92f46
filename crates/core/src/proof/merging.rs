//! A person's merge into a local repository. Muster never merges by itself.

use std::collections::BTreeMap;

use muster_api::daemon::Request;
use muster_api::{
    Action, BranchState, IssueId, MachineId, MergeBranches, MergeOrder, Merged, ReviewedCommit, SubjectType,
};

use super::branch::BranchRow;
use super::standing::Standing;
use super::{branch, intake, require_open};
use crate::events::Change;
use crate::{Actor, Db, Error, Result, Tx, issues, machines, runs};

/// A merge in one repository that the caller may ask for.
pub struct Plan {
    pub machine: MachineId,
    pub request: Request,
    issue: IssueId,
    heads: Vec<ReviewedCommit>,
}

/// At least one. Branches in remote repositories are left for their hosts.
pub fn plan(db: &mut Db, actor: &Actor, issue: &str, wish: &MergeBranches) -> Result<Vec<Plan>> {
    let person = actor.require_person()?;
    let issue = issues::resolve(db, actor, issue)?;
    require_open(actor, &issue)?;
    let (key, standing) = (actor.issue_key(issue.number), Standing::load(db, actor, &issue)?);
    let branches = standing.named(&wish.commits)?;
    if branches.is_empty() {
        return Err(Error::conflict("no_changes", format_args!("{key} has nothing to merge"))
            .hint(format_args!("`muster issue approve {key}` closes it.")));
    }
    let mut local = BTreeMap::<&str, Vec<&BranchRow>>::new();
    for row in branches.iter().map(|branch| &branch.row).filter(|row| row.is_local()) {
        local.entry(&row.repository_url).or_default().push(row);
    }
    if local.is_empty() {
        return Err(Error::conflict(
            "not_local",
            "Muster merges only into a repository that is linked by its path",
        )
        .hint(format_args!("`muster issue approve {key}` pushes the branch; merge it at its host.")));
    }
    for rows in local.values() {
        let machine = machines::load(db, actor, rows[0].machine_id)?;
        if machine.owner_id != person {
            let sentence =
                format!("a merge changes files on {}, so only its owner may ask for one", machine.name);
            return Err(Error::forbidden(sentence));
        }
        machine.require_online()?;
    }
    let at_work = runs::at_work_on(db, issue.id)?;
    if let Some(busy) = branches.iter().find(|branch| at_work.contains(&branch.agent.id)) {
        return Err(Error::conflict(
            "run_active",
            format_args!("{} has a run on this branch", busy.agent.name),
        )
        .hint("Wait for it to end, or cancel it."));
    }
    let is_whole = branches.len() == standing.open().count();
    let obstacle = if is_whole { standing.obstacle() } else { branches.iter().find_map(|it| it.obstacle()) };
    if let Some(obstacle) = obstacle.filter(|_| !wish.despite_checks) {
        return Err(Error::conflict("checks_not_passed", obstacle)
            .hint(format_args!("Run `muster issue recheck {key}`, or merge with --despite-checks.")));
    }
    let plan = |rows: Vec<&BranchRow>| {
        let heads: Vec<_> = rows.iter().rev().map(|row| row.reviewed()).collect();
        let order = MergeOrder {
            url: rows[0].repository_url.clone(),
            base: rows[0].base.clone(),
            heads: heads.iter().map(|head| (head.branch.clone(), head.commit.clone())).collect(),
            starts: rows.iter().map(|row| row.base_commit.clone()).collect(),
            message: format!("Merge {key}: {}", issue.title.replace(char::is_control, " ")),
        };
        Plan { machine: rows[0].machine_id, request: Request::Merge(order), issue: issue.id, heads }
    };
    Ok(local.into_values().map(plan).collect())
}

/// `base` is now at `commit`. A branch that has moved on meanwhile stays open, and so does its issue.
pub fn record(tx: &mut Tx, actor: &Actor, plan: &Plan, base: String, commit: String) -> Result<Merged> {
    let merged = Change::new(SubjectType::Issue, plan.issue, Action::Merged);
    merged.with("base", &base).with("commit", &commit).record(tx, actor)?;
    let mut closed = true;
    for row in branch::of_issue(tx.db, plan.issue)? {
        if plan.heads.contains(&row.reviewed()) {
            intake::close_merged(tx, actor, row, true)?;
        } else {
            closed &= row.state != BranchState::Open;
        }
    }
    let closed = closed && super::close(tx, actor, plan.issue)?.is_none();
    Ok(Merged { base, commit, closed })
}
