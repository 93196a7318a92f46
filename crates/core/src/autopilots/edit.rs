//! Making and changing an autopilot. Whoever changes what it does lends it their rights from then on.

use diesel::prelude::*;
use muster_api::{
    Action, ActorType, AgentId, Autopilot, AutopilotId, AutopilotStatus, AutopilotSubscriber,
    CreateAutopilot, ExecutionMode, Priority, SquadId, SubjectType, UpdateAutopilot, UserId,
};

use super::{AutopilotRow, load, outcome, triggers, wording};
use crate::events::Change;
use crate::input::{self, set};
use crate::store::Json;
use crate::store::schema::autopilots;
use crate::{Actor, Db, Error, Result, Tx, attachments, projects, squads, workspaces};

const PER_WORKSPACE: usize = 500;
const TITLE_CHARS: usize = 200;
/// Leaves room in an issue's description for a webhook's payload.
const RUNBOOK_CHARS: usize = 100_000;
const SUBSCRIBERS: usize = 100;

pub fn create(tx: &mut Tx, actor: &Actor, new: CreateAutopilot) -> Result<Autopilot> {
    let person = actor.require_person()?;
    require_room(tx.db, actor)?;
    let mut row = AutopilotRow {
        id: AutopilotId::random(),
        workspace_id: actor.workspace(),
        title: String::new(),
        project_id: None,
        assignee_type: ActorType::Agent,
        assignee_id: new.assignee_id,
        priority: Priority::None,
        status: AutopilotStatus::Active,
        pause_reason: None,
        mode: ExecutionMode::CreateIssue,
        issue_title_template: None,
        created_by: person,
        acts_as: person,
        subscribers: Json::new(Vec::new()),
        failures: 0,
        created_at: tx.now,
        updated_at: tx.now,
        runbook: None,
    };
    let fields = UpdateAutopilot {
        title: Some(new.title),
        description: Some(new.description),
        assignee_type: new.assignee_type,
        assignee_id: Some(new.assignee_id),
        execution_mode: new.execution_mode,
        priority: new.priority,
        project_id: Some(new.project_id),
        issue_title_template: Some(new.issue_title_template),
        subscribers: new.subscribers,
        status: None,
    };
    apply(tx, actor, &mut row, fields)?;
    row.require_pilot(tx.db, actor)?;
    diesel::insert_into(autopilots::table).values(&row).execute(tx.db)?;
    Change::new(SubjectType::Autopilot, row.id, Action::Created).record(tx, actor)?;
    for trigger in new.triggers.unwrap_or_default() {
        triggers::insert(tx, actor, &row, trigger)?;
    }
    row.view(tx.db, actor)
}

pub fn update(tx: &mut Tx, actor: &Actor, id: AutopilotId, changes: UpdateAutopilot) -> Result<Autopilot> {
    let before = load(tx.db, actor, id)?;
    before.require_editor(actor)?;
    let mut row = before.clone();
    apply(tx, actor, &mut row, changes)?;
    // An admin can stop an autopilot whose agent they may not run.
    if does_otherwise(&before, &row) || (row.is_active() && !before.is_active()) {
        row.acts_as = row.require_pilot(tx.db, actor)?;
    }
    if row.status != before.status {
        if before.status == AutopilotStatus::Archived {
            require_room(tx.db, actor)?;
        }
        (row.pause_reason, row.failures) = (None, 0);
        outcome::attended(tx, actor, &row)?;
    }
    row.updated_at = tx.now;
    row.save(tx, actor)?;
    triggers::follow(tx, &row)?;
    row.view(tx.db, actor)
}

/// Its history stays, and runs that it has started go on.
pub fn archive(tx: &mut Tx, actor: &Actor, id: AutopilotId) -> Result<()> {
    let archived = UpdateAutopilot { status: Some(AutopilotStatus::Archived), ..UpdateAutopilot::default() };
    update(tx, actor, id, archived).map(drop)
}

/// An archived squad's autopilots go to its leader, as its issues do.
pub(crate) fn hand_over(tx: &mut Tx, actor: &Actor, squad: SquadId, leader: AgentId) -> Result<()> {
    let theirs = autopilots::workspace_id.eq(actor.workspace()).and(autopilots::assignee_id.eq(squad));
    for row in autopilots::table.filter(theirs).load(tx.db)? {
        AutopilotRow { assignee_type: ActorType::Agent, assignee_id: leader.into(), ..row }
            .save(tx, actor)?;
    }
    Ok(())
}

fn does_otherwise(a: &AutopilotRow, b: &AutopilotRow) -> bool {
    (&a.title, &a.runbook, &a.issue_title_template) != (&b.title, &b.runbook, &b.issue_title_template)
        || (a.assignee_id, a.mode, a.priority, a.project_id)
            != (b.assignee_id, b.mode, b.priority, b.project_id)
}

fn apply(tx: &mut Tx, actor: &Actor, row: &mut AutopilotRow, changes: UpdateAutopilot) -> Result<()> {
    set(&mut row.title, changes.title, |title| input::line("title", &title, TITLE_CHARS))?;
    set(&mut row.runbook, changes.description, |text| {
        input::optional_text("description", text, RUNBOOK_CHARS)
    })?;
    set(&mut row.issue_title_template, changes.issue_title_template, |template| {
        let template = input::optional_line("issue_title_template", template, TITLE_CHARS)?;
        template.map(wording::title_template).transpose()
    })?;
    set(&mut row.mode, changes.execution_mode, Ok)?;
    set(&mut row.priority, changes.priority, Ok)?;
    set(&mut row.status, changes.status, Ok)?;
    set(&mut row.project_id, changes.project_id, |project| {
        let project = project.map(|id| projects::require(tx.db, actor, id)).transpose();
        project.map_err(|error| error.in_field("project_id"))
    })?;
    set(&mut row.subscribers, changes.subscribers, |wanted| {
        subscribers(tx.db, actor, &wanted).map(Json::new)
    })?;
    match (changes.assignee_type, changes.assignee_id) {
        (None, None) => {}
        (Some(_), None) => return Err(Error::invalid("assignee_type needs assignee_id")),
        (kind @ (None | Some(ActorType::Agent | ActorType::Squad)), Some(id)) => {
            (row.assignee_type, row.assignee_id) = (kind.unwrap_or(ActorType::Agent), id);
            workspaces::require_teammate(tx.db, actor, "assignee", (row.assignee_type, id))?;
            if let Some(squad) = row.squad() {
                squads::load(tx.db, actor, squad)?.require_runnable_by(tx.db, actor)?;
            }
        }
        (Some(_), Some(_)) => return Err(Error::invalid("assignee_type must be agent or squad")),
    }
    if row.mode == ExecutionMode::RunOnly && row.squad().is_some() {
        return Err(Error::invalid(
            "a squad needs an issue to work on, so execution_mode cannot be run_only",
        ));
    }
    attachments::adopt(tx, actor, row.runbook.as_deref().unwrap_or_default(), None, None)
}

fn subscribers(db: &mut Db, actor: &Actor, wanted: &[AutopilotSubscriber]) -> Result<Vec<UserId>> {
    input::at_most("subscribers", wanted.len(), SUBSCRIBERS)?;
    let mut people = Vec::new();
    for &AutopilotSubscriber { user_type, user_id } in wanted {
        if user_type != ActorType::Member || !workspaces::is_member(db, actor, user_id)? {
            return Err(Error::invalid(format_args!("subscribers: {user_id} is not a member")));
        }
        if !people.contains(&user_id) {
            people.push(user_id);
        }
    }
    Ok(people)
}

fn require_room(db: &mut Db, actor: &Actor) -> Result<()> {
    let in_use =
        autopilots::workspace_id.eq(actor.workspace()).and(autopilots::status.ne(AutopilotStatus::Archived));
    let count: i64 = autopilots::table.filter(in_use).count().get_result(db)?;
    input::at_most("autopilots", count as usize + 1, PER_WORKSPACE)
}
