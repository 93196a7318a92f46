//! The workspace's log. An event says what happened to what; readers get the subject as it is now.

use std::collections::{HashMap, HashSet};

use diesel::prelude::*;
use muster_api::{
    Action, ActorType, AnyId, Event, EventPage, IssueId, JsonObject, Role, RunId, SubjectType, Timestamp,
    UserId, WorkspaceId,
};
use serde::Serialize;

use crate::store::schema::{counters, events};
use crate::store::{Json, Signal};
use crate::{Actor, Db, Error, Result, Tx, agents, comments, inbox, issues, projects, runs};

const PAGE: i64 = 200;
/// The detail that marks an import's events.
const IMPORTED: &str = "imported";

#[derive(Debug, Clone, Queryable, Insertable)]
#[diesel(table_name = events, treat_none_as_default_value = false)]
pub(crate) struct EventRow {
    pub workspace_id: WorkspaceId,
    pub seq: i64,
    pub subject_type: SubjectType,
    pub subject_id: AnyId,
    pub action: Action,
    pub details: Json<JsonObject>,
    pub issue_id: Option<IssueId>,
    pub actor_type: ActorType,
    pub actor_id: Option<AnyId>,
    pub run_id: Option<RunId>,
    pub audience: Role,
    recipient_id: Option<UserId>,
    pub created_at: Timestamp,
}

impl EventRow {
    /// It happened elsewhere and earlier, so it is to wake and notify nobody.
    pub fn is_imported(&self) -> bool {
        self.details.contains_key(IMPORTED)
    }

    fn is_shown_to(&self, actor: &Actor) -> bool {
        self.audience <= actor.role() && self.recipient_id.is_none_or(|it| actor.is_person(it))
    }
}

/// An event that a command is about to append.
#[must_use]
pub(crate) struct Change {
    subject_type: SubjectType,
    subject_id: AnyId,
    action: Action,
    details: JsonObject,
    issue_id: Option<IssueId>,
    audience: Role,
    recipient_id: Option<UserId>,
}

impl Change {
    pub fn new(subject_type: SubjectType, subject: impl Into<AnyId>, action: Action) -> Self {
        let subject_id = subject.into();
        let issue_id = (subject_type == SubjectType::Issue).then_some(IssueId(subject_id.0));
        Self {
            subject_type,
            subject_id,
            action,
            details: JsonObject::new(),
            issue_id,
            audience: Role::Member,
            recipient_id: None,
        }
    }

    pub fn on(self, issue: impl Into<Option<IssueId>>) -> Self {
        Self { issue_id: issue.into(), ..self }
    }

    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        self.details.insert(name.to_owned(), serde_json::json!(value));
        self
    }

    pub fn for_admins(self) -> Self {
        Self { audience: Role::Admin, ..self }
    }

    /// No one else is sent it: not an admin, nor a run that acts for `person`.
    pub fn only_for(self, person: UserId) -> Self {
        Self { recipient_id: Some(person), ..self }
    }

    /// Returns the event's number.
    pub fn record(self, tx: &mut Tx, actor: &Actor) -> Result<i64> {
        let row = self.numbered(tx, actor)?;
        diesel::insert_into(events::table).values(&row).execute(tx.db)?;
        Ok(row.seq)
    }

    /// Takes the next number. The command must go on to insert the row.
    pub fn numbered(mut self, tx: &mut Tx, actor: &Actor) -> Result<EventRow> {
        if actor.is_importing() {
            self = self.with(IMPORTED, true);
        }
        let counters = tx.counters(actor.workspace())?;
        counters.last_event += 1;
        let (actor_type, actor_id) = actor.author();
        let row = EventRow {
            workspace_id: actor.workspace(),
            seq: counters.last_event,
            subject_type: self.subject_type,
            subject_id: self.subject_id,
            action: self.action,
            details: Json::new(self.details),
            issue_id: self.issue_id,
            actor_type,
            actor_id,
            run_id: actor.run().map(|run| run.id),
            audience: self.audience,
            recipient_id: self.recipient_id,
            created_at: tx.now,
        };
        tx.signal(Signal::Events(actor.workspace()));
        Ok(row)
    }
}

/// Read this before a list: the list then holds every event up to it.
pub fn latest(db: &mut Db, actor: &Actor) -> Result<i64> {
    Ok(counters::table.find(actor.workspace()).select(counters::last_event).get_result(db)?)
}

/// The events that follow `after`, or with `None` only where to resume from.
pub fn read(db: &mut Db, actor: &Actor, after: Option<i64>) -> Result<EventPage> {
    Stretch::load(db, actor, after)?.page(db, actor)
}

/// A page's worth of a workspace's log, before anyone's rights are applied.
pub(crate) struct Stretch {
    rows: Vec<EventRow>,
    seq: i64,
    has_more: bool,
}

impl Stretch {
    pub fn load(db: &mut Db, actor: &Actor, after: Option<i64>) -> Result<Self> {
        let latest = latest(db, actor)?;
        let after = after.unwrap_or(latest);
        if !(0..=latest).contains(&after) {
            return Err(Error::conflict(
                "reload",
                format_args!("the log has no event {after}; its latest is {latest}"),
            )
            .hint("Load the data again, and resume from the number that comes with it."));
        }
        let until = latest.min(after + PAGE);
        let rows = events::table
            .filter(
                events::workspace_id
                    .eq(actor.workspace())
                    .and(events::seq.gt(after))
                    .and(events::seq.le(until)),
            )
            .order(events::seq)
            .load(db)?;
        Ok(Self { rows, seq: until, has_more: until < latest })
    }

    /// False if it looks to `actor` as it does to anyone of that role. An agent's view says who may run it.
    pub fn is_personal_to(&self, actor: &Actor) -> bool {
        let is_personal =
            |row: &&EventRow| row.recipient_id.is_some() || row.subject_type == SubjectType::Agent;
        self.rows.iter().filter(is_personal).any(|row| row.is_shown_to(actor))
    }

    /// Unless it is personal, it is read with nobody's own rights, so that it is safe to share.
    pub fn page(&self, db: &mut Db, actor: &Actor) -> Result<EventPage> {
        let rows = self.rows.iter().filter(|row| row.is_shown_to(actor)).cloned().collect();
        let reader = if self.is_personal_to(actor) { actor.clone() } else { actor.as_anyone() };
        Ok(EventPage { events: with_subjects(db, &reader, rows)?, seq: self.seq, has_more: self.has_more })
    }
}

pub(crate) fn with_subjects(db: &mut Db, actor: &Actor, rows: Vec<EventRow>) -> Result<Vec<Event>> {
    let issues =
        Subjects::load(&rows, SubjectType::Issue, |ids| issues::many(db, actor, ids), |it| it.id.into())?;
    let comments =
        Subjects::load(&rows, SubjectType::Comment, |ids| comments::many(db, actor, ids), |it| it.id.into())?;
    let runs = Subjects::load(&rows, SubjectType::Task, |ids| runs::many(db, actor, ids), |it| it.id.into())?;
    let agents =
        Subjects::load(&rows, SubjectType::Agent, |ids| agents::many(db, actor, ids), |it| it.id.into())?;
    let projects =
        Subjects::load(&rows, SubjectType::Project, |ids| projects::many(db, actor, ids), |it| it.id.into())?;
    let inbox =
        Subjects::load(&rows, SubjectType::Inbox, |ids| inbox::many(db, actor, ids), |it| it.id.into())?;
    let event = |row: EventRow| Event {
        issue: issues.of(&row),
        comment: comments.of(&row),
        task: runs.of(&row),
        agent: agents.of(&row),
        project: projects.of(&row),
        inbox: inbox.of(&row),
        seq: row.seq,
        subject_type: row.subject_type,
        subject_id: row.subject_id,
        action: row.action,
        details: row.details.into_inner(),
        issue_id: row.issue_id,
        actor_type: row.actor_type,
        actor_id: row.actor_id,
        created_at: row.created_at,
    };
    Ok(rows.into_iter().map(event).collect())
}

/// A page's subjects of one type, loaded together.
struct Subjects<T>(HashMap<AnyId, T>);

impl<T: Clone> Subjects<T> {
    fn load(
        rows: &[EventRow],
        kind: SubjectType,
        load: impl FnOnce(&[AnyId]) -> Result<Vec<T>>,
        id: fn(&T) -> AnyId,
    ) -> Result<Self> {
        let ids: HashSet<_> =
            rows.iter().filter(|row| row.subject_type == kind).map(|row| row.subject_id).collect();
        let subjects = if ids.is_empty() { Vec::new() } else { load(&Vec::from_iter(ids))? };
        Ok(Self(subjects.into_iter().map(|subject| (id(&subject), subject)).collect()))
    }

    fn of(&self, row: &EventRow) -> Option<T> {
        self.0.get(&row.subject_id).cloned()
    }
}
