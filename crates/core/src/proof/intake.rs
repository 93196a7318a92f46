//! Keeping an issue's branches in step with its runs, its status and its Git host.

use diesel::prelude::*;
use muster_api::{
    Action, AgentId, BranchId, BranchState, CheckState, CommentType, Evidence, IssueId, MachineId,
    SubjectType, Timestamp,
};

use super::branch::{self, BranchRow, short};
use super::standing::{self, Standing};
use super::{Terms, way};
use crate::comments::{self, Draft};
use crate::events::Change;
use crate::issues::IssueRow;
use crate::store::Json;
use crate::store::schema::branches;
use crate::{Actor, ErrorKind, Result, Tx, issues, machines, repositories, runs};

const PAST_HEADS: usize = 50;

/// What a run left on its branch.
pub(crate) struct Left<'a> {
    pub issue: IssueId,
    pub agent: AgentId,
    pub by_assignee: bool,
    pub machine: MachineId,
    /// If the run was cancelled or given up before its report came.
    pub ended_at: Option<Timestamp>,
    pub repository_url: &'a str,
    pub branch: &'a str,
    pub terms: &'a Terms,
    pub head: &'a str,
    pub base_commit: Option<&'a str>,
    pub evidence: Evidence,
}

/// Only a daemon's report leads here: no route takes a result.
pub(crate) fn record(tx: &mut Tx, actor: &Actor, left: Left<'_>) -> Result<()> {
    let head = &left.head.to_owned();
    let issue = match issues::load(tx.db, actor, left.issue) {
        Err(error) if error.kind == ErrorKind::NotFound => return Ok(()),
        loaded => loaded?,
    };
    let mut others = if issue.proof.is_some() { branch::of_issue(tx.db, issue.id)? } else { Vec::new() };
    let known = others
        .extract_if(.., |row| row.agent_id == left.agent && row.repository_url == left.repository_url)
        .next();
    if known.as_ref().zip(left.ended_at).is_some_and(|(row, ended_at)| row.moved_at > ended_at) {
        // A later run has overtaken it.
        return Ok(());
    }
    let is_same = |row: &BranchRow| row.name == left.branch;
    if left.base_commit == Some(left.head) {
        // The base now holds all of it: someone has merged it by hand.
        return match known.filter(|row| is_same(row) && row.state != BranchState::Merged) {
            Some(row) => close_merged(tx, actor, row, false),
            None => Ok(()),
        };
    }

    let (is_open, has_results) = (!issue.category.is_closed(), !left.evidence.results.is_empty());
    let mut row = match known {
        Some(row) if is_same(&row) => row,
        Some(former) => BranchRow { id: former.id, ..blank(tx, actor, &left) },
        None => {
            let row = blank(tx, actor, &left);
            diesel::insert_into(branches::table).values(&row).execute(tx.db)?;
            row
        }
    };
    let base_commit = left.base_commit.unwrap_or_default().to_owned();
    let has_moved = (&row.head, &row.base_commit) != (head, &base_commit);
    // A host can tell of the run's own push before this report arrives.
    let taken_in =
        row.foreign_commit.take_if(|commit| commit == head || left.terms.foreign_commits.contains(commit));
    let past = [head].into_iter().filter(|_| has_moved).chain(&taken_in).chain(row.past_heads.iter());
    row.past_heads = Json::new(past.take(PAST_HEADS).cloned().collect());
    row.base = if left.terms.repository.as_deref() == Some(left.repository_url) {
        left.terms.base.clone()
    } else {
        let mut reachable = repositories::within_reach(tx.db, actor, issue.project_id)?.into_iter();
        reachable.find(|it| it.url == left.repository_url).and_then(|it| it.base)
    };
    (row.machine_id, row.by_assignee) = (left.machine, left.by_assignee);
    take_evidence(&mut row, left.evidence);
    if has_moved {
        (row.head, row.base_commit, row.moved_at) = (head.clone(), base_commit, tx.now);
        row.state = BranchState::Open;
        row.moved(tx, actor, is_open)?;
    } else {
        row.save(tx)?;
    }

    let agent = &actor.keeping_books_for(left.agent);
    if has_results || (has_moved && !others.is_empty()) {
        let standing = Standing::load(tx.db, actor, &issue)?;
        if has_moved {
            set_superseded_aside(tx, actor, &standing, &row, &issue)?;
        }
        if let Some(judged) = standing.open().find(|it| it.row.id == row.id).filter(|_| has_results) {
            let action = match judged.state() {
                CheckState::Passed => Some(Action::ChecksPassed),
                CheckState::Failed => Some(Action::ChecksFailed),
                _ => None,
            };
            if let Some(action) = action {
                let change = Change::new(SubjectType::Issue, issue.id, action).with("branch", &row.name);
                change.with("commit", head).with("failed", judged.failed()).record(tx, agent)?;
            }
        }
    }
    standing::refresh(tx, agent, issue.id).map(drop)
}

fn blank(tx: &Tx, actor: &Actor, left: &Left<'_>) -> BranchRow {
    BranchRow {
        id: BranchId::random(),
        workspace_id: actor.workspace(),
        issue_id: left.issue,
        agent_id: left.agent,
        machine_id: left.machine,
        repository_url: left.repository_url.to_owned(),
        base: None,
        name: left.branch.to_owned(),
        state: BranchState::Open,
        is_live: false,
        by_assignee: false,
        holds_issue: false,
        head: String::new(),
        base_commit: String::new(),
        foreign_commit: None,
        file_count: 0,
        additions: 0,
        deletions: 0,
        moved_at: tx.now,
        past_heads: Json::new(Vec::new()),
        files: Json::new(Vec::new()),
        flags: Json::new(Vec::new()),
        results: Json::new(Vec::new()),
        merge_test: None,
    }
}

/// Results that were not renewed stay, and show as stale if the commit has moved.
fn take_evidence(row: &mut BranchRow, evidence: Evidence) {
    (row.file_count, row.additions, row.deletions) =
        (evidence.file_count, evidence.additions, evidence.deletions);
    (row.files, row.flags) = (Json::new(evidence.files), Json::new(evidence.flags));
    if !evidence.results.is_empty() {
        row.results = Json::new(evidence.results);
    }
    if let Some(test) = evidence.merge {
        row.merge_test = Some(Json::new(test));
    }
}

/// A branch in a repository that the issue has left, or one that a former assignee did not get through
/// the checks, must not hold up the work that replaces it.
fn set_superseded_aside(
    tx: &mut Tx,
    actor: &Actor,
    standing: &Standing,
    by: &BranchRow,
    issue: &IssueRow,
) -> Result<()> {
    let reachable = repositories::within_reach(tx.db, actor, issue.project_id)?;
    for other in standing.open().filter(|other| other.row.id != by.id) {
        let (row, url) = (&other.row, &other.row.repository_url);
        let was_given_up =
            by.by_assignee && row.by_assignee && row.agent_id != by.agent_id && !other.state().is_clear();
        let was_left = *url != by.repository_url && reachable.iter().all(|it| it.url != *url);
        if was_given_up || was_left {
            let mut row = BranchRow { state: BranchState::SetAside, ..row.clone() };
            row.moved(tx, actor, !issue.category.is_closed())?;
        }
    }
    Ok(())
}

/// `retire` has the agent's next run start a new branch, as this one may have been squashed.
pub(super) fn close_merged(tx: &mut Tx, actor: &Actor, mut row: BranchRow, retire: bool) -> Result<()> {
    (row.state, row.foreign_commit) = (BranchState::Merged, None);
    row.moved(tx, actor, false)?;
    if retire {
        runs::retire_branch(tx, row.issue_id, row.agent_id, &row.repository_url, &row.name)?;
    }
    standing::refresh(tx, actor, row.issue_id).map(drop)
}

/// A pull request from `name` has been merged at `commit`. Later work must not pass for merged.
pub(crate) fn merged_at_host(
    tx: &mut Tx,
    actor: &Actor,
    issue: &IssueRow,
    (url, name): (&str, &str),
    commit: &str,
) -> Result<()> {
    let Some(row) = unmerged(tx, issue.id, url, name)? else { return Ok(()) };
    if row.head != commit && row.foreign(commit).is_none() {
        let (merged, head, machine) =
            (short(commit), short(&row.head), machines::load(tx.db, actor, row.machine_id)?.name);
        let content = format!(
            "`{name}` was merged at `{merged}`, without its later commits. Those, up to `{head}`, are on {machine}."
        );
        let draft = Draft { content, kind: CommentType::Comment, parent: None, run: None };
        comments::post(tx, &actor.keeping_books_for(row.agent_id), issue, draft)?;
    }
    close_merged(tx, actor, row, true)
}

/// A Git host has `name` at `commit`, which may be one that no run has seen.
pub(crate) fn seen_at_host(
    tx: &mut Tx,
    actor: &Actor,
    issue: IssueId,
    (url, name): (&str, &str),
    commit: &str,
) -> Result<()> {
    let Some(mut row) = unmerged(tx, issue, url, name)? else { return Ok(()) };
    let foreign_commit = row.foreign(commit);
    if row.foreign_commit == foreign_commit {
        return Ok(());
    }
    row.foreign_commit = foreign_commit;
    row.save(tx)?;
    standing::refresh(tx, actor, issue).map(drop)
}

fn unmerged(tx: &mut Tx, issue: IssueId, url: &str, name: &str) -> Result<Option<BranchRow>> {
    let mut rows = branch::of_issue(tx.db, issue)?.into_iter();
    Ok(rows.find(|row| row.repository_url == url && row.name == name && row.state != BranchState::Merged))
}

/// After an issue was saved. Gives it as it now is.
pub(crate) fn follow_issue(
    tx: &mut Tx,
    actor: &Actor,
    before: &IssueRow,
    issue: IssueRow,
) -> Result<IssueRow> {
    if issue.proof.is_none() {
        return Ok(issue);
    }
    if before.status != issue.status {
        let held = branches::issue_id.eq(issue.id).and(branches::holds_issue.eq(true));
        diesel::update(branches::table.filter(held)).set(branches::holds_issue.eq(false)).execute(tx.db)?;
    }
    if (before.category.is_closed(), before.project_id) == (issue.category.is_closed(), issue.project_id) {
        return Ok(issue);
    }
    follow_trash(tx, actor, issue.id, !issue.category.is_closed())?;
    standing::refresh(tx, actor, issue.id)
}

/// The branches of an issue that is closed or deleted overlap with none, and keep no patch.
pub(crate) fn follow_trash(tx: &mut Tx, actor: &Actor, issue: IssueId, is_open: bool) -> Result<()> {
    branch::of_issue(tx.db, issue)?.iter_mut().try_for_each(|row| row.moved(tx, actor, is_open))
}

/// After an agent's paths, or who may run it, were changed.
pub(crate) fn follow_agent(tx: &mut Tx, actor: &Actor, agent: AgentId) -> Result<()> {
    let live = branches::workspace_id.eq(actor.workspace()).and(branches::is_live.eq(true));
    let theirs = branches::table.filter(live.and(branches::agent_id.eq(agent))).select(branches::issue_id);
    theirs.load(tx.db)?.into_iter().try_for_each(|issue| way::reconsider(tx, actor, issue))
}
