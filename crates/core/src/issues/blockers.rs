//! Issues that wait for others. Both ends are kept on their rows, so that neither reading an issue nor
//! closing one has to look for them.

use std::collections::{HashMap, HashSet};

use diesel::prelude::*;
use muster_api::{
    Action, Blocker, IssueDependencies, IssueId, StatusCategory, SubjectType, UserId, WorkspaceId,
};
use serde::{Deserialize, Serialize};

use super::{IssueRow, load, many, resolve, save};
use crate::events::Change;
use crate::runs::wake;
use crate::store::Json;
use crate::store::schema::issues;
use crate::{Actor, Db, Error, Result, Tx, input};

const MAX_BLOCKERS: usize = 50;
const MAX_BLOCKED: usize = 1_000;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Dependencies {
    blocked_by: Vec<Link>,
    blocks: Vec<IssueId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Link {
    id: IssueId,
    number: i64,
    state: State,
    /// The issue starts on this person's behalf when the blocker closes.
    added_by: UserId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Open,
    Closed,
    Deleted,
}

impl IssueRow {
    fn links(&self) -> &[Link] {
        self.dependencies.as_deref().map_or(&[], |it| &it.blocked_by)
    }

    fn blocked(&self) -> &[IssueId] {
        self.dependencies.as_deref().map_or(&[], |it| &it.blocks)
    }

    fn with_dependencies(&self, change: impl FnOnce(&mut Dependencies)) -> Self {
        let mut dependencies = self.dependencies.as_deref().cloned().unwrap_or_default();
        change(&mut dependencies);
        let dependencies = (dependencies != Dependencies::default()).then(|| Json::new(dependencies));
        Self { dependencies, ..self.clone() }
    }

    pub(super) fn blockers(&self, actor: &Actor) -> Vec<Blocker> {
        let view = |link: &Link| Blocker {
            id: link.id,
            identifier: actor.issue_key(link.number),
            open: link.state == State::Open,
        };
        self.links().iter().filter(|link| link.state != State::Deleted).map(view).collect()
    }
}

pub fn get(db: &mut Db, actor: &Actor, issue: &str) -> Result<IssueDependencies> {
    let issue = resolve(db, actor, issue)?;
    let mut sorted = |ids: Vec<_>| {
        let mut issues = many(db, actor, &ids)?;
        issues.sort_by_key(|issue| issue.number);
        Ok::<_, Error>(issues)
    };
    Ok(IssueDependencies {
        blocked_by: sorted(issue.links().iter().map(|link| link.id.into()).collect())?,
        blocks: sorted(issue.blocked().iter().map(|id| (*id).into()).collect())?,
    })
}

/// The keys of the blockers that are open, for a sentence.
pub(crate) fn open_keys(actor: &Actor, dependencies: Option<&Dependencies>) -> Option<String> {
    let open = dependencies?.blocked_by.iter().filter(|link| link.state == State::Open);
    let keys: Vec<_> = open.map(|link| actor.issue_key(link.number)).collect();
    (!keys.is_empty()).then(|| keys.join(", "))
}

/// The same for each of the workspace's issues in `ids` that is blocked.
pub(crate) fn open_among(db: &mut Db, actor: &Actor, ids: Vec<IssueId>) -> Result<HashMap<IssueId, String>> {
    let rows: Vec<(IssueId, Option<Json<Dependencies>>)> = issues::table
        .filter(issues::id.eq_any(ids).and(issues::dependencies.is_not_null()))
        .select((issues::id, issues::dependencies))
        .load(db)?;
    Ok(rows.into_iter().filter_map(|(id, it)| Some((id, open_keys(actor, it.as_deref())?))).collect())
}

/// The issue with its blockers changed and checked. [`relink`] must follow once it is saved.
pub(super) fn changed(
    db: &mut Db,
    actor: &Actor,
    issue: IssueRow,
    replacement: Option<Vec<IssueId>>,
    added: Vec<IssueId>,
    removed: &[IssueId],
) -> Result<IssueRow> {
    if replacement.is_none() && added.is_empty() && removed.is_empty() {
        return Ok(issue);
    }
    let mut links = issue.links().to_vec();
    links.retain(|link| {
        replacement.as_ref().is_none_or(|kept| kept.contains(&link.id)) && !removed.contains(&link.id)
    });
    for id in replacement.into_iter().flatten().chain(added) {
        if links.iter().any(|link| link.id == id) {
            continue;
        }
        input::at_most("blockers of one issue", links.len() + 1, MAX_BLOCKERS)?;
        let blocker = load(db, actor, id).map_err(|error| error.in_field("blocked_by"))?;
        input::at_most("issues that one blocks", blocker.blocked().len() + 1, MAX_BLOCKED)?;
        if let Some(way) = way_between(db, &blocker, issue.id)? {
            let keys: Vec<_> = way.into_iter().map(|number| actor.issue_key(number)).collect();
            return Err(Error::invalid(format_args!(
                "blocked_by would make a cycle: {} would wait for {}",
                actor.issue_key(issue.number),
                input::clip(&keys.join(", which waits for "), 500)
            )));
        }
        let added_by = actor.person().ok_or_else(|| Error::internal("a blocker needs a person"))?;
        links.push(Link {
            id,
            number: blocker.number,
            state: state(actor, blocker.workspace_id, blocker.category),
            added_by,
        });
    }
    Ok(issue.with_dependencies(|it| it.blocked_by = links))
}

/// The numbers of the issues through which `from` waits for `goal`, both included. It leads through the
/// trash too, or restoring an issue could close a cycle.
fn way_between(db: &mut Db, from: &IssueRow, goal: IssueId) -> Result<Option<Vec<i64>>> {
    let mut reached: Vec<(IssueId, i64, Option<usize>)> = vec![(from.id, from.number, None)];
    let (mut seen, mut next) = (HashSet::from([from.id]), 0);
    while let Some(&(id, ..)) = reached.get(next) {
        if id == goal {
            let back = std::iter::successors(Some(next), |at| reached[*at].2);
            let mut way: Vec<_> = back.map(|at| reached[at].1).collect();
            way.reverse();
            return Ok(Some(way));
        }
        let stored: Option<Option<Json<Dependencies>>> =
            issues::table.find(id).select(issues::dependencies).get_result(db).optional()?;
        let links = stored.flatten().map(Json::into_inner).unwrap_or_default().blocked_by;
        reached.extend(
            links.iter().filter(|link| seen.insert(link.id)).map(|link| (link.id, link.number, Some(next))),
        );
        next += 1;
    }
    Ok(None)
}

/// Tells the blockers that were added or removed.
pub(super) fn relink(tx: &mut Tx, actor: &Actor, before: &IssueRow, after: &IssueRow) -> Result<()> {
    for (link, is_added) in difference(before, after) {
        let Some(blocker) = issues::table.find(link.id).get_result::<IssueRow>(tx.db).optional()? else {
            continue;
        };
        let relinked = blocker.with_dependencies(|it| {
            it.blocks.retain(|id| *id != after.id);
            it.blocks.extend(is_added.then_some(after.id));
        });
        // Not a new revision: nobody has edited the blocker.
        diesel::update(issues::table.find(link.id))
            .set(issues::dependencies.eq(&relinked.dependencies))
            .execute(tx.db)?;
        if link.state != State::Deleted {
            Change::new(SubjectType::Issue, link.id, Action::Updated).record(tx, actor)?;
        }
    }
    Ok(())
}

pub(super) fn history(actor: &Actor, before: &IssueRow, after: &IssueRow) -> Vec<Change> {
    let event = |(link, is_added): (Link, bool)| {
        let action = if is_added { Action::BlockerAdded } else { Action::BlockerRemoved };
        Change::new(SubjectType::Issue, after.id, action)
            .with("issue_id", link.id)
            .with("identifier", actor.issue_key(link.number))
    };
    difference(before, after).into_iter().map(event).collect()
}

/// With whether each was added.
fn difference(before: &IssueRow, after: &IssueRow) -> Vec<(Link, bool)> {
    let missing_from = |issue: &IssueRow, link: &Link| issue.links().iter().all(|other| other.id != link.id);
    let added = after.links().iter().filter(|link| missing_from(before, link)).map(|link| (*link, true));
    added
        .chain(before.links().iter().filter(|link| missing_from(after, link)).map(|link| (*link, false)))
        .collect()
}

/// After `blocker` was closed, reopened, deleted or restored.
pub(super) fn pass_on(tx: &mut Tx, actor: &Actor, blocker: &IssueRow) -> Result<()> {
    for id in blocker.blocked() {
        let here = issues::table.find(id).filter(issues::workspace_id.eq(actor.workspace()));
        let Some(issue) = here.get_result::<IssueRow>(tx.db).optional()? else { continue };
        let is_blocked = |issue: &IssueRow| issue.links().iter().any(|link| link.state == State::Open);
        let current = refreshed(tx.db, actor, &issue)?;
        let current = save(tx, actor, &issue, current)?;
        let link = issue.links().iter().find(|link| link.id == blocker.id);
        if let Some(link) = link.filter(|_| is_blocked(&issue) && !is_blocked(&current)) {
            wake::after_unblocking(tx, actor, current, blocker, link.added_by)?;
        }
    }
    Ok(())
}

/// The issue with its blockers as they now are.
pub(super) fn refreshed(db: &mut Db, actor: &Actor, issue: &IssueRow) -> Result<IssueRow> {
    let mut links = issue.links().to_vec();
    for link in &mut links {
        let found =
            issues::table.find(link.id).select((issues::workspace_id, issues::category)).get_result(db);
        link.state = found.optional()?.map_or(State::Deleted, |(place, status)| state(actor, place, status));
    }
    Ok(issue.with_dependencies(|it| it.blocked_by = links))
}

fn state(actor: &Actor, place: WorkspaceId, status: StatusCategory) -> State {
    match (place == actor.workspace(), status.is_closed()) {
        (false, _) => State::Deleted,
        (true, true) => State::Closed,
        (true, false) => State::Open,
    }
}
