use axum::extract::State;
use axum::http::StatusCode;
use muster_api::{CreateView, UpdateView, View, ViewId, ViewList};
use muster_core::{Actor, views};

use super::{Routes, routes};
use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::Result;
use crate::extract::{Json, Path};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_views, create_view)).routes(routes!(get_view, update_view, delete_view))
}

/// The caller's saved views, and the shared ones.
#[utoipa::path(get, path = "/api/views", responses((status = 200, body = ViewList)))]
async fn list_views(State(app): State<App>, actor: Actor) -> Result<Json<ViewList>> {
    Ok(Json(app.query(actor, views::list).await?))
}

/// Save a view.
#[utoipa::path(post, path = "/api/views", request_body = CreateView, responses((status = 201, body = View)))]
async fn create_view(
    State(app): State<App>,
    actor: Actor,
    request: Creation<CreateView>,
) -> Result<Created<View>> {
    request.run(&app, actor, views::create).await
}

/// One view.
#[utoipa::path(
    get,
    path = "/api/views/{id}",
    params(("id" = ViewId, Path)),
    responses((status = 200, body = View))
)]
async fn get_view(State(app): State<App>, actor: Actor, Path(id): Path<ViewId>) -> Result<Json<View>> {
    Ok(Json(app.query(actor, move |db, actor| views::get(db, actor, id)).await?))
}

/// Change a view.
#[utoipa::path(
    patch,
    path = "/api/views/{id}",
    params(("id" = ViewId, Path)),
    responses((status = 200, body = View))
)]
async fn update_view(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<ViewId>,
    Json(changes): Json<UpdateView>,
) -> Result<Json<View>> {
    Ok(Json(app.command(actor, move |tx, actor| views::update(tx, actor, id, changes)).await?))
}

/// Delete a view.
#[utoipa::path(delete, path = "/api/views/{id}", params(("id" = ViewId, Path)), responses((status = 204)))]
async fn delete_view(State(app): State<App>, actor: Actor, Path(id): Path<ViewId>) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| views::delete(tx, actor, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}
