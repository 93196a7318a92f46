use axum::extract::State;
use axum::http::StatusCode;
use muster_api::{
    AgentId, AttachServer, AttachedServer, EnableServer, LibraryServer, LibraryServerSettings, McpConfig,
    McpServerId, WorkspaceId,
};
use muster_core::Actor;
use muster_core::mcp::{self, attached};

use super::{Routes, routes};
use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::Result;
use crate::extract::{InPath, Json, Path};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_mcp_servers, create_mcp_server))
        .routes(routes!(update_mcp_server, delete_mcp_server))
        .routes(routes!(get_mcp_config))
        .routes(routes!(list_agent_mcp_servers, attach_mcp_server))
        .routes(routes!(detach_mcp_server))
        .routes(routes!(enable_mcp_server))
}

/// The library's MCP servers, without their settings.
#[utoipa::path(
    get,
    path = "/api/workspaces/{id}/mcp-servers",
    params(("id" = WorkspaceId, Path)),
    responses((status = 200, body = Vec<LibraryServer>))
)]
async fn list_mcp_servers(State(app): State<App>, InPath(actor): InPath) -> Result<Json<Vec<LibraryServer>>> {
    Ok(Json(app.query(actor, mcp::list).await?))
}

/// Add an MCP server to the library.
#[utoipa::path(
    post,
    path = "/api/workspaces/{id}/mcp-servers",
    params(("id" = WorkspaceId, Path)),
    request_body = LibraryServerSettings,
    responses((status = 201, body = LibraryServer))
)]
async fn create_mcp_server(
    State(app): State<App>,
    InPath(actor): InPath,
    request: Creation<LibraryServerSettings>,
) -> Result<Created<LibraryServer>> {
    request.run(&app, actor, mcp::create).await
}

/// Change an MCP server, for the runs that start from now on.
#[utoipa::path(
    put,
    path = "/api/workspaces/{id}/mcp-servers/{server_id}",
    params(("id" = WorkspaceId, Path), ("server_id" = McpServerId, Path)),
    responses((status = 200, body = LibraryServer))
)]
async fn update_mcp_server(
    State(app): State<App>,
    InPath(actor): InPath,
    Path((_workspace, id)): Path<(WorkspaceId, McpServerId)>,
    Json(settings): Json<LibraryServerSettings>,
) -> Result<Json<LibraryServer>> {
    Ok(Json(app.command(actor, move |tx, actor| mcp::update(tx, actor, id, settings)).await?))
}

/// Take an MCP server out of the library and off every agent.
#[utoipa::path(
    delete,
    path = "/api/workspaces/{id}/mcp-servers/{server_id}",
    params(("id" = WorkspaceId, Path), ("server_id" = McpServerId, Path)),
    responses((status = 204))
)]
async fn delete_mcp_server(
    State(app): State<App>,
    InPath(actor): InPath,
    Path((_workspace, id)): Path<(WorkspaceId, McpServerId)>,
) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| mcp::delete(tx, actor, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// An MCP server's settings with `****` for each secret, for admins. The read is put on record.
#[utoipa::path(
    get,
    path = "/api/workspaces/{id}/mcp-servers/{server_id}/config",
    params(("id" = WorkspaceId, Path), ("server_id" = McpServerId, Path)),
    responses((status = 200, body = McpConfig))
)]
async fn get_mcp_config(
    State(app): State<App>,
    InPath(actor): InPath,
    Path((_workspace, id)): Path<(WorkspaceId, McpServerId)>,
) -> Result<Json<McpConfig>> {
    Ok(Json(app.command(actor, move |tx, actor| mcp::config(tx, actor, id)).await?))
}

/// The library's servers that an agent has.
#[utoipa::path(
    get,
    path = "/api/agents/{id}/mcp-servers",
    params(("id" = AgentId, Path)),
    responses((status = 200, body = Vec<AttachedServer>))
)]
async fn list_agent_mcp_servers(
    State(app): State<App>,
    actor: Actor,
    Path(agent): Path<AgentId>,
) -> Result<Json<Vec<AttachedServer>>> {
    Ok(Json(app.query(actor, move |db, actor| attached::list(db, actor, agent)).await?))
}

/// Give an agent one of the library's servers.
#[utoipa::path(
    post,
    path = "/api/agents/{id}/mcp-servers",
    params(("id" = AgentId, Path)),
    responses((status = 200, body = Vec<AttachedServer>))
)]
async fn attach_mcp_server(
    State(app): State<App>,
    actor: Actor,
    Path(agent): Path<AgentId>,
    Json(AttachServer { server_id }): Json<AttachServer>,
) -> Result<Json<Vec<AttachedServer>>> {
    Ok(Json(app.command(actor, move |tx, actor| attached::add(tx, actor, agent, server_id)).await?))
}

/// Take a server off an agent.
#[utoipa::path(
    delete,
    path = "/api/agents/{id}/mcp-servers/{server_id}",
    params(("id" = AgentId, Path), ("server_id" = McpServerId, Path)),
    responses((status = 200, body = Vec<AttachedServer>))
)]
async fn detach_mcp_server(
    State(app): State<App>,
    actor: Actor,
    Path((agent, id)): Path<(AgentId, McpServerId)>,
) -> Result<Json<Vec<AttachedServer>>> {
    Ok(Json(app.command(actor, move |tx, actor| attached::remove(tx, actor, agent, id)).await?))
}

/// Leave a server out of an agent's runs, or put it back.
#[utoipa::path(
    put,
    path = "/api/agents/{id}/mcp-servers/{server_id}/enabled",
    params(("id" = AgentId, Path), ("server_id" = McpServerId, Path)),
    responses((status = 200, body = Vec<AttachedServer>))
)]
async fn enable_mcp_server(
    State(app): State<App>,
    actor: Actor,
    Path((agent, id)): Path<(AgentId, McpServerId)>,
    Json(EnableServer { enabled }): Json<EnableServer>,
) -> Result<Json<Vec<AttachedServer>>> {
    Ok(Json(app.command(actor, move |tx, actor| attached::enable(tx, actor, agent, id, enabled)).await?))
}
