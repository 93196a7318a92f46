use axum::extract::State;
use axum::response::Response;
use muster_api::{Agent, AgentEnv, AgentId, AgentQuery, AgentSettings, AgentTemplate, Run, SetAgentEnv};
use muster_core::{Actor, agents, runs};

use super::{Routes, flagged, routes};
use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::Result;
use crate::extract::{Json, Path, Query};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_agents, create_agent))
        .routes(routes!(get_agent, update_agent))
        .routes(routes!(list_agent_templates))
        .routes(routes!(archive_agent))
        .routes(routes!(restore_agent))
        .routes(routes!(list_agent_runs))
        .routes(routes!(get_agent_env, set_agent_env))
}

/// Every agent.
#[utoipa::path(get, path = "/api/agents", params(AgentQuery), responses((status = 200, body = Vec<Agent>)))]
async fn list_agents(
    State(app): State<App>,
    actor: Actor,
    Query(query): Query<AgentQuery>,
) -> Result<Json<Vec<Agent>>> {
    Ok(Json(app.query(actor, move |db, actor| agents::list(db, actor, &query)).await?))
}

/// Make an agent, owned by the caller.
#[utoipa::path(post, path = "/api/agents", request_body = AgentSettings, responses((status = 201, body = Agent)))]
async fn create_agent(
    State(app): State<App>,
    actor: Actor,
    request: Creation<AgentSettings>,
) -> Result<Created<Agent>> {
    request.run(&app, actor, agents::create).await
}

/// Starting points for agents with common roles.
#[utoipa::path(get, path = "/api/agent-templates", responses((status = 200, body = Vec<AgentTemplate>)))]
async fn list_agent_templates(_: Actor) -> Json<Vec<AgentTemplate>> {
    Json(agents::templates())
}

/// One agent.
#[utoipa::path(
    get,
    path = "/api/agents/{id}",
    params(("id" = AgentId, Path)),
    responses((status = 200, body = Agent))
)]
async fn get_agent(State(app): State<App>, actor: Actor, Path(id): Path<AgentId>) -> Result<Json<Agent>> {
    let agent = app.query(actor.clone(), move |db, actor| agents::get(db, actor, id)).await?;
    if !agent.mcp_config_redacted {
        return Ok(Json(agent));
    }
    Ok(Json(app.command(actor, move |tx, actor| agents::get_in_full(tx, actor, id)).await?))
}

/// Change an agent. Runs that have been claimed keep their settings.
#[utoipa::path(
    put,
    path = "/api/agents/{id}",
    params(("id" = AgentId, Path)),
    responses((status = 200, body = Agent))
)]
async fn update_agent(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<AgentId>,
    Json(settings): Json<AgentSettings>,
) -> Result<Json<Agent>> {
    Ok(Json(app.command(actor, move |tx, actor| agents::update(tx, actor, id, settings)).await?))
}

/// Cancel an agent's unfinished runs and stop new ones.
#[utoipa::path(
    post,
    path = "/api/agents/{id}/archive",
    params(("id" = AgentId, Path)),
    responses((status = 200, body = Agent))
)]
async fn archive_agent(State(app): State<App>, actor: Actor, Path(id): Path<AgentId>) -> Result<Json<Agent>> {
    Ok(Json(app.command(actor, move |tx, actor| agents::archive(tx, actor, id)).await?))
}

/// Undo archiving.
#[utoipa::path(
    post,
    path = "/api/agents/{id}/restore",
    params(("id" = AgentId, Path)),
    responses((status = 200, body = Agent))
)]
async fn restore_agent(State(app): State<App>, actor: Actor, Path(id): Path<AgentId>) -> Result<Json<Agent>> {
    Ok(Json(app.command(actor, move |tx, actor| agents::restore(tx, actor, id)).await?))
}

/// An agent's newest 1,000 runs, with `X-Tasks-Truncated` if it has more.
#[utoipa::path(
    get,
    path = "/api/agents/{id}/tasks",
    params(("id" = AgentId, Path)),
    responses((status = 200, body = Vec<Run>))
)]
async fn list_agent_runs(State(app): State<App>, actor: Actor, Path(id): Path<AgentId>) -> Result<Response> {
    Ok(flagged("x-tasks-truncated", app.query(actor, move |db, actor| runs::of_agent(db, actor, id)).await?))
}

/// An agent's secret variables. The read is put on record.
#[utoipa::path(
    get,
    path = "/api/agents/{id}/env",
    params(("id" = AgentId, Path)),
    responses((status = 200, body = AgentEnv))
)]
async fn get_agent_env(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<AgentId>,
) -> Result<Json<AgentEnv>> {
    Ok(Json(app.command(actor, move |tx, actor| agents::env::reveal(tx, actor, id)).await?))
}

/// Replace an agent's secret variables.
#[utoipa::path(
    put,
    path = "/api/agents/{id}/env",
    params(("id" = AgentId, Path)),
    responses((status = 200, body = AgentEnv))
)]
async fn set_agent_env(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<AgentId>,
    Json(env): Json<SetAgentEnv>,
) -> Result<Json<AgentEnv>> {
    Ok(Json(app.command(actor, move |tx, actor| agents::env::set(tx, actor, id, env)).await?))
}
