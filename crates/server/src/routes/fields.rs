//! The labels, properties and statuses that a workspace defines.

use axum::extract::State;
use axum::http::StatusCode;
use muster_api::{
    CreateLabel, CreateProperty, CreateStatus, Label, LabelId, LabelList, Property, PropertyId, PropertyList,
    PropertyQuery, Status, StatusList, StatusRemoval, UpdateLabel, UpdateProperty, UpdateStatus,
};
use muster_core::{Actor, Tx, labels, properties, statuses};

use super::{Routes, routes};
use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::Result;
use crate::extract::{Json, Path, Query};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_labels, create_label))
        .routes(routes!(get_label, update_label, delete_label))
        .routes(routes!(list_properties, create_property))
        .routes(routes!(get_property, update_property))
        .routes(routes!(list_statuses, create_status))
        .routes(routes!(update_status, delete_status))
}

/// Every label.
#[utoipa::path(get, path = "/api/labels", responses((status = 200, body = LabelList)))]
async fn list_labels(State(app): State<App>, actor: Actor) -> Result<Json<LabelList>> {
    Ok(Json(app.query(actor, labels::list).await?))
}

/// Make a label.
#[utoipa::path(
    post,
    path = "/api/labels",
    request_body = CreateLabel,
    responses((status = 201, body = Label))
)]
async fn create_label(
    State(app): State<App>,
    actor: Actor,
    request: Creation<CreateLabel>,
) -> Result<Created<Label>> {
    request.run(&app, actor, labels::create).await
}

/// One label.
#[utoipa::path(
    get,
    path = "/api/labels/{id}",
    params(("id" = LabelId, Path)),
    responses((status = 200, body = Label))
)]
async fn get_label(State(app): State<App>, actor: Actor, Path(id): Path<LabelId>) -> Result<Json<Label>> {
    Ok(Json(app.query(actor, move |db, actor| labels::get(db, actor, id)).await?))
}

/// Change a label.
#[utoipa::path(
    put,
    path = "/api/labels/{id}",
    params(("id" = LabelId, Path)),
    responses((status = 200, body = Label))
)]
async fn update_label(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<LabelId>,
    Json(changes): Json<UpdateLabel>,
) -> Result<Json<Label>> {
    Ok(Json(app.command(actor, move |tx, actor| labels::update(tx, actor, id, changes)).await?))
}

/// Delete a label, which every issue then loses. For admins.
#[utoipa::path(delete, path = "/api/labels/{id}", params(("id" = LabelId, Path)), responses((status = 204)))]
async fn delete_label(State(app): State<App>, actor: Actor, Path(id): Path<LabelId>) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| labels::delete(tx, actor, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The custom properties, in order.
#[utoipa::path(
    get,
    path = "/api/properties",
    params(PropertyQuery),
    responses((status = 200, body = PropertyList))
)]
async fn list_properties(
    State(app): State<App>,
    actor: Actor,
    Query(query): Query<PropertyQuery>,
) -> Result<Json<PropertyList>> {
    Ok(Json(app.query(actor, move |db, actor| properties::list(db, actor, &query)).await?))
}

/// Add a property. For admins.
#[utoipa::path(
    post,
    path = "/api/properties",
    request_body = CreateProperty,
    responses((status = 201, body = Property))
)]
async fn create_property(
    State(app): State<App>,
    actor: Actor,
    request: Creation<CreateProperty>,
) -> Result<Created<Property>> {
    request.run(&app, actor, properties::create).await
}

/// One property.
#[utoipa::path(
    get,
    path = "/api/properties/{id}",
    params(("id" = PropertyId, Path)),
    responses((status = 200, body = Property))
)]
async fn get_property(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<PropertyId>,
) -> Result<Json<Property>> {
    Ok(Json(app.query(actor, move |db, actor| properties::get(db, actor, id)).await?))
}

/// Change or archive a property. For admins.
#[utoipa::path(
    patch,
    path = "/api/properties/{id}",
    params(("id" = PropertyId, Path)),
    responses((status = 200, body = Property))
)]
async fn update_property(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<PropertyId>,
    Json(changes): Json<UpdateProperty>,
) -> Result<Json<Property>> {
    Ok(Json(app.command(actor, move |tx, actor| properties::update(tx, actor, id, changes)).await?))
}

/// The built-in and custom statuses.
#[utoipa::path(get, path = "/api/issue-statuses", responses((status = 200, body = StatusList)))]
async fn list_statuses(State(app): State<App>, actor: Actor) -> Result<Json<StatusList>> {
    Ok(Json(app.query(actor, statuses::list).await?))
}

/// Add a status. For admins.
#[utoipa::path(
    post,
    path = "/api/issue-statuses",
    request_body = CreateStatus,
    responses((status = 201, body = Status))
)]
async fn create_status(
    State(app): State<App>,
    actor: Actor,
    request: Creation<CreateStatus>,
) -> Result<Created<Status>> {
    request.run(&app, actor, statuses::create).await
}

/// Change a custom status. For admins.
#[utoipa::path(patch, path = "/api/issue-statuses/{key}", responses((status = 200, body = Status)))]
async fn update_status(
    State(app): State<App>,
    actor: Actor,
    Path(key): Path<String>,
    Json(changes): Json<UpdateStatus>,
) -> Result<Json<Status>> {
    Ok(Json(app.command(actor, move |tx, actor| statuses::update(tx, actor, &key, changes)).await?))
}

/// Delete a custom status, and move its issues to another. For admins.
#[utoipa::path(delete, path = "/api/issue-statuses/{key}", params(StatusRemoval), responses((status = 204)))]
async fn delete_status(
    State(app): State<App>,
    actor: Actor,
    Path(key): Path<String>,
    Query(removal): Query<StatusRemoval>,
) -> Result<StatusCode> {
    let step =
        move |tx: &mut Tx, actor: &Actor| statuses::delete_step(tx, actor, &key, removal.move_to.as_deref());
    while !app.command(actor.clone(), step.clone()).await? {}
    Ok(StatusCode::NO_CONTENT)
}
