//! Runbooks that fire by themselves: on a schedule, for a webhook, or when something happens to an issue.
//!
//! ```text
//!  schedule ─┐                 ┌─ a new issue ─────────┐
//!  event ────┼─▶ firing::fire ─┼─ the causing issue ───┼─▶ runs ─▶ outcome: told, or paused
//!  webhook ──┤                 └─ a run with no issue ─┘
//!  by hand ──┘
//! ```
//!
//! Whatever decides that an occurrence is due moves on in the transaction that fires it, under the
//! workspace's lock, so no restart or second replica can fire it again.

mod edit;
mod events;
pub(crate) mod firing;
mod history;
mod outcome;
mod schedule;
mod templates;
mod tending;
pub mod triggers;
pub mod webhooks;
mod wording;

use diesel::prelude::*;
use muster_api::{
    Action, ActorType, AgentId, AnyId, Autopilot, AutopilotDetail, AutopilotId, AutopilotList,
    AutopilotQuery, AutopilotStatus, AutopilotSubscriber, ExecutionMode, Priority, ProjectId, SquadId,
    SubjectType, Timestamp, TriggerKind, UserId, WorkspaceId,
};
use url::Url;

pub(crate) use self::edit::hand_over;
pub use self::edit::{archive, create, update};
pub use self::firing::by_hand;
pub use self::history::{firing, firings};
pub use self::schedule::preview;
pub use self::templates::templates;
pub use self::tending::{tend, workspaces_to_tend};
use crate::agents::AgentRow;
use crate::error::Found;
use crate::events::Change;
use crate::store::Json;
use crate::store::schema::autopilots;
use crate::{Actor, Db, Error, Result, Tx, agents, input, squads};

#[derive(Debug, Clone, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = autopilots, treat_none_as_default_value = false, treat_none_as_null = true)]
struct AutopilotRow {
    id: AutopilotId,
    workspace_id: WorkspaceId,
    title: String,
    project_id: Option<ProjectId>,
    assignee_type: ActorType,
    assignee_id: AnyId,
    priority: Priority,
    status: AutopilotStatus,
    pause_reason: Option<String>,
    mode: ExecutionMode,
    issue_title_template: Option<String>,
    created_by: UserId,
    acts_as: UserId,
    subscribers: Json<Vec<UserId>>,
    failures: i32,
    created_at: Timestamp,
    updated_at: Timestamp,
    runbook: Option<String>,
}

impl AutopilotRow {
    fn is_active(&self) -> bool {
        self.status == AutopilotStatus::Active
    }

    fn squad(&self) -> Option<SquadId> {
        (self.assignee_type == ActorType::Squad).then_some(SquadId(self.assignee_id.0))
    }

    /// Whom a firing wakes: its agent, or its squad's leader.
    fn agent(&self, db: &mut Db, actor: &Actor) -> Result<AgentRow> {
        let id = match self.squad() {
            Some(squad) => squads::load(db, actor, squad)?.leader_id,
            None => AgentId(self.assignee_id.0),
        };
        agents::load(db, actor, id)
    }

    fn require_editor(&self, actor: &Actor) -> Result<UserId> {
        actor.require_owner_or_admin(self.created_by, "change an autopilot")
    }

    /// For whatever lets a person decide what its agent is told. No role gives the right to run an agent.
    fn require_pilot(&self, db: &mut Db, actor: &Actor) -> Result<UserId> {
        let person = self.require_editor(actor)?;
        self.agent(db, actor)?.require_runnable_by(db, actor)?;
        Ok(person)
    }

    fn require_active(&self) -> Result<()> {
        if self.is_active() {
            return Ok(());
        }
        Err(Error::invalid(format_args!("the autopilot is {}", self.status))
            .hint(format_args!("Run `muster autopilot update {} --status active` first.", self.id.short())))
    }

    /// Those who hear how it went, each once.
    fn audience(&self) -> impl Iterator<Item = UserId> {
        let others = self.subscribers.iter().copied().filter(|person| *person != self.created_by);
        std::iter::once(self.created_by).chain(others)
    }

    fn save(&self, tx: &mut Tx, actor: &Actor) -> Result<()> {
        diesel::update(autopilots::table.find(self.id)).set(self).execute(tx.db)?;
        self.announce(tx, actor).map(drop)
    }

    /// Also stands for a change to its triggers, firings or deliveries. Returns the event's number.
    fn announce(&self, tx: &mut Tx, actor: &Actor) -> Result<i64> {
        Change::new(SubjectType::Autopilot, self.id, Action::Updated).record(tx, actor)
    }

    fn view(self, db: &mut Db, actor: &Actor) -> Result<Autopilot> {
        let triggers = triggers::of(db, self.id)?;
        let has = |kind: &TriggerKind| {
            triggers.iter().any(|trigger| trigger.enabled && trigger.rule.kind() == *kind)
        };
        let (last_run_at, last_run_status) = history::latest(db, self.id)?.unzip();
        let subscriber = |&user_id| AutopilotSubscriber { user_type: ActorType::Member, user_id };
        Ok(Autopilot {
            can_edit: self.require_editor(actor).is_ok(),
            id: self.id,
            workspace_id: self.workspace_id,
            title: self.title,
            description: self.runbook,
            project_id: self.project_id,
            assignee_type: self.assignee_type,
            assignee_id: self.assignee_id,
            priority: self.priority,
            status: self.status,
            pause_reason: self.pause_reason,
            execution_mode: self.mode,
            issue_title_template: self.issue_title_template,
            created_by_type: ActorType::Member,
            created_by_id: self.created_by,
            acts_as: self.acts_as,
            subscribers: self.subscribers.iter().map(subscriber).collect(),
            trigger_kinds: TriggerKind::ALL.iter().copied().filter(has).collect(),
            next_run_at: triggers.iter().filter_map(|trigger| trigger.next_run_at).min(),
            last_run_at,
            last_run_status,
            created_at: self.created_at,
            updated_at: self.updated_at,
        })
    }
}

pub fn list(db: &mut Db, actor: &Actor, query: &AutopilotQuery) -> Result<AutopilotList> {
    let mut statuses = input::keywords("status", query.status.as_deref(), AutopilotStatus::NAMES)?;
    if statuses.is_empty() {
        statuses = vec![AutopilotStatus::Active, AutopilotStatus::Paused];
    }
    let rows: Vec<AutopilotRow> = autopilots::table
        .filter(autopilots::workspace_id.eq(actor.workspace()).and(autopilots::status.eq_any(statuses)))
        .order((autopilots::created_at, autopilots::title, autopilots::id))
        .load(db)?;
    let total = rows.len() as i64;
    let page = rows
        .into_iter()
        .skip(query.offset.unwrap_or(0) as usize)
        .take(query.limit.unwrap_or(u32::MAX) as usize);
    Ok(AutopilotList { autopilots: page.map(|row| row.view(db, actor)).collect::<Result<_>>()?, total })
}

/// With its webhooks' addresses below `site`. A command, as only those have the key.
pub fn get(tx: &mut Tx, actor: &Actor, id: AutopilotId, site: &Url) -> Result<AutopilotDetail> {
    let row = load(tx.db, actor, id)?;
    let triggers = triggers::of(tx.db, id)?.into_iter().map(|trigger| trigger.view(tx, actor, &row, site));
    let triggers = triggers.collect::<Result<_>>()?;
    Ok(AutopilotDetail { autopilot: row.view(tx.db, actor)?, triggers, collaborators: Vec::new() })
}

pub(crate) fn without_addresses(db: &mut Db, actor: &Actor, id: AutopilotId) -> Result<AutopilotDetail> {
    let row = load(db, actor, id)?;
    let triggers = triggers::of(db, id)?.into_iter().map(|trigger| trigger.view_without_address(db, actor));
    let triggers = triggers.collect::<Result<_>>()?;
    Ok(AutopilotDetail { autopilot: row.view(db, actor)?, triggers, collaborators: Vec::new() })
}

fn load(db: &mut Db, actor: &Actor, id: AutopilotId) -> Result<AutopilotRow> {
    let own = autopilots::workspace_id.eq(actor.workspace());
    autopilots::table.find(id).filter(own).first(db).or_not_found("autopilot")
}
