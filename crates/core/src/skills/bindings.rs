//! Which agents have which skills.

use std::collections::{BTreeSet, HashMap};

use diesel::prelude::*;
use muster_api::{Action, AgentId, AgentSkill, AttachedSkill, SkillId, SkillUser, SubjectType};

use crate::events::Change;
use crate::store::schema::{self, agent_skills, skills};
use crate::{Actor, Db, Error, Result, Tx, agents, input};

const MAX_SKILLS_OF_AGENT: usize = 200;

pub fn list(db: &mut Db, actor: &Actor, agent: AgentId) -> Result<Vec<AttachedSkill>> {
    agents::load(db, actor, agent)?;
    let bound = agent_skills::table.filter(agent_skills::agent_id.eq(agent));
    let bound: HashMap<SkillId, bool> =
        bound.select((agent_skills::skill_id, agent_skills::enabled)).load(db)?.into_iter().collect();
    let skills = super::list(db, actor)?.into_iter();
    Ok(skills.filter_map(|skill| Some(AttachedSkill { enabled: *bound.get(&skill.id)?, skill })).collect())
}

/// A skill that stays keeps its `enabled`.
pub fn set(tx: &mut Tx, actor: &Actor, agent: AgentId, ids: &[SkillId]) -> Result<Vec<AttachedSkill>> {
    change(tx, actor, agent, |tx| {
        input::within("the number of an agent's skills", ids.len(), 0..=MAX_SKILLS_OF_AGENT)?;
        let others = agent_skills::agent_id.eq(agent).and(agent_skills::skill_id.ne_all(ids));
        diesel::delete(agent_skills::table.filter(others)).execute(tx.db)?;
        attach(tx, actor, agent, ids)
    })
}

pub fn add(tx: &mut Tx, actor: &Actor, agent: AgentId, ids: &[SkillId]) -> Result<Vec<AttachedSkill>> {
    change(tx, actor, agent, |tx| attach(tx, actor, agent, ids))
}

pub fn remove(tx: &mut Tx, actor: &Actor, agent: AgentId, skill: SkillId) -> Result<Vec<AttachedSkill>> {
    change(tx, actor, agent, |tx| {
        was_attached(diesel::delete(agent_skills::table.find((agent, skill))).execute(tx.db)?)
    })
}

pub fn enable(
    tx: &mut Tx,
    actor: &Actor,
    agent: AgentId,
    skill: SkillId,
    enabled: bool,
) -> Result<Vec<AttachedSkill>> {
    change(tx, actor, agent, |tx| {
        let binding = diesel::update(agent_skills::table.find((agent, skill)));
        was_attached(binding.set(agent_skills::enabled.eq(enabled)).execute(tx.db)?)
    })
}

fn change(
    tx: &mut Tx,
    actor: &Actor,
    agent: AgentId,
    act: impl FnOnce(&mut Tx) -> Result<()>,
) -> Result<Vec<AttachedSkill>> {
    agents::managed(tx.db, actor, agent)?;
    act(tx)?;
    announce(tx, actor, agent)?;
    list(tx.db, actor, agent)
}

fn was_attached(rows: usize) -> Result<()> {
    if rows == 0 { Err(Error::not_found("attached skill")) } else { Ok(()) }
}

/// An agent shows the names and descriptions of its skills, so it changes when they do.
pub(super) fn announce(tx: &mut Tx, actor: &Actor, agent: AgentId) -> Result<()> {
    Change::new(SubjectType::Agent, agent, Action::Updated).record(tx, actor).map(drop)
}

/// The agents of the skills in `only`, or of every skill if it is empty.
pub(super) fn users(
    db: &mut Db,
    actor: &Actor,
    only: &[SkillId],
) -> Result<HashMap<SkillId, Vec<SkillUser>>> {
    let query = agent_skills::table
        .inner_join(schema::agents::table.on(schema::agents::id.eq(agent_skills::agent_id)))
        .filter(schema::agents::workspace_id.eq(actor.workspace()))
        .select((agent_skills::skill_id, schema::agents::id, schema::agents::name))
        .order(schema::agents::name_key)
        .into_boxed();
    let rows: Vec<(SkillId, AgentId, String)> = any_of!(query, agent_skills::skill_id, only).load(db)?;
    let mut found = HashMap::<_, Vec<_>>::new();
    for (skill, id, name) in rows {
        found.entry(skill).or_default().push(SkillUser { id, name });
    }
    Ok(found)
}

/// The skills of those of `agents` that have any, by name.
pub(crate) fn of_agents(
    db: &mut Db,
    actor: &Actor,
    agents: &[AgentId],
) -> Result<HashMap<AgentId, Vec<AgentSkill>>> {
    let query = agent_skills::table
        .inner_join(skills::table.on(skills::id.eq(agent_skills::skill_id)))
        .filter(skills::workspace_id.eq(actor.workspace()))
        .select((
            agent_skills::agent_id,
            skills::id,
            skills::name,
            skills::description,
            agent_skills::enabled,
        ))
        .order(skills::name_key)
        .into_boxed();
    let rows: Vec<(AgentId, SkillId, String, String, bool)> =
        any_of!(query, agent_skills::agent_id, agents).load(db)?;
    let mut found = HashMap::<_, Vec<_>>::new();
    for (agent, id, name, description, enabled) in rows {
        found.entry(agent).or_default().push(AgentSkill { id, name, description, enabled });
    }
    Ok(found)
}

/// Adds those that the agent lacks. The caller has checked that the actor manages it.
pub(crate) fn attach(tx: &mut Tx, actor: &Actor, agent: AgentId, ids: &[SkillId]) -> Result<()> {
    let had: Vec<SkillId> = agent_skills::table
        .filter(agent_skills::agent_id.eq(agent))
        .select(agent_skills::skill_id)
        .load(tx.db)?;
    let new: BTreeSet<SkillId> = ids.iter().copied().filter(|id| !had.contains(id)).collect();
    input::within("the number of an agent's skills", had.len() + new.len(), 0..=MAX_SKILLS_OF_AGENT)?;
    for id in new {
        let skill = skills::table.find(id).filter(skills::workspace_id.eq(actor.workspace()));
        if skill.count().get_result::<i64>(tx.db)? == 0 {
            return Err(Error::invalid(format_args!("skill_ids: skill {id} not found")));
        }
        let binding =
            (agent_skills::agent_id.eq(agent), agent_skills::skill_id.eq(id), agent_skills::enabled.eq(true));
        diesel::insert_into(agent_skills::table).values(binding).execute(tx.db)?;
    }
    Ok(())
}
