mod triggers;
mod webhooks;

use axum::extract::State;
use axum::http::StatusCode;
use muster_api::{
    Autopilot, AutopilotDetail, AutopilotId, AutopilotList, AutopilotQuery, AutopilotTemplate,
    CreateAutopilot, FireQuery, Firing, FiringId, FiringList, FiringQuery, UpdateAutopilot,
};
use muster_core::{Actor, autopilots};

use super::{Routes, routes};
use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::Result;
use crate::extract::{Json, Path, Query};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_autopilots, create_autopilot))
        .routes(routes!(get_autopilot, update_autopilot, archive_autopilot))
        .routes(routes!(fire_autopilot))
        .routes(routes!(list_firings))
        .routes(routes!(get_firing))
        .routes(routes!(list_autopilot_templates))
        .merge(triggers::routes())
        .merge(webhooks::routes())
}

/// The workspace's autopilots.
#[utoipa::path(get, path = "/api/autopilots", params(AutopilotQuery), responses((status = 200, body = AutopilotList)))]
async fn list_autopilots(
    State(app): State<App>,
    actor: Actor,
    Query(query): Query<AutopilotQuery>,
) -> Result<Json<AutopilotList>> {
    Ok(Json(app.query(actor, move |db, actor| autopilots::list(db, actor, &query)).await?))
}

/// Make an autopilot, which acts with the caller's rights.
#[utoipa::path(
    post,
    path = "/api/autopilots",
    request_body = CreateAutopilot,
    responses((status = 201, body = Autopilot))
)]
async fn create_autopilot(
    State(app): State<App>,
    actor: Actor,
    request: Creation<CreateAutopilot>,
) -> Result<Created<Autopilot>> {
    request.run(&app, actor, autopilots::create).await
}

/// One autopilot, with its triggers.
#[utoipa::path(
    get,
    path = "/api/autopilots/{id}",
    params(("id" = AutopilotId, Path)),
    responses((status = 200, body = AutopilotDetail))
)]
async fn get_autopilot(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<AutopilotId>,
) -> Result<Json<AutopilotDetail>> {
    let site = app.public_url.clone();
    Ok(Json(app.command(actor, move |tx, actor| autopilots::get(tx, actor, id, &site)).await?))
}

/// Change, pause or resume an autopilot. Unless it is only stopped, it then acts with the caller's rights.
#[utoipa::path(
    patch,
    path = "/api/autopilots/{id}",
    params(("id" = AutopilotId, Path)),
    responses((status = 200, body = Autopilot))
)]
async fn update_autopilot(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<AutopilotId>,
    Json(changes): Json<UpdateAutopilot>,
) -> Result<Json<Autopilot>> {
    Ok(Json(app.command(actor, move |tx, actor| autopilots::update(tx, actor, id, changes)).await?))
}

/// Archive an autopilot.
#[utoipa::path(delete, path = "/api/autopilots/{id}", params(("id" = AutopilotId, Path)), responses((status = 204)))]
async fn archive_autopilot(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<AutopilotId>,
) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| autopilots::archive(tx, actor, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Fire an autopilot now.
#[utoipa::path(
    post,
    path = "/api/autopilots/{id}/trigger",
    params(("id" = AutopilotId, Path), FireQuery),
    responses((status = 200, body = Firing))
)]
async fn fire_autopilot(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<AutopilotId>,
    Query(query): Query<FireQuery>,
) -> Result<Json<Firing>> {
    Ok(Json(app.command(actor, move |tx, actor| autopilots::by_hand(tx, actor, id, &query)).await?))
}

/// An autopilot's history.
#[utoipa::path(
    get,
    path = "/api/autopilots/{id}/runs",
    params(("id" = AutopilotId, Path), FiringQuery),
    responses((status = 200, body = FiringList))
)]
async fn list_firings(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<AutopilotId>,
    Query(query): Query<FiringQuery>,
) -> Result<Json<FiringList>> {
    Ok(Json(app.query(actor, move |db, actor| autopilots::firings(db, actor, id, &query)).await?))
}

/// One firing.
#[utoipa::path(
    get,
    path = "/api/autopilots/{id}/runs/{run_id}",
    params(("id" = AutopilotId, Path), ("run_id" = FiringId, Path)),
    responses((status = 200, body = Firing))
)]
async fn get_firing(
    State(app): State<App>,
    actor: Actor,
    Path((id, firing)): Path<(AutopilotId, FiringId)>,
) -> Result<Json<Firing>> {
    Ok(Json(app.query(actor, move |db, actor| autopilots::firing(db, actor, id, firing)).await?))
}

/// Starting points for autopilots.
#[utoipa::path(get, path = "/api/autopilot-templates", responses((status = 200, body = Vec<AutopilotTemplate>)))]
async fn list_autopilot_templates(_: Actor) -> Json<Vec<AutopilotTemplate>> {
    Json(autopilots::templates())
}
