//! The pull requests that name an issue, as they were last read.

use std::collections::BTreeSet;

use diesel::prelude::*;
use muster_api::{
    Action, CiJob, CiState, GitHostId, GitProvider, IssueId, Mergeability, PullRequest, PullRequestBadge,
    PullRequestId, PullRequestList, PullRequestState, SubjectType, Timestamp, WorkspaceId,
};
use serde::{Deserialize, Serialize};

use super::{all, proposals};
use crate::events::Change;
use crate::store::Json;
use crate::store::schema::{pull_request_links as links, pull_requests};
use crate::{Actor, Db, Result, Tx, issues};

const LISTED: usize = 100;

#[derive(Debug, Clone, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = pull_requests, treat_none_as_default_value = false, treat_none_as_null = true)]
pub(super) struct PullRow {
    pub id: PullRequestId,
    pub host_id: GitHostId,
    pub repository: String,
    pub number: i64,
    pub state: PullRequestState,
    pub branch: String,
    pub head_commit: String,
    pub outside: bool,
    pub stale: bool,
    pub updated_at: Timestamp,
    pub synced_at: Timestamp,
    pub due_at: Option<Timestamp>,
    pub created_at: Timestamp,
    pub details: Json<Details>,
    pub relayed: Json<BTreeSet<String>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Details {
    pub title: String,
    pub url: String,
    pub base_branch: String,
    pub author: String,
    pub from_fork: bool,
    pub additions: Option<i64>,
    pub deletions: Option<i64>,
    pub changed_files: Option<i64>,
    pub mergeability: Mergeability,
    /// The worst first.
    pub jobs: Vec<CiJob>,
    pub merged_at: Option<Timestamp>,
    pub closed_at: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Queryable, Insertable)]
#[diesel(table_name = links, treat_none_as_default_value = false)]
pub(super) struct LinkRow {
    pub pull_request_id: PullRequestId,
    pub issue_id: IssueId,
    pub workspace_id: WorkspaceId,
    pub closes: bool,
    pub owed: bool,
}

impl PullRow {
    pub fn save(&self, tx: &mut Tx) -> Result<()> {
        if diesel::update(pull_requests::table.find(self.id)).set(self).execute(tx.db)? == 0 {
            diesel::insert_into(pull_requests::table).values(self).execute(tx.db)?;
        }
        Ok(())
    }

    pub fn ci(&self) -> Option<CiState> {
        self.details.jobs.first().map(|job| job.state)
    }

    pub fn links(&self, db: &mut Db) -> Result<Vec<LinkRow>> {
        Ok(links::table.filter(links::pull_request_id.eq(self.id)).order(links::issue_id).load(db)?)
    }

    /// Tells the issues that it is linked to.
    pub fn announce(&self, tx: &mut Tx, actor: &Actor) -> Result<()> {
        self.links(tx.db)?.into_iter().try_for_each(|link| changed(tx, actor, link.issue_id))
    }

    pub fn forget(&self, tx: &mut Tx, actor: &Actor) -> Result<()> {
        let links = self.links(tx.db)?;
        diesel::delete(pull_requests::table.find(self.id)).execute(tx.db)?;
        links.into_iter().try_for_each(|link| changed(tx, actor, link.issue_id))
    }

    /// A line of the issue's timeline.
    pub fn entry(&self, issue: IssueId, action: Action) -> Change {
        let change = Change::new(SubjectType::Issue, issue, action).with("number", self.number);
        change.with("repository", &self.repository).with("url", &self.details.url)
    }

    fn view(self, provider: GitProvider, closes: bool) -> PullRequest {
        let (repo_owner, repo_name) = self.repository.rsplit_once('/').unwrap_or_default();
        let (checks_conclusion, details) = (self.ci(), self.details.into_inner());
        PullRequest {
            id: self.id,
            provider,
            repo_owner: repo_owner.to_owned(),
            repo_name: repo_name.to_owned(),
            number: self.number,
            title: details.title,
            state: self.state,
            html_url: details.url,
            branch: self.branch,
            base_branch: details.base_branch,
            head_commit: self.head_commit,
            author_login: details.author,
            outside: self.outside,
            closes_issue: closes && !self.outside,
            additions: details.additions,
            deletions: details.deletions,
            changed_files: details.changed_files,
            checks_conclusion,
            checks: details.jobs,
            mergeability: details.mergeability,
            stale: self.stale,
            synced_at: self.synced_at,
            merged_at: details.merged_at,
            closed_at: details.closed_at,
        }
    }
}

/// A run is not shown those of strangers, whose titles could be written to steer it.
pub fn of_issue(db: &mut Db, actor: &Actor, issue: &str) -> Result<PullRequestList> {
    let issue = issues::resolve(db, actor, issue)?.id;
    let (hosts, mut strangers) = (all(db, actor)?, if actor.run().is_some() { 0 } else { LISTED });
    let mut pull_requests = Vec::new();
    for (link, pull) in linked_to(db, issue)? {
        let is_shown = !pull.outside || strangers > 0;
        strangers -= usize::from(pull.outside && is_shown);
        let host = hosts.iter().find(|host| is_shown && host.id == pull.host_id);
        pull_requests.extend(host.map(|host| pull.view(host.provider, link.closes)));
    }
    Ok(PullRequestList { pull_requests, pending: proposals::pending(db, issue)? })
}

/// The number of one of the team's own that is open or a draft.
pub(crate) fn still_open(db: &mut Db, issue: IssueId) -> Result<Option<i64>> {
    let mut pulls = linked_to(db, issue)?.into_iter().map(|(_, pull)| pull);
    Ok(pulls.find(|pull| !pull.outside && !pull.state.is_settled()).map(|pull| pull.number))
}

/// Newest first.
pub(super) fn linked_to(db: &mut Db, issue: IssueId) -> Result<Vec<(LinkRow, PullRow)>> {
    Ok(links::table
        .inner_join(pull_requests::table.on(pull_requests::id.eq(links::pull_request_id)))
        .filter(links::issue_id.eq(issue))
        .order((pull_requests::created_at.desc(), pull_requests::number.desc()))
        .load(db)?)
}

pub(super) fn find(db: &mut Db, host: GitHostId, repository: &str, number: i64) -> Result<Option<PullRow>> {
    let here = pull_requests::host_id.eq(host).and(pull_requests::repository.eq(repository));
    Ok(pull_requests::table.filter(here.and(pull_requests::number.eq(number))).first(db).optional()?)
}

/// Those that are open or drafts.
pub(super) fn unsettled(db: &mut Db, host: GitHostId) -> Result<Vec<PullRow>> {
    let own = pull_requests::host_id.eq(host).and(pull_requests::due_at.is_not_null());
    Ok(pull_requests::table.filter(own).order(pull_requests::synced_at).load(db)?)
}

pub(super) fn issues_on(db: &mut Db, host: GitHostId) -> Result<Vec<IssueId>> {
    let pulls = pull_requests::table.filter(pull_requests::host_id.eq(host)).select(pull_requests::id);
    Ok(links::table
        .filter(links::pull_request_id.eq_any(pulls))
        .select(links::issue_id)
        .distinct()
        .load(db)?)
}

/// No merge so far will close the issue: one has, or Muster can no longer tell whether it should.
pub(super) fn waive_closing(tx: &mut Tx, issue: IssueId) -> Result<()> {
    diesel::update(links::table.filter(links::issue_id.eq(issue)))
        .set(links::owed.eq(false))
        .execute(tx.db)?;
    Ok(())
}

/// Brings the issue's card up to date, and has its page read the list again.
pub(super) fn changed(tx: &mut Tx, actor: &Actor, id: IssueId) -> Result<()> {
    let Some(issue) = issues::unless_deleted(tx.db, actor, id)? else { return Ok(()) };
    let own: Vec<_> =
        linked_to(tx.db, id)?.into_iter().map(|(_, pull)| pull).filter(|pull| !pull.outside).collect();
    let badge =
        own.iter().find(|pull| !pull.state.is_settled()).or(own.first()).map(|pull| PullRequestBadge {
            number: pull.number,
            state: pull.state,
            checks_conclusion: pull.ci(),
            mergeability: pull.details.mergeability,
            stale: pull.stale,
            count: own.len() as i64,
        });
    let mut badged = issue.clone();
    badged.amend_badges(|badges| badges.pull_request = badge);
    issues::save_quietly(tx, actor, &issue, &badged)?;
    Change::new(SubjectType::PullRequest, id, Action::Updated).on(id).record(tx, actor).map(drop)
}
