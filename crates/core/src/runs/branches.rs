//! Handing over what runs have left on their machines. The server only passes it on.

use std::collections::HashSet;

use muster_api::daemon::{Request, Source};
use muster_api::{Action, Branch, BranchQuery, IssueId, MachineId, OtherWork, RequestId, RunId, SubjectType};

use super::queries::rows_of_issue;
use super::{RunRow, load};
use crate::events::Change;
use crate::store::Json;
use crate::{Actor, Db, Error, Result, Tx, agents, issues, machines};

/// A branch, and the run that last left it.
#[derive(Debug, Clone)]
pub struct Located {
    pub branch: Branch,
    pub machine: MachineId,
    run: RunId,
}

impl Located {
    pub fn push(&self) -> Request {
        self.push_if_at(None)
    }

    pub fn push_if_at(&self, commit: Option<String>) -> Request {
        Request::Push { url: self.branch.repository_url.clone(), branch: self.branch.name.clone(), commit }
    }

    pub fn bundle(&self) -> Source {
        let Branch { repository_url: url, name: branch, base_commit, .. } = self.branch.clone();
        Source::Bundle { transfer: RequestId::random(), url, branch, base_commit }
    }
}

/// Each agent's branch in each repository, the last to be left first.
pub(crate) fn of_issue(db: &mut Db, issue: IssueId) -> Result<Vec<Located>> {
    let mut branches: Vec<_> = rows_of_issue(db, issue)?.iter().flat_map(left_by).collect();
    let mut seen = HashSet::new();
    branches.retain(|Located { branch, .. }| seen.insert((branch.agent_id, branch.repository_url.clone())));
    Ok(branches)
}

pub fn find(db: &mut Db, actor: &Actor, issue: &str, query: &BranchQuery) -> Result<Located> {
    let issue = issues::resolve(db, actor, issue)?;
    let is_wanted = |Located { branch, .. }: &Located| {
        query.agent_id.is_none_or(|agent| agent == branch.agent_id)
            && query.repository.as_ref().is_none_or(|url| *url == branch.repository_url)
    };
    of_issue(db, issue.id)?.into_iter().find(is_wanted).ok_or_else(|| {
        Error::not_found(format_args!("{}'s branch", actor.issue_key(issue.number)))
            .hint("An issue has one once a run has ended in its project's repository.")
    })
}

/// The branch, if its machine can be asked for it now.
pub fn to_read(db: &mut Db, actor: &Actor, issue: &str, query: &BranchQuery) -> Result<Located> {
    let located = find(db, actor, issue, query)?;
    if located.branch.commit == located.branch.base_commit {
        return Err(Error::conflict(
            "no_changes",
            format_args!("{} has no commits of its own", located.branch.name),
        ));
    }
    machines::load(db, actor, located.machine)?.require_online()?;
    Ok(located)
}

/// The agent's branches in the other repositories that have commits which the remote lacks.
pub fn unpushed_beside(
    db: &mut Db,
    actor: &Actor,
    issue: &str,
    query: &BranchQuery,
) -> Result<Vec<BranchQuery>> {
    if query.repository.is_some() {
        return Ok(Vec::new());
    }
    let Ok(Located { branch: first, .. }) = find(db, actor, issue, query) else { return Ok(Vec::new()) };
    let issue = issues::resolve(db, actor, issue)?;
    let is_due = |branch: &Branch| {
        branch.agent_id == first.agent_id
            && branch.repository_url != first.repository_url
            && branch.commit != branch.base_commit
            && !branch.published
    };
    let query = |it: Branch| BranchQuery { agent_id: Some(it.agent_id), repository: Some(it.repository_url) };
    Ok(of_issue(db, issue.id)?.into_iter().map(|located| located.branch).filter(is_due).map(query).collect())
}

/// A push uses the machine's credentials, so it takes a person who may run the agent there.
pub fn to_push(db: &mut Db, actor: &Actor, issue: &str, query: &BranchQuery) -> Result<Located> {
    let person = actor.require_person()?;
    let located = to_read(db, actor, issue, query)?;
    if machines::load(db, actor, located.machine)?.owner_id != person {
        agents::load(db, actor, located.branch.agent_id)?.require_runnable_by(db, actor)?;
    }
    Ok(located)
}

pub fn record_push(tx: &mut Tx, actor: &Actor, located: Located, commit: &str) -> Result<Branch> {
    let mut run = load(tx.db, actor, located.run)?;
    let mut work = run.work.take().map(Json::into_inner).unwrap_or_default();
    match work.other_repositories.iter_mut().find(|other| other.url == located.branch.repository_url) {
        Some(other) => (other.published, other.publish_error) = (true, None),
        None => (work.published, work.publish_error) = (true, None),
    }
    run.work = Some(Json::new(work));
    run.save(tx, actor, Action::Updated)?;
    if let Some(issue) = run.issue_id {
        let pushed = Change::new(SubjectType::Issue, issue, Action::BranchPushed);
        pushed.with("branch", &located.branch.name).with("commit", commit).record(tx, actor)?;
        let Branch { repository_url, name, .. } = &located.branch;
        crate::git_hosts::proposals::branch_pushed(tx, actor, issue, repository_url, name)?;
    }
    Ok(Branch { commit: commit.to_owned(), published: true, ..located.branch })
}

/// Where to get a file that a run without a repository produced.
pub fn output(db: &mut Db, actor: &Actor, id: RunId, path: String) -> Result<(MachineId, Source)> {
    let run = load(db, actor, id)?;
    if !run.work.is_some_and(|work| work.outputs.iter().any(|file| file.path == path)) {
        return Err(Error::not_found("file"));
    }
    machines::load(db, actor, run.machine_id)?.require_online()?;
    Ok((run.machine_id, Source::Output { run_id: id, path }))
}

/// First the branch of the repository that the run started in.
pub(super) fn left_by(run: &RunRow) -> Vec<Located> {
    let Some(work) = &run.work else { return Vec::new() };
    let first = || {
        Some(Branch {
            name: run.site.branch.clone()?,
            agent_id: run.agent_id,
            repository_url: run.claim.as_ref()?.repository_url.clone()?,
            commit: work.commit.clone()?,
            base_commit: work.base_commit.clone().unwrap_or_default(),
            published: work.published,
        })
    };
    let other = |other: OtherWork| Branch {
        name: other.branch,
        agent_id: run.agent_id,
        repository_url: other.url,
        commit: other.commit,
        base_commit: other.base_commit.unwrap_or_default(),
        published: other.published,
    };
    let machine = work.machine_id.unwrap_or(run.machine_id);
    let branches = first().into_iter().chain(work.other_repositories.iter().cloned().map(other));
    branches.map(|branch| Located { branch, machine, run: run.id }).collect()
}
