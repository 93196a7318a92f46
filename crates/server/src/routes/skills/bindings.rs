use axum::extract::State;
use muster_api::{AgentId, AttachedSkill, EnableSkill, SkillId, SkillIds};
use muster_core::Actor;
use muster_core::skills::bindings;

use crate::app::App;
use crate::error::Result;
use crate::extract::{Json, Path};
use crate::routes::{Routes, routes};

/// Each route answers with the skills that the agent has afterwards.
type Attached = Json<Vec<AttachedSkill>>;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_agent_skills, set_agent_skills))
        .routes(routes!(add_agent_skills))
        .routes(routes!(remove_agent_skill))
        .routes(routes!(enable_agent_skill))
}

/// An agent's skills.
#[utoipa::path(
    get,
    path = "/api/agents/{id}/skills",
    params(("id" = AgentId, Path)),
    responses((status = 200, body = Vec<AttachedSkill>))
)]
async fn list_agent_skills(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<AgentId>,
) -> Result<Attached> {
    Ok(Json(app.query(actor, move |db, actor| bindings::list(db, actor, id)).await?))
}

/// Replace an agent's skills.
#[utoipa::path(
    put,
    path = "/api/agents/{id}/skills",
    params(("id" = AgentId, Path)),
    responses((status = 200, body = Vec<AttachedSkill>))
)]
async fn set_agent_skills(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<AgentId>,
    Json(SkillIds { skill_ids }): Json<SkillIds>,
) -> Result<Attached> {
    Ok(Json(app.command(actor, move |tx, actor| bindings::set(tx, actor, id, &skill_ids)).await?))
}

/// Give an agent more skills.
#[utoipa::path(
    post,
    path = "/api/agents/{id}/skills/add",
    params(("id" = AgentId, Path)),
    responses((status = 200, body = Vec<AttachedSkill>))
)]
async fn add_agent_skills(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<AgentId>,
    Json(SkillIds { skill_ids }): Json<SkillIds>,
) -> Result<Attached> {
    Ok(Json(app.command(actor, move |tx, actor| bindings::add(tx, actor, id, &skill_ids)).await?))
}

/// Detach a skill from an agent.
#[utoipa::path(
    delete,
    path = "/api/agents/{id}/skills/{skill_id}",
    params(("id" = AgentId, Path), ("skill_id" = SkillId, Path)),
    responses((status = 200, body = Vec<AttachedSkill>))
)]
async fn remove_agent_skill(
    State(app): State<App>,
    actor: Actor,
    Path((id, skill)): Path<(AgentId, SkillId)>,
) -> Result<Attached> {
    Ok(Json(app.command(actor, move |tx, actor| bindings::remove(tx, actor, id, skill)).await?))
}

/// Leave an attached skill out of an agent's runs, or put it back.
#[utoipa::path(
    put,
    path = "/api/agents/{id}/skills/{skill_id}/enabled",
    params(("id" = AgentId, Path), ("skill_id" = SkillId, Path)),
    responses((status = 200, body = Vec<AttachedSkill>))
)]
async fn enable_agent_skill(
    State(app): State<App>,
    actor: Actor,
    Path((id, skill)): Path<(AgentId, SkillId)>,
    Json(EnableSkill { enabled }): Json<EnableSkill>,
) -> Result<Attached> {
    Ok(Json(app.command(actor, move |tx, actor| bindings::enable(tx, actor, id, skill, enabled)).await?))
}
