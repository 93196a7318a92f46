//! The record of the skills and instruction files that a run was given.

use diesel::prelude::*;
use muster_api::{AgentId, Briefing, GivenSkill, InstructionFile, OrderedSkill, RunId, SkillId};

use super::slug;
use crate::store::Json;
use crate::store::schema::{agent_skills, run_briefings, skills};
use crate::{Db, Result, Tx, input};

const MAX_INSTRUCTION_FILES: usize = 100;
const PATH_CHARS: usize = 4_096;

/// The agent's enabled skills as they are now, which the run is recorded to use.
pub(crate) fn for_order(tx: &mut Tx, run: RunId, agent: AgentId) -> Result<Vec<OrderedSkill>> {
    let rows: Vec<(SkillId, String, i32, String, String)> = agent_skills::table
        .inner_join(skills::table.on(skills::id.eq(agent_skills::skill_id)))
        .filter(agent_skills::agent_id.eq(agent).and(agent_skills::enabled))
        .select((skills::id, skills::name, skills::version, skills::description, skills::digest))
        .order(skills::name_key)
        .load(tx.db)?;
    let ordered = Vec::from_iter(rows.into_iter().map(|(id, name, version, description, digest)| {
        OrderedSkill { id, slug: slug(&name), name, version, description, digest }
    }));
    let given = |skill: &OrderedSkill| GivenSkill {
        id: skill.id,
        name: skill.name.clone(),
        version: skill.version,
        path: None,
    };
    save(tx, run, Briefing { instruction_files: Vec::new(), skills: ordered.iter().map(given).collect() })?;
    Ok(ordered)
}

/// Adds what only the daemon knows: the instruction files, and where it put each skill.
pub(crate) fn record_briefing(tx: &mut Tx, run: RunId, reported: Briefing) -> Result<()> {
    let mut skills = load(tx.db, run)?.skills;
    for skill in &mut skills {
        let placed = reported.skills.iter().find(|placed| placed.id == skill.id);
        skill.path =
            placed.and_then(|placed| placed.path.as_deref()).map(|path| input::clip(path, PATH_CHARS));
    }
    let fit = |file: &InstructionFile| InstructionFile {
        path: input::clip(&file.path, PATH_CHARS),
        sha256: input::clip(&file.sha256, 64),
    };
    let instruction_files = reported.instruction_files.iter().take(MAX_INSTRUCTION_FILES).map(fit).collect();
    save(tx, run, Briefing { instruction_files, skills })
}

fn load(db: &mut Db, run: RunId) -> Result<Briefing> {
    let stored: Option<Json<Briefing>> =
        run_briefings::table.find(run).select(run_briefings::briefing).get_result(db).optional()?;
    Ok(stored.map(Json::into_inner).unwrap_or_default())
}

fn save(tx: &mut Tx, run: RunId, briefing: Briefing) -> Result<()> {
    diesel::delete(run_briefings::table.find(run)).execute(tx.db)?;
    if briefing != Briefing::default() {
        let row = (run_briefings::run_id.eq(run), run_briefings::briefing.eq(Json::new(briefing)));
        diesel::insert_into(run_briefings::table).values(row).execute(tx.db)?;
    }
    Ok(())
}
