//! Taking in what a host says of its pull requests. The same answer twice changes nothing.

use std::collections::BTreeSet;
use std::time::Duration;

use diesel::prelude::*;
use muster_api::hosting::{Heading, Remark, Snapshot};
use muster_api::{
    Action, CiJob, CiState, IssueId, Mergeability, PullRequestId, PullRequestState, StatusCategory,
    Timestamp, UpdateIssue,
};
use url::Url;

pub use super::feedback::{Wanted, wanted};
use super::pulls::{self, Details, LinkRow, PullRow};
use super::rounds::{INTERVAL, Visit};
use super::rules::{self, Linked, Sighting};
use super::{HostRow, all, feedback, load, mentions, proposals};
use crate::issues::{self, IssueRow};
use crate::store::Json;
use crate::store::schema::pull_request_links as links;
use crate::{Actor, Db, Result, Tx, input, proof, repositories, workspaces};

/// How often an open pull request is read while nothing is expected of it.
const QUIET_INTERVAL: Duration = Duration::from_secs(5 * 60);
const JOBS: usize = 100;

/// The numbers to read: those that are due, and the listed ones that concern an issue and have changed.
pub fn worth_reading(db: &mut Db, visit: &Visit, listed: &[Heading]) -> Result<Vec<i64>> {
    let (prefixes, mut numbers) = (prefixes(db, &visit.actor)?, Vec::new());
    for heading in listed {
        let named = named(db, &visit.actor, heading, &prefixes)?;
        let is_news = match pulls::find(db, visit.host, &visit.path, heading.number)? {
            None => !named.is_empty(),
            Some(known) if known.state == PullRequestState::Merged => false,
            // Hosts count whole seconds, in which a pull request can change twice.
            Some(known) => {
                let links = known.links(db)?.into_iter().map(|link| (link.issue_id, link.closes));
                (known.updated_at, known.state) != (heading.updated_at, heading.state)
                    || !links.eq(named.iter().map(|(issue, closes)| (issue.id, *closes)))
            }
        };
        numbers.extend(is_news.then_some(heading.number));
    }
    numbers.extend(&visit.due);
    let mut seen = BTreeSet::new();
    numbers.retain(|number| seen.insert(*number));
    Ok(numbers)
}

/// `seen` is `None` if the host no longer has it.
pub fn apply(
    tx: &mut Tx,
    visit: &Visit,
    number: i64,
    seen: Option<Snapshot>,
    remarks: Vec<Remark>,
) -> Result<()> {
    let (actor, known) = (&visit.actor, pulls::find(tx.db, visit.host, &visit.path, number)?);
    let Some(seen) = seen else { return known.map_or(Ok(()), |pull| pull.forget(tx, actor)) };
    let sighting = |state, updated_at| Sighting { state, updated_at };
    let now_seen = sighting(seen.heading.state, seen.heading.updated_at);
    if known
        .as_ref()
        .is_some_and(|known| !rules::is_believed(sighting(known.state, known.updated_at), now_seen))
    {
        return Ok(());
    }
    let prefixes = prefixes(tx.db, actor)?;
    let named = named(tx.db, actor, &seen.heading, &prefixes)?;
    if named.is_empty() {
        return known.map_or(Ok(()), |pull| pull.forget(tx, actor));
    }
    let host = load(tx.db, actor, visit.host)?;
    let pull = row(visit, &host, known.as_ref(), &seen, tx.now);
    pull.save(tx)?;

    let is_history = known.is_none() && seen.merged_at.is_some_and(|merged| merged < visit.news_since);
    let link = |(issue, closes): &(IssueRow, bool)| LinkRow {
        pull_request_id: pull.id,
        issue_id: issue.id,
        workspace_id: actor.workspace(),
        closes: *closes,
        owed: !is_history && rules::owes_closing(pull.state, *closes, pull.outside),
    };
    let (old, new): (_, Vec<_>) = (pull.links(tx.db)?, named.iter().map(link).collect());
    if old != new {
        diesel::delete(links::table.filter(links::pull_request_id.eq(pull.id))).execute(tx.db)?;
        new.iter()
            .try_for_each(|link| diesel::insert_into(links::table).values(link).execute(tx.db).map(drop))?;
    }
    for (issue, _) in &named {
        let was =
            known.as_ref().filter(|_| old.iter().any(|link| link.issue_id == issue.id)).map(|it| it.state);
        tell(tx, actor, &host, &pull, issue, was)?;
    }
    if old != new || known.is_none_or(|known| !looks_the_same(&known, &pull)) {
        let concerned: BTreeSet<_> = old.iter().chain(&new).map(|link| link.issue_id).collect();
        concerned.into_iter().try_for_each(|issue| pulls::changed(tx, actor, issue))?;
    }
    feedback::relay(tx, visit, pull, &seen, remarks)
}

/// Closes the issues that a merge is owed to, unless a pull request of theirs is open or to come.
pub(super) fn close_issues(tx: &mut Tx, actor: &Actor) -> Result<()> {
    let owed = links::table.filter(links::workspace_id.eq(actor.workspace()).and(links::owed));
    for id in owed.select(links::issue_id).distinct().load::<IssueId>(tx.db)? {
        let Some(issue) =
            issues::unless_deleted(tx.db, actor, id)?.filter(|issue| !issue.category.is_closed())
        else {
            pulls::waive_closing(tx, id)?;
            continue;
        };
        let (rows, hosts) = (pulls::linked_to(tx.db, id)?, all(tx.db, actor)?);
        // A repository that could not be read to the end may have another that is open.
        let is_unread = |pull: &PullRow| {
            let mut own = hosts.iter().filter(|host| host.id == pull.host_id);
            own.any(|host| host.repositories.get(&pull.repository).is_some_and(|it| it.problem.is_some()))
        };
        let linked = rows.iter().map(|(link, pull)| Linked {
            state: pull.state,
            outside: pull.outside,
            owed: link.owed,
        });
        if rules::closes_issue(&linked.collect::<Vec<_>>())
            && !rows.iter().any(|(_, pull)| !pull.outside && is_unread(pull))
            && proposals::pending(tx.db, id)?.is_empty()
        {
            pulls::waive_closing(tx, id)?;
            let done =
                UpdateIssue { status: Some(StatusCategory::Done.to_string()), ..UpdateIssue::default() };
            issues::update(tx, actor, &issue.id.to_string(), done)?;
        }
    }
    Ok(())
}

/// Whether it is one of the repositories in which the issue's agents work.
pub(super) fn is_home_of(
    db: &mut Db,
    actor: &Actor,
    host: &HostRow,
    repository: &str,
    issue: &IssueRow,
) -> Result<bool> {
    let Some(project) = issue.project_id else { return Ok(false) };
    let resources = repositories::list(db, actor, project)?.resources;
    Ok(resources
        .iter()
        .any(|it| host.repository(&it.resource_ref.url).is_some_and(|path| path == repository)))
}

/// The issues that exist among those it names, in order of id, and whether it closes each.
pub(super) fn named(
    db: &mut Db,
    actor: &Actor,
    heading: &Heading,
    prefixes: &[String],
) -> Result<Vec<(IssueRow, bool)>> {
    let numbers = mentions::in_heading(heading, prefixes);
    if numbers.is_empty() {
        return Ok(Vec::new());
    }
    let mut issues = issues::numbered(db, actor, &Vec::from_iter(numbers.keys().copied()))?;
    issues.sort_by_key(|issue| issue.id);
    Ok(issues
        .into_iter()
        .map(|issue| (numbers[&issue.number], issue))
        .map(|(closes, issue)| (issue, closes))
        .collect())
}

pub(super) fn prefixes(db: &mut Db, actor: &Actor) -> Result<Vec<String>> {
    let workspace = workspaces::load(db, actor)?;
    Ok([workspace.issue_prefix].into_iter().chain(workspace.former_prefixes.into_inner()).collect())
}

/// `was` is its state when the issue last heard of it.
fn tell(
    tx: &mut Tx,
    actor: &Actor,
    host: &HostRow,
    pull: &PullRow,
    issue: &IssueRow,
    was: Option<PullRequestState>,
) -> Result<()> {
    let ending = match pull.state {
        PullRequestState::Merged => Some(Action::PullRequestMerged),
        PullRequestState::Closed => Some(Action::PullRequestClosed),
        PullRequestState::Open | PullRequestState::Draft => None,
    };
    let news =
        [was.is_none().then_some(Action::PullRequestLinked), ending.filter(|_| was != Some(pull.state))];
    for action in news.into_iter().flatten().filter(|_| !pull.outside) {
        pull.entry(issue.id, action).record(tx, actor)?;
    }
    // A fork's branch can have any name, that of an agent's too.
    if pull.details.from_fork {
        return Ok(());
    }
    for repository in repositories::within_reach(tx.db, actor, issue.project_id)? {
        if host.repository(&repository.url).as_ref() != Some(&pull.repository) {
            continue;
        }
        let branch = (repository.url.as_str(), pull.branch.as_str());
        match pull.state {
            PullRequestState::Merged => proof::merged_at_host(tx, actor, issue, branch, &pull.head_commit)?,
            PullRequestState::Closed => {}
            _ => proof::seen_at_host(tx, actor, issue.id, branch, &pull.head_commit)?,
        }
    }
    Ok(())
}

fn row(visit: &Visit, host: &HostRow, known: Option<&PullRow>, seen: &Snapshot, now: Timestamp) -> PullRow {
    let (heading, name) = (&seen.heading, |name: &str| input::clip(name, input::TITLE_CHARS));
    let job = |job: &CiJob| CiJob {
        name: name(&job.name),
        state: job.state,
        url: job.url.as_deref().and_then(|url| link(host, url)),
    };
    let mut jobs: Vec<_> = seen.jobs.iter().map(|it| job(&it.shown)).collect();
    jobs.sort_by(|one, other| other.state.cmp(&one.state).then_with(|| one.name.cmp(&other.name)));
    jobs.truncate(JOBS);
    let is_expected_to_change = jobs.iter().any(|job| job.state == CiState::Pending)
        || seen.mergeability == Mergeability::Unknown
        || now.since(heading.updated_at) < QUIET_INTERVAL;
    let pause = if is_expected_to_change { INTERVAL / 2 } else { QUIET_INTERVAL };
    // A webhook may have made it due again while it was being read.
    let due_at = known.and_then(|known| known.due_at).filter(|due| *due <= now).unwrap_or(now + pause);
    PullRow {
        id: known.map_or_else(PullRequestId::random, |known| known.id),
        host_id: visit.host,
        repository: visit.path.clone(),
        number: heading.number,
        state: heading.state,
        branch: name(&heading.branch),
        head_commit: name(&seen.head_commit),
        // Someone who leaves the team does not take their open work with them.
        outside: !seen.by_writer && known.is_none_or(|known| known.outside),
        stale: false,
        updated_at: heading.updated_at,
        synced_at: now,
        due_at: (!heading.state.is_settled()).then_some(due_at),
        created_at: known.map_or(now, |known| known.created_at),
        details: Json::new(Details {
            title: name(&heading.title),
            url: link(host, &seen.url).unwrap_or_else(|| host.url.clone()),
            base_branch: name(&seen.base_branch),
            author: name(&seen.author),
            from_fork: seen.from_fork,
            additions: seen.additions,
            deletions: seen.deletions,
            changed_files: seen.changed_files,
            mergeability: if heading.state.is_settled() { Mergeability::Unknown } else { seen.mergeability },
            jobs,
            merged_at: seen.merged_at,
            closed_at: seen.closed_at,
        }),
        relayed: known.map_or_else(|| Json::new(BTreeSet::new()), |known| known.relayed.clone()),
    }
}

/// Only what is safe to click. Gitea's links to its own jobs are relative.
fn link(host: &HostRow, url: &str) -> Option<String> {
    let url = Url::parse(&host.url).ok()?.join(Some(url).filter(|url| !url.is_empty())?).ok()?;
    (matches!(url.scheme(), "http" | "https") && url.as_str().len() <= input::URL_CHARS).then(|| url.into())
}

fn looks_the_same(one: &PullRow, other: &PullRow) -> bool {
    (one.state, one.outside, one.stale, &one.head_commit, &one.details)
        == (other.state, other.outside, other.stale, &other.head_commit, &other.details)
}
