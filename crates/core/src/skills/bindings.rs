//! Which agents have which skills.

use std::collections::{BTreeSet, HashMap};

use diesel::prelude::*;
use muster_api::{AgentId, AgentSkill, OrderedSkill, SkillId};

use super::slug;
use crate::store::schema::{agent_skills, skills};
use crate::{Actor, Db, Error, Result, Tx, input};

const MAX_SKILLS_OF_AGENT: usize = 200;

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

/// The agent's enabled skills, as they are now.
pub(crate) fn for_order(db: &mut Db, agent: AgentId) -> Result<Vec<OrderedSkill>> {
    let rows: Vec<(SkillId, String, i32, String, String)> = agent_skills::table
        .inner_join(skills::table.on(skills::id.eq(agent_skills::skill_id)))
        .filter(agent_skills::agent_id.eq(agent).and(agent_skills::enabled))
        .select((skills::id, skills::name, skills::version, skills::description, skills::digest))
        .order(skills::name_key)
        .load(db)?;
    let ordered = |(id, name, version, description, digest): (_, String, _, _, _)| OrderedSkill {
        id,
        slug: slug(&name),
        name,
        version,
        description,
        digest,
    };
    Ok(rows.into_iter().map(ordered).collect())
}
