//! A saved configuration with an owner.

mod edit;
pub mod env;
mod options;
mod placement;
mod templates;

use std::collections::{HashMap, HashSet};

use diesel::prelude::*;
use muster_api::{
    Action, ActorType, Agent, AgentId, AgentQuery, AgentStatus, AgentVisibility, AnyId, InvocationTarget,
    JsonObject, PermissionMode, RuntimeId, RuntimeMode, SubjectType, TargetType, Timestamp, UserId,
    WorkspaceId,
};

pub(crate) use self::edit::{DEFAULT_CONCURRENCY, avatar, create_as, forget_member, managed};
pub use self::edit::{archive, create, restore, update};
pub(crate) use self::options::{arguments, cli_option};
pub(crate) use self::placement::{Placement, forget_runtimes};
pub use self::templates::templates;
use crate::error::Found;
use crate::events::Change;
use crate::mentions::Name;
use crate::store::Json;
use crate::store::schema::agents;
use crate::{Actor, Db, Error, Result, Tx, mcp, runs, runtimes, skills, workspaces};

#[derive(Debug, Clone, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = agents, treat_none_as_default_value = false, treat_none_as_null = true)]
pub(crate) struct AgentRow {
    pub id: AgentId,
    workspace_id: WorkspaceId,
    pub owner_id: UserId,
    pub runtime_id: RuntimeId,
    pub placement: Json<Placement>,
    /// Tells apart the agents that bring their own model keys. Empty for one that uses its runtime's login.
    pub account: String,
    pub name: String,
    name_key: String,
    pub description: String,
    avatar_url: Option<String>,
    pub model: String,
    pub thinking_level: String,
    pub service_tier: String,
    pub custom_args: Json<Vec<String>>,
    runtime_config: Json<JsonObject>,
    pub max_concurrent: i32,
    pub strict_sandbox: bool,
    pub requires_plan_approval: bool,
    pub read_only: bool,
    pub allowed_paths: Json<Vec<String>>,
    invocation_targets: Json<Vec<InvocationTarget>>,
    sealed_env: Option<Vec<u8>>,
    env_key_count: i32,
    pub sealed_mcp: Option<Vec<u8>>,
    pub mcp_count: i32,
    archived_at: Option<Timestamp>,
    archived_by: Option<UserId>,
    created_at: Timestamp,
    updated_at: Timestamp,
    pub instructions: String,
}

impl AgentRow {
    pub fn may_be_run_by(&self, person: UserId) -> bool {
        self.archived_at.is_none() && self.admits(person)
    }

    /// No role gives this right: an agent runs with its owner's logins, on its owner's computer.
    pub fn admits(&self, person: UserId) -> bool {
        let admits = |target: &InvocationTarget| match target.target_type {
            TargetType::Workspace => true,
            TargetType::Member => target.target_id == Some(person.into()),
        };
        self.owner_id == person || self.invocation_targets.iter().any(admits)
    }

    pub fn is_archived(&self) -> bool {
        self.archived_at.is_some()
    }

    pub fn is_runnable_by(&self, actor: &Actor) -> bool {
        actor.person().is_some_and(|person| self.may_be_run_by(person))
    }

    /// Names it in a command that a person is to paste.
    pub fn shell_word(&self) -> String {
        let is_plain = self.name.starts_with(char::is_alphanumeric)
            && self.name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        if is_plain { self.name.clone() } else { self.id.to_string() }
    }

    /// For an archived agent: why it is, and the way on.
    pub fn retirement(&self, db: &mut Db, actor: &Actor) -> Result<Option<(String, String)>> {
        if self.archived_at.is_none() {
            return Ok(None);
        }
        let name = &self.name;
        Ok(Some(if workspaces::is_member(db, actor, self.owner_id)? {
            let restore = format!("`muster agent restore {}`", self.shell_word());
            (format!("{name} was archived"), format!("Assign someone else, or retry after {restore}."))
        } else {
            (format!("{name} was archived, and its owner has left the workspace"), self.copying_advice())
        }))
    }

    fn copying_advice(&self) -> String {
        format!(
            "Assign someone else, or your own copy: `muster agent copy {} --runtime RUNTIME`.",
            self.shell_word()
        )
    }

    pub fn require_runnable_by(&self, db: &mut Db, actor: &Actor) -> Result<()> {
        if actor.is_importing() {
            return Ok(());
        }
        if let Some((why, remedy)) = self.retirement(db, actor)? {
            return Err(Error::invalid(why).hint(remedy));
        }
        if !self.is_runnable_by(actor) {
            return Err(Error::forbidden(format_args!("you may not run {}", self.name))
                .hint("Its owner can share it with you."));
        }
        Ok(())
    }

    fn save(&mut self, tx: &mut Tx, actor: &Actor) -> Result<()> {
        self.updated_at = tx.now;
        diesel::update(agents::table.find(self.id)).set(&*self).execute(tx.db)?;
        Change::new(SubjectType::Agent, self.id, Action::Updated).record(tx, actor).map(drop)
    }
}

pub fn list(db: &mut Db, actor: &Actor, query: &AgentQuery) -> Result<Vec<Agent>> {
    let mut rows: Vec<AgentRow> = agents::table
        .filter(agents::workspace_id.eq(actor.workspace()))
        .order((agents::created_at, agents::name_key))
        .load(db)?;
    rows.retain(|row| row.archived_at.is_none() || query.include_archived == Some(true));
    views(db, actor, rows)
}

pub fn get(db: &mut Db, actor: &Actor, id: AgentId) -> Result<Agent> {
    let row = load(db, actor, id)?;
    Ok(views(db, actor, vec![row])?.remove(0))
}

/// With its own MCP servers, for its owner. A command, as only those have the key.
pub fn get_in_full(tx: &mut Tx, actor: &Actor, id: AgentId) -> Result<Agent> {
    let row = load(tx.db, actor, id)?;
    let is_owner = actor.require_person().is_ok_and(|person| person == row.owner_id);
    let mcp_config = is_owner.then(|| mcp::own::masked(tx.key, &row)).flatten();
    Ok(Agent { mcp_config, ..views(tx.db, actor, vec![row])?.remove(0) })
}

pub(crate) fn load(db: &mut Db, actor: &Actor, id: AgentId) -> Result<AgentRow> {
    agents::table
        .find(id)
        .filter(agents::workspace_id.eq(actor.workspace()))
        .get_result(db)
        .or_not_found("agent")
}

pub(crate) fn by_id(db: &mut Db, actor: &Actor, ids: HashSet<AgentId>) -> Result<HashMap<AgentId, AgentRow>> {
    let rows: Vec<AgentRow> = agents::table.filter(agents::id.eq_any(ids)).load(db)?;
    // Filtered here, as the planner would otherwise walk the workspace instead of the ids.
    let own = rows.into_iter().filter(|row| row.workspace_id == actor.workspace());
    Ok(own.map(|row| (row.id, row)).collect())
}

pub(crate) fn many(db: &mut Db, actor: &Actor, ids: &[AnyId]) -> Result<Vec<Agent>> {
    let rows = by_id(db, actor, ids.iter().map(|id| AgentId(id.0)).collect())?;
    views(db, actor, rows.into_values().collect())
}

pub(crate) fn names(db: &mut Db, actor: &Actor) -> Result<HashMap<AgentId, String>> {
    let rows =
        agents::table.filter(agents::workspace_id.eq(actor.workspace())).select((agents::id, agents::name));
    Ok(rows.load(db)?.into_iter().collect())
}

pub(crate) fn mentionable(db: &mut Db, actor: &Actor) -> Result<Vec<Name>> {
    let rows: Vec<(AnyId, String, bool)> = agents::table
        .filter(agents::workspace_id.eq(actor.workspace()))
        .select((agents::id, agents::name, agents::archived_at.is_not_null()))
        .load(db)?;
    Ok(rows
        .into_iter()
        .map(|(id, text, is_retired)| Name { kind: ActorType::Agent, id, text, is_retired })
        .collect())
}

fn views(db: &mut Db, actor: &Actor, rows: Vec<AgentRow>) -> Result<Vec<Agent>> {
    let ids = Vec::from_iter(rows.iter().map(|row| row.id));
    let mut skills = skills::of_agents(db, actor, &ids)?;
    let runtimes = runtimes::all(db, actor)?;
    let occupancy = runs::Occupancy::load(db, ids, &runtimes)?;
    let view = |row: AgentRow| {
        let placed = runtimes.iter().find(|placed| placed.runtime.id == row.runtime_id);
        let (likeliest, wait) =
            runs::outlook(&row, &runtimes, actor.person().unwrap_or(row.owner_id), &occupancy);
        let is_working = occupancy.of_agent(row.id) > 0;
        let status = match likeliest {
            Some(placed) if placed.is_online() && is_working => AgentStatus::Working,
            Some(placed) if placed.is_online() => AgentStatus::Idle,
            _ => AgentStatus::Offline,
        };
        let everyone =
            row.invocation_targets.iter().any(|target| target.target_type == TargetType::Workspace);
        Agent {
            can_run: row.is_runnable_by(actor),
            wait: wait.filter(|_| row.archived_at.is_none()),
            other_runtime_ids: row.placement.others.clone(),
            on_requesters_runtime: row.placement.on_requesters_runtime,
            skills: skills.remove(&row.id).unwrap_or_default(),
            id: row.id,
            workspace_id: row.workspace_id,
            name: row.name,
            description: row.description,
            instructions: row.instructions,
            avatar_url: row.avatar_url,
            owner_id: row.owner_id,
            runtime_id: row.runtime_id,
            runtime_bound: placed.is_some_and(|placed| !placed.is_gone()),
            runtime_mode: RuntimeMode::Local,
            runtime_config: row.runtime_config.into_inner(),
            model: row.model,
            thinking_level: row.thinking_level,
            service_tier: row.service_tier,
            custom_args: row.custom_args.into_inner(),
            mcp_config: None,
            mcp_config_redacted: row.mcp_count > 0,
            mcp_config_count: row.mcp_count,
            has_custom_env: row.env_key_count > 0,
            custom_env_key_count: row.env_key_count,
            max_concurrent_tasks: row.max_concurrent,
            strict_sandbox: row.strict_sandbox,
            requires_plan_approval: row.requires_plan_approval,
            read_only: row.read_only,
            allowed_paths: row.allowed_paths.into_inner(),
            status,
            visibility: if everyone { AgentVisibility::Workspace } else { AgentVisibility::Private },
            permission_mode: if row.invocation_targets.is_empty() {
                PermissionMode::Private
            } else {
                PermissionMode::PublicTo
            },
            invocation_targets: row.invocation_targets.into_inner(),
            archived_at: row.archived_at,
            archived_by: row.archived_by,
            created_at: row.created_at,
            updated_at: row.updated_at,
        }
    };
    Ok(rows.into_iter().map(view).collect())
}
