use axum::extract::State;
use axum::http::StatusCode;
use muster_api::{CreateWorkspace, Member, UpdateWorkspace, Workspace, WorkspaceId};
use muster_core::access::{Account, Identity};
use muster_core::{Lock, workspaces};
use utoipa_axum::routes;

use super::{Routes, created};
use crate::app::App;
use crate::error::Result;
use crate::extract::{InPath, Json};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_workspaces, create_workspace))
        .routes(routes!(get_workspace, update_workspace))
        .routes(routes!(list_members))
}

/// The caller's workspaces. A run sees only its own.
#[utoipa::path(get, path = "/api/workspaces", responses((status = 200, body = Vec<Workspace>)))]
async fn list_workspaces(State(app): State<App>, identity: Identity) -> Result<Json<Vec<Workspace>>> {
    Ok(Json(app.read(move |db| workspaces::list(db, &identity)).await?))
}

/// Make a workspace, owned by the caller.
#[utoipa::path(post, path = "/api/workspaces", responses((status = 201, body = Workspace)))]
async fn create_workspace(
    State(app): State<App>,
    account: Account,
    Json(new): Json<CreateWorkspace>,
) -> Result<(StatusCode, Json<Workspace>)> {
    Ok(created(app.write(Lock::Accounts, move |tx| workspaces::create(tx, &account, new)).await?))
}

/// One workspace.
#[utoipa::path(get, path = "/api/workspaces/{id}", params(("id" = WorkspaceId, Path)), responses((status = 200, body = Workspace)))]
async fn get_workspace(State(app): State<App>, InPath(actor): InPath) -> Result<Json<Workspace>> {
    Ok(Json(app.query(actor, workspaces::get).await?))
}

/// Change a workspace. Keys under a former prefix still resolve.
#[utoipa::path(patch, path = "/api/workspaces/{id}", params(("id" = WorkspaceId, Path)), responses((status = 200, body = Workspace)))]
async fn update_workspace(
    State(app): State<App>,
    InPath(actor): InPath,
    Json(changes): Json<UpdateWorkspace>,
) -> Result<Json<Workspace>> {
    Ok(Json(app.command(actor, move |tx, actor| workspaces::update(tx, actor, changes)).await?))
}

/// A workspace's people.
#[utoipa::path(get, path = "/api/workspaces/{id}/members", params(("id" = WorkspaceId, Path)), responses((status = 200, body = Vec<Member>)))]
async fn list_members(State(app): State<App>, InPath(actor): InPath) -> Result<Json<Vec<Member>>> {
    Ok(Json(app.query(actor, workspaces::members).await?))
}
