use axum::extract::State;
use axum::http::StatusCode;
use muster_api::{
    CreateSavedAction, Run, RunSavedAction, SavedAction, SavedActionId, SavedActionList, UpdateSavedAction,
};
use muster_core::{Actor, saved_actions};

use super::{Routes, routes};
use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::Result;
use crate::extract::{Json, Path};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_saved_actions, create_saved_action))
        .routes(routes!(update_saved_action, delete_saved_action))
        .routes(routes!(run_saved_action))
}

/// The workspace's saved actions.
#[utoipa::path(get, path = "/api/saved-actions", responses((status = 200, body = SavedActionList)))]
async fn list_saved_actions(State(app): State<App>, actor: Actor) -> Result<Json<SavedActionList>> {
    Ok(Json(app.query(actor, saved_actions::list).await?))
}

/// Save an agent and a prompt under a name.
#[utoipa::path(
    post,
    path = "/api/saved-actions",
    request_body = CreateSavedAction,
    responses((status = 201, body = SavedAction))
)]
async fn create_saved_action(
    State(app): State<App>,
    actor: Actor,
    request: Creation<CreateSavedAction>,
) -> Result<Created<SavedAction>> {
    request.run(&app, actor, saved_actions::create).await
}

/// Change a saved action.
#[utoipa::path(
    patch,
    path = "/api/saved-actions/{id}",
    params(("id" = SavedActionId, Path)),
    responses((status = 200, body = SavedAction))
)]
async fn update_saved_action(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<SavedActionId>,
    Json(changes): Json<UpdateSavedAction>,
) -> Result<Json<SavedAction>> {
    Ok(Json(app.command(actor, move |tx, actor| saved_actions::update(tx, actor, id, changes)).await?))
}

/// Delete a saved action.
#[utoipa::path(
    delete,
    path = "/api/saved-actions/{id}",
    params(("id" = SavedActionId, Path)),
    responses((status = 204))
)]
async fn delete_saved_action(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<SavedActionId>,
) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| saved_actions::delete(tx, actor, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Run a saved action on an issue.
#[utoipa::path(post, path = "/api/issues/{id}/actions", responses((status = 202, body = Run)))]
async fn run_saved_action(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
    Json(wanted): Json<RunSavedAction>,
) -> Result<(StatusCode, Json<Run>)> {
    let run = app.command(actor, move |tx, actor| saved_actions::run(tx, actor, &id, &wanted)).await?;
    Ok((StatusCode::ACCEPTED, Json(run)))
}
