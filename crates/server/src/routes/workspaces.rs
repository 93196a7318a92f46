use axum::extract::State;
use muster_api::{CreateWorkspace, UpdateWorkspace, Workspace, WorkspaceId};
use muster_core::access::{Account, Identity};
use muster_core::workspaces;

use super::{Routes, routes};
use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::Result;
use crate::extract::{InPath, Json};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_workspaces, create_workspace))
        .routes(routes!(get_workspace, update_workspace))
}

/// The caller's workspaces. A run sees only its own.
#[utoipa::path(get, path = "/api/workspaces", responses((status = 200, body = Vec<Workspace>)))]
async fn list_workspaces(State(app): State<App>, identity: Identity) -> Result<Json<Vec<Workspace>>> {
    Ok(Json(app.read(move |db| workspaces::list(db, &identity)).await?))
}

/// Make a workspace, owned by the caller.
#[utoipa::path(post, path = "/api/workspaces", request_body = CreateWorkspace, responses((status = 201, body = Workspace)))]
async fn create_workspace(
    State(app): State<App>,
    account: Account,
    request: Creation<CreateWorkspace>,
) -> Result<Created<Workspace>> {
    request.run(&app, account, workspaces::create).await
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
