use axum::extract::State;
use axum::http::StatusCode;
use muster_api::{
    AutopilotId, AutopilotTrigger, AutopilotTriggerId, CreateAutopilotTrigger, SchedulePreview,
    ScheduleQuery, UpdateAutopilotTrigger,
};
use muster_core::Actor;
use muster_core::autopilots::{self, triggers};

use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::Result;
use crate::extract::{Json, Path, Query};
use crate::routes::{Routes, routes};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(add_trigger))
        .routes(routes!(update_trigger, delete_trigger))
        .routes(routes!(rotate_webhook_token))
        .routes(routes!(preview_schedule))
}

/// Give an autopilot a schedule, a webhook or a workspace event to fire for.
#[utoipa::path(
    post,
    path = "/api/autopilots/{id}/triggers",
    params(("id" = AutopilotId, Path)),
    request_body = CreateAutopilotTrigger,
    responses((status = 201, body = AutopilotTrigger))
)]
async fn add_trigger(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<AutopilotId>,
    request: Creation<CreateAutopilotTrigger>,
) -> Result<Created<AutopilotTrigger>> {
    let site = app.public_url.clone();
    request.run(&app, actor, move |tx, actor, new| triggers::add(tx, actor, id, new, &site)).await
}

/// Change a trigger.
#[utoipa::path(
    patch,
    path = "/api/autopilots/{id}/triggers/{trigger_id}",
    params(("id" = AutopilotId, Path), ("trigger_id" = AutopilotTriggerId, Path)),
    responses((status = 200, body = AutopilotTrigger))
)]
async fn update_trigger(
    State(app): State<App>,
    actor: Actor,
    Path(ids): Path<(AutopilotId, AutopilotTriggerId)>,
    Json(changes): Json<UpdateAutopilotTrigger>,
) -> Result<Json<AutopilotTrigger>> {
    let site = app.public_url.clone();
    Ok(Json(app.command(actor, move |tx, actor| triggers::update(tx, actor, ids, changes, &site)).await?))
}

/// Delete a trigger.
#[utoipa::path(
    delete,
    path = "/api/autopilots/{id}/triggers/{trigger_id}",
    params(("id" = AutopilotId, Path), ("trigger_id" = AutopilotTriggerId, Path)),
    responses((status = 204))
)]
async fn delete_trigger(
    State(app): State<App>,
    actor: Actor,
    Path(ids): Path<(AutopilotId, AutopilotTriggerId)>,
) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| triggers::delete(tx, actor, ids)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Give a webhook a new address. The old one stops working at once.
#[utoipa::path(
    post,
    path = "/api/autopilots/{id}/triggers/{trigger_id}/rotate-webhook-token",
    params(("id" = AutopilotId, Path), ("trigger_id" = AutopilotTriggerId, Path)),
    responses((status = 200, body = AutopilotTrigger))
)]
async fn rotate_webhook_token(
    State(app): State<App>,
    actor: Actor,
    Path(ids): Path<(AutopilotId, AutopilotTriggerId)>,
) -> Result<Json<AutopilotTrigger>> {
    let site = app.public_url.clone();
    Ok(Json(app.command(actor, move |tx, actor| triggers::rotate(tx, actor, ids, &site)).await?))
}

/// A schedule as a sentence, and when it would fire next.
#[utoipa::path(
    get,
    path = "/api/schedule-preview",
    params(ScheduleQuery),
    responses((status = 200, body = SchedulePreview))
)]
async fn preview_schedule(_: Actor, Query(query): Query<ScheduleQuery>) -> Result<Json<SchedulePreview>> {
    Ok(Json(autopilots::preview(&query)?))
}
