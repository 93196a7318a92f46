//! An agent and a prompt under a name, which any member can run on any issue.

use diesel::prelude::*;
use muster_api::{
    Action, AgentId, CreateSavedAction, Run, RunSavedAction, SavedAction, SavedActionId, SavedActionList,
    SubjectType, Timestamp, UpdateSavedAction, UserId, WorkspaceId,
};

use crate::error::Found;
use crate::events::Change;
use crate::input::{self, set};
use crate::runs::{self, Cause, Origin, Trigger};
use crate::store::schema::saved_actions;
use crate::{Actor, Db, Result, Tx, agents, issues};

const PER_WORKSPACE: usize = 200;
const PROMPT_CHARS: usize = 20_000;

#[derive(Debug, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = saved_actions, treat_none_as_default_value = false)]
struct ActionRow {
    id: SavedActionId,
    workspace_id: WorkspaceId,
    name: String,
    agent_id: AgentId,
    created_by: UserId,
    created_at: Timestamp,
    updated_at: Timestamp,
    prompt: String,
}

impl ActionRow {
    fn view(self, db: &mut Db, actor: &Actor) -> Result<SavedAction> {
        let Self { id, workspace_id, name, agent_id, created_by, created_at, updated_at, prompt } = self;
        let can_run = agents::load(db, actor, agent_id)?.is_runnable_by(actor);
        Ok(SavedAction {
            id,
            workspace_id,
            name,
            agent_id,
            prompt,
            created_by,
            can_run,
            created_at,
            updated_at,
        })
    }
}

pub fn list(db: &mut Db, actor: &Actor) -> Result<SavedActionList> {
    let mut rows = all(db, actor)?;
    rows.sort_by_cached_key(|row| row.name.to_lowercase());
    Ok(SavedActionList { actions: rows.into_iter().map(|row| row.view(db, actor)).collect::<Result<_>>()? })
}

pub fn create(tx: &mut Tx, actor: &Actor, new: CreateSavedAction) -> Result<SavedAction> {
    let mut row = ActionRow {
        id: SavedActionId::random(),
        workspace_id: actor.workspace(),
        name: String::new(),
        agent_id: new.agent_id,
        created_by: actor.require_person()?,
        created_at: tx.now,
        updated_at: tx.now,
        prompt: String::new(),
    };
    input::at_most("saved actions", all(tx.db, actor)?.len() + 1, PER_WORKSPACE)?;
    let fields =
        UpdateSavedAction { name: Some(new.name), agent_id: Some(new.agent_id), prompt: Some(new.prompt) };
    apply(tx.db, actor, &mut row, fields)?;
    diesel::insert_into(saved_actions::table).values(&row).execute(tx.db)?;
    Change::new(SubjectType::SavedAction, row.id, Action::Created).record(tx, actor)?;
    row.view(tx.db, actor)
}

pub fn update(
    tx: &mut Tx,
    actor: &Actor,
    id: SavedActionId,
    changes: UpdateSavedAction,
) -> Result<SavedAction> {
    let mut row = load(tx.db, actor, id)?;
    actor.require_owner_or_admin(row.created_by, "change a saved action")?;
    apply(tx.db, actor, &mut row, changes)?;
    row.updated_at = tx.now;
    diesel::update(saved_actions::table.find(id)).set(&row).execute(tx.db)?;
    Change::new(SubjectType::SavedAction, id, Action::Updated).record(tx, actor)?;
    row.view(tx.db, actor)
}

pub fn delete(tx: &mut Tx, actor: &Actor, id: SavedActionId) -> Result<()> {
    let row = load(tx.db, actor, id)?;
    actor.require_owner_or_admin(row.created_by, "delete a saved action")?;
    diesel::delete(saved_actions::table.find(id)).execute(tx.db)?;
    Change::new(SubjectType::SavedAction, id, Action::Deleted).record(tx, actor).map(drop)
}

/// With the caller's rights, as a mention would be. If the agent is at work there, it follows that run.
pub fn run(tx: &mut Tx, actor: &Actor, issue: &str, wanted: &RunSavedAction) -> Result<Run> {
    let person = actor.require_person()?;
    let issue = issues::resolve(tx.db, actor, issue)?;
    let action = load(tx.db, actor, wanted.action_id).map_err(|error| error.in_field("action_id"))?;
    let agent = agents::load(tx.db, actor, action.agent_id)?;
    agent.require_runnable_by(tx.db, actor)?;
    let cause = Cause::event(&action.name, format!("## Do this now: {}\n{}", action.name, action.prompt));
    let (run, _) = runs::fire(tx, actor, issue, &agent, Trigger::new(cause, Origin::person(person)))?;
    runs::get(tx.db, actor, run)
}

fn apply(db: &mut Db, actor: &Actor, row: &mut ActionRow, changes: UpdateSavedAction) -> Result<()> {
    let others = all(db, actor)?;
    let taken = others.iter().filter(|other| other.id != row.id).map(|other| other.name.as_str());
    set(&mut row.name, changes.name, |name| input::unused_name("saved action", &name, taken))?;
    set(&mut row.prompt, changes.prompt, |prompt| input::filled("prompt", prompt, PROMPT_CHARS))?;
    set(&mut row.agent_id, changes.agent_id, |id| {
        let agent = agents::load(db, actor, id).map_err(|error| error.in_field("agent_id"))?;
        agent.require_runnable_by(db, actor).map(|()| id)
    })
}

fn load(db: &mut Db, actor: &Actor, id: SavedActionId) -> Result<ActionRow> {
    let own = saved_actions::workspace_id.eq(actor.workspace());
    saved_actions::table.find(id).filter(own).first(db).or_not_found("saved action")
}

fn all(db: &mut Db, actor: &Actor) -> Result<Vec<ActionRow>> {
    Ok(saved_actions::table.filter(saved_actions::workspace_id.eq(actor.workspace())).load(db)?)
}
