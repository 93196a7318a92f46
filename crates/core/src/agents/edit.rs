use diesel::prelude::*;
use muster_api::{
    Action, ActorType, Agent, AgentId, AgentSettings, AgentVisibility, InvocationTarget, JsonObject,
    PermissionMode, RuntimeId, SubjectType, TargetType, UserId,
};

use super::{AgentRow, arguments, cli_option, env, get, get_in_full, load, options, placement};
use crate::events::Change;
use crate::input::{self, set};
use crate::store::Json;
use crate::store::schema::agents;
use crate::{Actor, Db, Error, Result, Tx, attachments, mcp, proof, runs, runtimes, skills, workspaces};

pub(crate) const DEFAULT_CONCURRENCY: i32 = 6;

pub fn create(tx: &mut Tx, actor: &Actor, settings: AgentSettings) -> Result<Agent> {
    create_as(tx, actor, AgentId::random(), settings)
}

pub(crate) fn create_as(
    tx: &mut Tx,
    actor: &Actor,
    id: AgentId,
    mut settings: AgentSettings,
) -> Result<Agent> {
    let owner_id = actor.require_person()?;
    let required = |field| Error::invalid(format_args!("{field} is required"));
    settings.name.as_ref().ok_or_else(|| required("name"))?;
    let mut row = AgentRow {
        id,
        workspace_id: actor.workspace(),
        owner_id,
        runtime_id: settings.runtime_id.ok_or_else(|| required("runtime_id"))?,
        placement: Json::new(placement::Placement::default()),
        account: String::new(),
        name: String::new(),
        name_key: String::new(),
        description: String::new(),
        avatar_url: None,
        model: String::new(),
        thinking_level: String::new(),
        service_tier: String::new(),
        custom_args: Json::new(Vec::new()),
        runtime_config: Json::new(JsonObject::new()),
        max_concurrent: DEFAULT_CONCURRENCY,
        strict_sandbox: false,
        requires_plan_approval: false,
        read_only: false,
        allowed_paths: Json::new(Vec::new()),
        invocation_targets: Json::new(Vec::new()),
        sealed_env: None,
        env_key_count: 0,
        sealed_mcp: None,
        mcp_count: 0,
        archived_at: None,
        archived_by: None,
        created_at: tx.now,
        updated_at: tx.now,
        instructions: String::new(),
    };
    if !actor.is_importing() {
        require_usable(tx.db, actor, "runtime_id", row.runtime_id)?;
    }
    env::replace(tx.key, &mut row, std::mem::take(&mut settings.custom_env))?;
    let skills = settings.skill_ids.take().unwrap_or_default();
    apply(tx, actor, &mut row, settings)?;
    diesel::insert_into(agents::table).values(&row).execute(tx.db)?;
    skills::attach(tx, actor, row.id, &skills)?;
    Change::new(SubjectType::Agent, row.id, Action::Created).record(tx, actor)?;
    get_in_full(tx, actor, row.id)
}

/// Runs that have been claimed keep the settings that they were given.
pub fn update(tx: &mut Tx, actor: &Actor, id: AgentId, settings: AgentSettings) -> Result<Agent> {
    let mut row = managed(tx.db, actor, id)?;
    if !settings.custom_env.is_empty() {
        return Err(Error::invalid("custom_env is not changed here").hint("Use `muster agent env set`."));
    }
    if settings.skill_ids.is_some() {
        return Err(Error::invalid("skill_ids is not changed here").hint("Use `muster agent skills set`."));
    }
    let limits = (row.allowed_paths.clone(), row.invocation_targets.clone());
    apply(tx, actor, &mut row, settings)?;
    row.save(tx, actor)?;
    if (&limits.0, &limits.1) != (&row.allowed_paths, &row.invocation_targets) {
        proof::follow_agent(tx, actor, id)?;
    }
    runs::follow_agent(tx, actor, &row)?;
    get_in_full(tx, actor, id)
}

pub fn archive(tx: &mut Tx, actor: &Actor, id: AgentId) -> Result<Agent> {
    let row = managed(tx.db, actor, id)?;
    retire(tx, actor, row)?;
    runs::flag_stranded(tx, actor)?;
    get(tx.db, actor, id)
}

pub fn restore(tx: &mut Tx, actor: &Actor, id: AgentId) -> Result<Agent> {
    let mut row = managed(tx.db, actor, id)?;
    if !workspaces::is_member(tx.db, actor, row.owner_id)? {
        return Err(Error::conflict(
            "owner_gone",
            format_args!("{}'s owner has left the workspace", row.name),
        )
        .hint(row.copying_advice()));
    }
    (row.archived_at, row.archived_by) = (None, None);
    row.save(tx, actor)?;
    get(tx.db, actor, id)
}

/// An agent that the actor may change.
pub(crate) fn managed(db: &mut Db, actor: &Actor, id: AgentId) -> Result<AgentRow> {
    actor.require_person()?;
    let row = load(db, actor, id)?;
    actor.require_owner_or_admin(row.owner_id, "manage an agent")?;
    Ok(row)
}

/// A member who leaves loses access to every agent, and their own are archived.
pub(crate) fn forget_member(tx: &mut Tx, actor: &Actor, user: UserId) -> Result<()> {
    let rows: Vec<AgentRow> = agents::table.filter(agents::workspace_id.eq(actor.workspace())).load(tx.db)?;
    for mut row in rows {
        let mut targets = row.invocation_targets.to_vec();
        targets.retain(|target| target.target_id != Some(user.into()));
        if row.owner_id == user {
            retire(tx, actor, row)?;
        } else if targets != *row.invocation_targets {
            row.invocation_targets = Json::new(targets);
            row.save(tx, actor)?;
        }
    }
    Ok(())
}

fn retire(tx: &mut Tx, actor: &Actor, mut row: AgentRow) -> Result<()> {
    if row.archived_at.is_some() {
        return Ok(());
    }
    (row.archived_at, row.archived_by) = (Some(tx.now), actor.person());
    row.save(tx, actor)?;
    runs::cancel_where(tx, actor, |run| run.agent_id == row.id)
}

fn apply(tx: &mut Tx, actor: &Actor, row: &mut AgentRow, settings: AgentSettings) -> Result<()> {
    if settings.status.is_some() {
        return Err(Error::invalid("status cannot be set; it follows from the agent's runs and its machine"));
    }
    let before = row.clone();
    apply_owners_part(tx, actor, row, &settings)?;
    set(&mut row.name, settings.name, |name| unused_name(tx.db, &before, &name))?;
    row.name_key = row.name.to_lowercase();
    set(&mut row.description, settings.description, |text| input::text("description", text, 255))?;
    set(&mut row.instructions, settings.instructions, |text| {
        input::text("instructions", text, input::BODY_CHARS)
    })?;
    set(&mut row.avatar_url, settings.avatar_url, |url| avatar(tx, actor, url))?;
    set(&mut row.model, settings.model, |model| cli_option("model", model))?;
    set(&mut row.thinking_level, settings.thinking_level, |level| cli_option("thinking_level", level))?;
    set(&mut row.service_tier, settings.service_tier, |tier| cli_option("service_tier", tier))?;
    set(&mut row.custom_args, settings.custom_args, |args| arguments("custom_args", args))?;
    set(&mut row.runtime_config, settings.runtime_config, |config| {
        input::shallow("runtime_config", &config)?;
        input::text("runtime_config", serde_json::json!(config).to_string(), 10_000)
            .map(|_| Json::new(config))
    })?;
    set(&mut row.strict_sandbox, settings.strict_sandbox, Ok)?;
    set(&mut row.requires_plan_approval, settings.requires_plan_approval, Ok)?;
    set(&mut row.read_only, settings.read_only, Ok)?;
    set(&mut row.allowed_paths, settings.allowed_paths, |paths| proof::paths::checked(paths).map(Json::new))?;
    set(&mut row.max_concurrent, settings.max_concurrent_tasks, |limit| {
        input::within("max_concurrent_tasks", limit, 1..=50)
    })?;
    if let Some(servers) = settings.mcp_config {
        mcp::own::replace(tx.key, row, servers.unwrap_or_default())?;
        Change::new(SubjectType::Agent, row.id, Action::SecretsChanged).for_admins().record(tx, actor)?;
    }

    // What an upgrade of the CLI has outdated must not stand in the way of other edits.
    let runtime = runtimes::load(tx.db, actor, row.runtime_id)?.runtime;
    let moved = row.runtime_id != before.runtime_id;
    if moved || row.custom_args != before.custom_args {
        options::check_args(row, &runtime)?;
    }
    if moved || (&row.model, &row.thinking_level) != (&before.model, &before.thinking_level) {
        options::check_effort(row, &runtime)?;
    }
    Ok(())
}

/// What not even an admin may change.
fn apply_owners_part(tx: &mut Tx, actor: &Actor, row: &mut AgentRow, settings: &AgentSettings) -> Result<()> {
    let is_owner = actor.person() == Some(row.owner_id);
    if let Some(targets) =
        targets(tx.db, actor, settings)?.filter(|targets| *targets != *row.invocation_targets)
    {
        if !is_owner {
            return Err(Error::forbidden("only an agent's owner decides who may run it"));
        }
        let change = Change::new(SubjectType::Agent, row.id, Action::AccessChanged);
        change.with("invocation_targets", &targets).for_admins().record(tx, actor)?;
        row.invocation_targets = Json::new(targets);
    }
    if let Some(runtime) = settings.runtime_id.filter(|runtime| *runtime != row.runtime_id) {
        // Its secrets would follow it to the other machine.
        if !is_owner {
            return Err(Error::forbidden("only an agent's owner moves it to another runtime"));
        }
        row.runtime_id = require_usable(tx.db, actor, "runtime_id", runtime)?;
    }
    placement::apply(tx.db, actor, row, settings)
}

fn unused_name(db: &mut Db, agent: &AgentRow, name: &str) -> Result<String> {
    let name = input::line("name", name, input::NAME_CHARS)?;
    let namesakes = agents::workspace_id.eq(agent.workspace_id).and(agents::name_key.eq(name.to_lowercase()));
    if agents::table.filter(namesakes.and(agents::id.ne(agent.id))).count().get_result::<i64>(db)? > 0 {
        return Err(Error::conflict("name_in_use", format_args!("an agent named {name} already exists")));
    }
    Ok(name)
}

/// The web app loads nothing from other hosts, so only an upload could be shown.
pub(crate) fn avatar(tx: &mut Tx, actor: &Actor, url: String) -> Result<Option<String>> {
    let Some(url) = input::optional_line("avatar_url", Some(url), input::URL_CHARS)? else { return Ok(None) };
    if !attachments::are_linked_from(&url) {
        return Err(
            Error::invalid("avatar_url must be the url of an upload").hint("Use `muster agent avatar`.")
        );
    }
    attachments::adopt(tx, actor, &url, None, None)?;
    Ok(Some(url))
}

pub(super) fn require_usable(db: &mut Db, actor: &Actor, field: &str, id: RuntimeId) -> Result<RuntimeId> {
    let placed = runtimes::load(db, actor, id).map_err(|error| error.in_field(field))?;
    if placed.is_gone() {
        return Err(Error::invalid(format_args!("{field}: it has been deleted, or its machine removed"))
            .hint("Choose another with --runtime; `muster runtime list` shows them."));
    }
    if !placed.is_open_to(actor.require_person()?) {
        return Err(Error::forbidden("this runtime is private")
            .hint("Its owner can share it with `muster runtime share`."));
    }
    Ok(id)
}

/// Who may run the agent besides its owner, if the settings say.
fn targets(db: &mut Db, actor: &Actor, settings: &AgentSettings) -> Result<Option<Vec<InvocationTarget>>> {
    let everyone = InvocationTarget { target_type: TargetType::Workspace, target_id: None };
    let listed = match (settings.permission_mode, &settings.invocation_targets, settings.visibility) {
        (Some(PermissionMode::Private), ..) | (None, None, Some(AgentVisibility::Private)) => {
            return Ok(Some(Vec::new()));
        }
        (_, Some(listed), _) => listed,
        (_, None, Some(AgentVisibility::Workspace)) => return Ok(Some(vec![everyone])),
        (_, None, _) => return Ok(None),
    };
    input::within("the number of invocation_targets", listed.len(), 0..=1_000)?;
    let mut targets = Vec::new();
    for target in listed {
        let target = match (target.target_type, target.target_id) {
            (TargetType::Workspace, _) => &everyone,
            (TargetType::Member, Some(user)) => {
                workspaces::require_teammate(db, actor, "target", (ActorType::Member, user))?;
                target
            }
            (TargetType::Member, None) => return Err(Error::invalid("a member target needs a target_id")),
        };
        if !targets.contains(target) {
            targets.push(target.clone());
        }
    }
    Ok(Some(targets))
}
