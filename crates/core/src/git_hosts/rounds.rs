//! When a host is asked, and about what. One replica at a time asks each host.

use std::collections::BTreeMap;
use std::time::Duration;

use diesel::prelude::*;
use muster_api::hosting::{Connection, Hint, Trouble, TroubleKind};
use muster_api::{Action, GitHostId, InboxKind, Role, Timestamp, WorkspaceId};

use super::{HostRow, Progress, intake, load, proposals, pulls};
use crate::inbox::{self, Alert};
use crate::store::schema::{git_hosts, pull_requests};
use crate::store::{Json, Signal};
use crate::tokens::DAY;
use crate::{Actor, Db, Lock, Result, Tx, input, workspaces};

pub(super) const INTERVAL: Duration = Duration::from_secs(60);
/// How long a round may last. What it has read by then is kept, and the next goes on from there.
pub const TIME_LIMIT: Duration = Duration::from_secs(100);
/// After this another replica takes the host over.
const LEASE: Duration = Duration::from_secs(130);
/// A change can appear in a host's lists a little after the time that it carries.
const OVERLAP: Duration = Duration::from_secs(120);
const FIRST_LOOK_BACK: u32 = 7;
/// How far a host's clock may be behind this server's.
const CLOCK_DRIFT: Duration = Duration::from_secs(5 * 60);

/// The right to ask a host, until [`finish`].
pub struct Round {
    pub connection: Result<Connection>,
    /// The one that has waited longest comes first.
    pub visits: Vec<Visit>,
}

/// One repository's part of a round.
#[derive(Debug, Clone)]
pub struct Visit {
    pub(super) actor: Actor,
    pub(super) host: GitHostId,
    pub path: String,
    /// List the pull requests that have changed since.
    pub since: Timestamp,
    /// Also list all that are open.
    pub is_first: bool,
    /// Open ones to read again, changed or not.
    pub(super) due: Vec<i64>,
    /// A merge from before this would have been seen already if it had named an issue then.
    pub(super) news_since: Timestamp,
}

impl Visit {
    pub fn lock(&self) -> Lock {
        self.actor.lock()
    }
}

/// When each host may next be taken.
pub fn schedule(db: &mut Db) -> Result<Vec<(Timestamp, WorkspaceId, GitHostId)>> {
    use git_hosts::dsl::{busy_until, due_at, id, workspace_id};
    let hosts: Vec<(Timestamp, Option<Timestamp>, WorkspaceId, GitHostId)> =
        git_hosts::table.select((due_at, busy_until, workspace_id, id)).load(db)?;
    Ok(hosts
        .into_iter()
        .map(|(due, busy, workspace, host)| (busy.map_or(due, |it| it.max(due)), workspace, host))
        .collect())
}

/// `None` if it is not due, or another replica has it. Everything that the round covers is given its
/// next time here, so that a webhook which comes meanwhile brings that forward and is not lost.
pub fn take(tx: &mut Tx, workspace: WorkspaceId, id: GitHostId) -> Result<Option<Round>> {
    let (actor, now) = (Actor::system(tx.db, workspace)?, tx.now);
    let mut host = load(tx.db, &actor, id)?;
    if host.due_at > now || host.busy_until.is_some_and(|until| until > now) {
        return Ok(None);
    }
    let followed = host.followed(tx.db, &actor)?.into_iter();
    let mut repositories: BTreeMap<_, _> = followed
        .map(|path| (path.clone(), host.repositories.get(&path).cloned().unwrap_or_default()))
        .collect();
    let (open, abandoned): (Vec<_>, Vec<_>) = pulls::unsettled(tx.db, id)?
        .into_iter()
        .partition(|pull| repositories.contains_key(&pull.repository));
    for pull in abandoned {
        pull.links(tx.db)?.iter().try_for_each(|link| pulls::waive_closing(tx, link.issue_id))?;
        pull.forget(tx, &actor)?;
    }
    proposals::keep_only(tx, id, repositories.keys().collect())?;

    let mut due: Vec<_> =
        repositories.iter_mut().filter(|(_, it)| it.due_at.is_none_or(|due| due <= now)).collect();
    due.sort_by_key(|(_, progress)| progress.synced_at);
    let mut visits = Vec::new();
    for (path, progress) in due {
        progress.due_at = Some(now + INTERVAL);
        let mut numbers = Vec::new();
        for pull in open.iter().filter(|it| it.repository == *path && (it.stale || it.due_at <= Some(now))) {
            set_due(tx, pull, now + INTERVAL - Duration::from_secs(1))?;
            numbers.push(pull.number);
        }
        visits.push(Visit {
            actor: actor.clone(),
            host: id,
            path: path.clone(),
            since: progress.cursor.map_or(now - DAY * FIRST_LOOK_BACK, |cursor| cursor - OVERLAP),
            is_first: progress.synced_at.is_none(),
            due: numbers,
            news_since: progress.synced_at.unwrap_or(now) - CLOCK_DRIFT,
        });
    }
    host.due_at = repositories.values().filter_map(|it| it.due_at).fold(now + INTERVAL, Timestamp::min);
    (host.repositories, host.busy_until, host.rate_limited) =
        (Json::new(repositories), Some(now + LEASE), false);
    host.save(tx)?;
    let credentials = tx.key.open_json(&host.sealed_credentials, id.0.as_bytes());
    let connection =
        credentials.map(|credentials| Connection { provider: host.provider, url: host.url, credentials });
    Ok(Some(Round { connection, visits }))
}

/// The outcome is the latest change that the visit listed, or why it was cut short.
pub fn visited(tx: &mut Tx, visit: &Visit, outcome: Result<Option<Timestamp>, Trouble>) -> Result<()> {
    let (actor, now) = (&visit.actor, tx.now);
    let mut host = load(tx.db, actor, visit.host)?;
    let problem = outcome.as_ref().err().map(|trouble| input::clip(&trouble.message, 500));
    let is_news = host
        .repositories
        .get(&visit.path)
        .is_none_or(|it| it.problem != problem || visit.is_first && problem.is_none());
    match &outcome {
        Ok(_) if is_news => inbox::alert_over(tx, actor, &topic(host.id))?,
        Err(Trouble { kind: TroubleKind::Rejected, .. }) if is_news => ask_for_credentials(tx, actor, &host)?,
        _ => {}
    }
    host.amend(&visit.path, |progress| {
        progress.problem = problem;
        if let Ok(latest) = outcome {
            // One that is dated in the future must not hide all that comes before it.
            progress.cursor = progress.cursor.max(latest.map(|latest| latest.min(now)));
            progress.synced_at = Some(now);
        }
    });
    if let Err(trouble) = outcome {
        if let TroubleKind::RateLimited(until) = trouble.kind {
            (host.busy_until, host.rate_limited) = (Some(until), true);
        }
        for mut pull in pulls::unsettled(tx.db, host.id)? {
            if pull.repository == visit.path && !std::mem::replace(&mut pull.stale, true) {
                pull.save(tx)?;
                pull.announce(tx, actor)?;
            }
        }
    }
    host.save(tx)?;
    if is_news { host.announce(tx, actor, Action::Updated) } else { Ok(()) }
}

fn ask_for_credentials(tx: &mut Tx, actor: &Actor, host: &HostRow) -> Result<()> {
    for admin in workspaces::members(tx.db, actor)?.into_iter().filter(|member| member.role >= Role::Admin) {
        let alert = Alert {
            kind: InboxKind::GitHost,
            topic: topic(host.id),
            title: format!("{} rejects Muster's credentials", host.url),
            text: "Its pull requests are not followed until `muster git-host update` gives it others."
                .to_owned(),
            link: "settings/git".to_owned(),
            needs_action: true,
        };
        inbox::alert(tx, actor, admin.user_id, alert)?;
    }
    Ok(())
}

pub(super) fn topic(host: GitHostId) -> String {
    format!("git-host/{host}")
}

/// Issues close only here, once all that the round brought has been taken in.
pub fn finish(tx: &mut Tx, workspace: WorkspaceId, id: GitHostId, is_whole: bool) -> Result<()> {
    let actor = &Actor::system(tx.db, workspace)?;
    let mut host = load(tx.db, actor, id)?;
    if !host.rate_limited {
        host.busy_until = None;
    }
    host.save(tx)?;
    tx.signal(Signal::GitHosts);
    if is_whole { intake::close_issues(tx, actor) } else { Ok(()) }
}

/// Takes in a webhook that has been verified.
pub fn hear(tx: &mut Tx, workspace: WorkspaceId, id: GitHostId, hint: Option<Hint>) -> Result<()> {
    let (actor, now) = (&Actor::system(tx.db, workspace)?, tx.now);
    let mut host = load(tx.db, actor, id)?;
    if host.last_webhook_at.replace(now).is_none() {
        host.announce(tx, actor, Action::Updated)?;
    }
    if let Some(Hint { repository, number, commit }) = hint
        && host.followed(tx.db, actor)?.contains(&repository)
    {
        let mut meant = pulls::unsettled(tx.db, id)?;
        meant.retain(|it| {
            it.repository == repository
                && (Some(it.number) == number || Some(&it.head_commit) == commit.as_ref())
        });
        meant.iter().try_for_each(|pull| set_due(tx, pull, now))?;
        // CI also reports on branches that have no pull request.
        if !meant.is_empty() || number.is_some() {
            host.hurry(tx, &repository);
        }
    }
    host.save(tx)
}

/// Has everything on the host read as soon as it may be asked.
pub fn hurry(tx: &mut Tx, actor: &Actor, id: GitHostId) -> Result<()> {
    let (mut host, now) = (load(tx.db, actor, id)?, tx.now);
    actor.require_person()?;
    let hurried =
        host.repositories.iter().map(|(path, it)| (path.clone(), Progress { due_at: None, ..it.clone() }));
    host = HostRow { repositories: Json::new(hurried.collect()), due_at: now, ..host };
    pulls::unsettled(tx.db, id)?.iter().try_for_each(|pull| set_due(tx, pull, now))?;
    proposals::retry_now(tx, id)?;
    tx.signal(Signal::GitHosts);
    host.save(tx)
}

/// Whether a round is under way, or about to be.
pub fn is_busy(db: &mut Db, actor: &Actor, id: GitHostId) -> Result<bool> {
    let (host, now) = (load(db, actor, id)?, Timestamp::now());
    Ok(if host.busy_until.is_some_and(|until| until > now) { !host.rate_limited } else { host.due_at <= now })
}

fn set_due(tx: &mut Tx, pull: &pulls::PullRow, at: Timestamp) -> Result<()> {
    diesel::update(pull_requests::table.find(pull.id)).set(pull_requests::due_at.eq(at)).execute(tx.db)?;
    Ok(())
}
