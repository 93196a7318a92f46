//! Agents, and what goes with them: skills, secrets, squads and saved actions.

use diesel::prelude::*;
use muster_api::{
    ActorType, AgentId, AgentSettings, AnyId, CreateSavedAction, ImportKind, ImportedAction, ImportedActor,
    ImportedAgent, ImportedSecrets, ImportedSquad, InvocationTarget, MachineId, RuntimeId, SetAgentEnv,
    SkillId, SkillSettings, SquadId, SquadMembership, SquadSettings, TargetType, Timestamp,
};

use super::Replay;
use super::repeat::Brought;
use crate::machines::MachineRow;
use crate::store::Json;
use crate::store::schema::{self, machines, runtimes};
use crate::{Error, Result, Tx, agents, input, saved_actions, skills, squads};

pub(super) fn skill(tx: &mut Tx, replay: &mut Replay, mut skill: SkillSettings) -> Result<Option<Brought>> {
    let owner = &replay.owner();
    let (name, files) = (skill.name.take().unwrap_or_default(), skill.files.take().unwrap_or_default());
    let config = SkillSettings { config: skill.config.take(), ..SkillSettings::default() };
    skill.description = skill.description.map(|text| replay.text("description", &text, 4_000));
    let create = |tx: &mut Tx, name, files| {
        skills::create(tx, owner, SkillSettings { name: Some(name), files, ..skill.clone() })
            .map(|it| it.summary.id)
    };
    let id = match replay.named(tx, &name, |tx, name| create(tx, name, Some(files.clone()))) {
        Err(error) if error.kind == crate::ErrorKind::Invalid => {
            // One by one, to find out which.
            let id = replay.named(tx, &name, |tx, name| create(tx, name, None))?;
            for file in files {
                replay.attempt(tx, "a file", |tx| skills::put_file(tx, owner, id, file))?;
            }
            id
        }
        made => made?,
    };
    replay.attempt(tx, "its config", |tx| skills::update(tx, owner, id, config))?;
    Ok(Some(Brought::new(id)))
}

pub(super) fn agent(tx: &mut Tx, replay: &mut Replay, agent: ImportedAgent) -> Result<Option<Brought>> {
    let (owner, id, blank) =
        (&replay.owner(), AgentId(replay.own_id(ImportKind::Agent)), AgentSettings::default);
    let given = agent.settings;
    let instructions = given.instructions.unwrap_or_default();
    let essentials = AgentSettings {
        runtime_id: Some(absent_runtime(tx, replay)?),
        description: given.description.map(|text| replay.text("description", &text, 255)),
        instructions: Some(replay.markdown(tx.db, "instructions", &instructions, input::BODY_CHARS)?),
        ..blank()
    };
    replay.named(tx, &given.name.unwrap_or_default(), |tx, name| {
        agents::create_as(tx, owner, id, AgentSettings { name: Some(name), ..essentials.clone() })
    })?;

    let mut targets = Vec::new();
    for InvocationTarget { target_type, target_id } in
        given.invocation_targets.into_iter().flatten().take(1_000)
    {
        let person = target_id.filter(|_| target_type == TargetType::Member);
        let target_id = person.map(|id| replay.person(tx, id)).transpose()?.map(AnyId::from);
        if target_id.is_some() || target_type == TargetType::Workspace {
            targets.push(InvocationTarget { target_type, target_id });
        }
    }
    let avatar_url = avatar(tx, replay, given.avatar_url)?;
    for (what, settings) in [
        ("its avatar", AgentSettings { avatar_url, ..blank() }),
        ("its model", AgentSettings { model: given.model, ..blank() }),
        ("its thinking level", AgentSettings { thinking_level: given.thinking_level, ..blank() }),
        ("its service tier", AgentSettings { service_tier: given.service_tier, ..blank() }),
        ("its list of arguments", AgentSettings { custom_args: given.custom_args, ..blank() }),
        ("its runtime config", AgentSettings { runtime_config: given.runtime_config, ..blank() }),
        ("its limit of runs", AgentSettings { max_concurrent_tasks: given.max_concurrent_tasks, ..blank() }),
    ] {
        replay.attempt(tx, what, |tx| agents::update(tx, owner, id, settings))?;
    }
    for source in agent.skill_ids {
        let (skill, is_on) =
            (replay.required(tx.db, ImportKind::Skill, source), !agent.disabled_skill_ids.contains(&source));
        replay.attempt(tx, "a skill", |tx| {
            let skill = SkillId(skill?);
            skills::attach(tx, owner, id, &[skill])?;
            skills::bindings::enable(tx, owner, id, skill, is_on)
        })?;
    }
    // Not by the command that shares an agent, which would write to the audit log in its owner's name.
    diesel::update(schema::agents::table.find(id))
        .set((
            schema::agents::invocation_targets.eq(Json::new(targets)),
            schema::agents::archived_at.eq(agent.archived_at),
        ))
        .execute(tx.db)?;
    Ok(Some(Brought::new(id)))
}

/// They are set as the importer and now, as that is what the audit log should say.
pub(super) fn secrets(tx: &mut Tx, replay: &mut Replay, secrets: ImportedSecrets) -> Result<Option<Brought>> {
    let (importer, id) = (&replay.importer.clone(), replay.agent(tx.db, replay.source_id)?);
    tx.now = Timestamp::now();
    let ImportedSecrets { custom_env: given, mcp_config } = secrets;
    let agent = agents::load(tx.db, importer, id)?;
    if agent.mcp_count > 0 || !agents::env::open(tx.key, &agent)?.is_empty() {
        return Err(Error::invalid("the agent has been given secrets in Muster, and keeps those"));
    }
    let mut custom_env = agents::env::Env::new();
    for (name, value) in given {
        if replay.tolerate("a variable", agents::env::check_settable(&name))?.is_some() {
            custom_env.insert(name, value);
        }
    }
    if !custom_env.is_empty() {
        replay.attempt(tx, "its environment", |tx| {
            agents::env::set(tx, importer, id, SetAgentEnv { custom_env })
        })?;
    }
    if !mcp_config.servers.is_empty() {
        let settings = AgentSettings { mcp_config: Some(Some(mcp_config)), ..AgentSettings::default() };
        replay.attempt(tx, "its MCP config", |tx| agents::update(tx, importer, id, settings))?;
    }
    Ok(Some(Brought::new(id)))
}

pub(super) fn squad(tx: &mut Tx, replay: &mut Replay, squad: ImportedSquad) -> Result<Option<Brought>> {
    let (owner, id) = (&replay.owner(), SquadId(replay.own_id(ImportKind::Squad)));
    let settings = SquadSettings {
        name: None,
        leader_id: Some(replay.agent(tx.db, squad.leader_id)?),
        description: Some(replay.text("description", &squad.description, 1_000)),
        instructions: Some(replay.markdown(tx.db, "instructions", &squad.instructions, input::BODY_CHARS)?),
        avatar_url: None,
    };
    replay.named(tx, &squad.name, |tx, name| {
        squads::create_as(tx, owner, id, SquadSettings { name: Some(name), ..settings.clone() })
    })?;
    let picture =
        SquadSettings { avatar_url: avatar(tx, replay, squad.avatar_url)?, ..SquadSettings::default() };
    replay.attempt(tx, "its avatar", |tx| squads::update(tx, owner, id, picture))?;
    for SquadMembership { member_type, member_id, role } in squad.members {
        let holder = replay.required_actor(tx, ImportedActor { kind: member_type, id: member_id });
        replay.attempt(tx, if member_type == ActorType::Agent { "an agent" } else { "a member" }, |tx| {
            squads::members::add(tx, owner, id, SquadMembership { member_type, member_id: holder?.1, role })
        })?;
    }
    Ok(Some(Brought::new(id)))
}

pub(super) fn saved_action(
    tx: &mut Tx,
    replay: &mut Replay,
    action: ImportedAction,
) -> Result<Option<Brought>> {
    let (owner, agent_id) = (&replay.owner(), replay.agent(tx.db, action.agent_id)?);
    let prompt = replay.markdown(tx.db, "prompt", &action.prompt, 20_000)?;
    let made = replay.named(tx, &action.name, |tx, name| {
        saved_actions::create(tx, owner, CreateSavedAction { name, agent_id, prompt: prompt.clone() })
    })?;
    Ok(Some(Brought::new(made.id)))
}

fn avatar(tx: &mut Tx, replay: &mut Replay, url: Option<String>) -> Result<Option<String>> {
    url.map(|url| replay.markdown(tx.db, "avatar's address", &url, input::URL_CHARS)).transpose()
}

/// Stands for the source's runtimes. Its machine counts as removed, so it is in no list, nothing runs on
/// it, and whatever needs one of its agents says how to give that a real one.
/// Its machine has the same id.
pub(crate) fn absent_runtime(tx: &mut Tx, replay: &Replay) -> Result<RuntimeId> {
    let workspace_id = replay.importer.workspace();
    let id = replay.foreseen(ImportKind::Workspace, workspace_id.into());
    if runtimes::table.find(RuntimeId(id)).count().get_result::<i64>(tx.db)? > 0 {
        return Ok(RuntimeId(id));
    }
    let machine =
        MachineRow::new(workspace_id, replay.importer.require_person()?, "Multica".to_owned(), tx.now);
    let machine = MachineRow { id: MachineId(id), removed: true, ..machine };
    diesel::insert_into(machines::table).values(&machine).execute(tx.db)?;
    crate::runtimes::insert_deleted(tx, &machine, RuntimeId(id))?;
    Ok(RuntimeId(id))
}
