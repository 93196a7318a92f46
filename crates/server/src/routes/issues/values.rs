//! An issue's labels, properties and metadata, one at a time. Each route is a short way to update it.

use axum::extract::State;
use muster_api::{
    AddLabel, Issue, IssueMetadata, IssueProperties, JsonObject, LabelId, LabelList, PropertyId, SetValue,
    UpdateIssue,
};
use muster_core::{Actor, issues};
use serde_json::Value;

use crate::app::App;
use crate::error::Result;
use crate::extract::{Json, Path};
use crate::routes::{Routes, routes};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_issue_labels, add_issue_label))
        .routes(routes!(remove_issue_label))
        .routes(routes!(set_issue_property, unset_issue_property))
        .routes(routes!(get_issue_metadata))
        .routes(routes!(set_issue_metadata, delete_issue_metadata))
}

/// An issue's labels.
#[utoipa::path(get, path = "/api/issues/{id}/labels", responses((status = 200, body = LabelList)))]
async fn list_issue_labels(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
) -> Result<Json<LabelList>> {
    Ok(Json(app.query(actor, move |db, actor| Ok(issues::get(db, actor, &id)?.labels.into())).await?))
}

/// Put a label on an issue.
#[utoipa::path(post, path = "/api/issues/{id}/labels", responses((status = 200, body = LabelList)))]
async fn add_issue_label(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
    Json(label): Json<AddLabel>,
) -> Result<Json<LabelList>> {
    let changes = UpdateIssue { add_label_ids: Some(vec![label.label_id]), ..UpdateIssue::default() };
    Ok(Json(update(&app, actor, id, changes).await?.labels.into()))
}

/// Take a label off an issue.
#[utoipa::path(
    delete,
    path = "/api/issues/{id}/labels/{label_id}",
    responses((status = 200, body = LabelList))
)]
async fn remove_issue_label(
    State(app): State<App>,
    actor: Actor,
    Path((id, label_id)): Path<(String, LabelId)>,
) -> Result<Json<LabelList>> {
    let changes = UpdateIssue { remove_label_ids: Some(vec![label_id]), ..UpdateIssue::default() };
    Ok(Json(update(&app, actor, id, changes).await?.labels.into()))
}

/// Set a property's value.
#[utoipa::path(
    put,
    path = "/api/issues/{id}/properties/{property_id}",
    responses((status = 200, body = IssueProperties))
)]
async fn set_issue_property(
    State(app): State<App>,
    actor: Actor,
    Path((id, property_id)): Path<(String, PropertyId)>,
    Json(body): Json<SetValue>,
) -> Result<Json<IssueProperties>> {
    set_property(&app, actor, id, property_id, body.value).await
}

/// Remove a property's value.
#[utoipa::path(
    delete,
    path = "/api/issues/{id}/properties/{property_id}",
    responses((status = 200, body = IssueProperties))
)]
async fn unset_issue_property(
    State(app): State<App>,
    actor: Actor,
    Path((id, property_id)): Path<(String, PropertyId)>,
) -> Result<Json<IssueProperties>> {
    set_property(&app, actor, id, property_id, Value::Null).await
}

/// An issue's metadata.
#[utoipa::path(get, path = "/api/issues/{id}/metadata", responses((status = 200, body = IssueMetadata)))]
async fn get_issue_metadata(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
) -> Result<Json<IssueMetadata>> {
    Ok(Json(
        app.query(actor, move |db, actor| {
            Ok(IssueMetadata { metadata: issues::get(db, actor, &id)?.metadata })
        })
        .await?,
    ))
}

/// Set a key to a string, a number or a boolean.
#[utoipa::path(
    put,
    path = "/api/issues/{id}/metadata/{key}",
    responses((status = 200, body = IssueMetadata))
)]
async fn set_issue_metadata(
    State(app): State<App>,
    actor: Actor,
    Path((id, key)): Path<(String, String)>,
    Json(body): Json<SetValue>,
) -> Result<Json<IssueMetadata>> {
    set_metadata(&app, actor, id, key, body.value).await
}

/// Remove a key.
#[utoipa::path(
    delete,
    path = "/api/issues/{id}/metadata/{key}",
    responses((status = 200, body = IssueMetadata))
)]
async fn delete_issue_metadata(
    State(app): State<App>,
    actor: Actor,
    Path((id, key)): Path<(String, String)>,
) -> Result<Json<IssueMetadata>> {
    set_metadata(&app, actor, id, key, Value::Null).await
}

async fn set_property(
    app: &App,
    actor: Actor,
    id: String,
    property: PropertyId,
    value: Value,
) -> Result<Json<IssueProperties>> {
    let properties = Some(JsonObject::from_iter([(property.to_string(), value)]));
    let issue = update(app, actor, id, UpdateIssue { properties, ..UpdateIssue::default() }).await?;
    Ok(Json(IssueProperties { properties: issue.properties }))
}

async fn set_metadata(
    app: &App,
    actor: Actor,
    id: String,
    key: String,
    value: Value,
) -> Result<Json<IssueMetadata>> {
    let metadata = Some(JsonObject::from_iter([(key, value)]));
    let issue = update(app, actor, id, UpdateIssue { metadata, ..UpdateIssue::default() }).await?;
    Ok(Json(IssueMetadata { metadata: issue.metadata }))
}

async fn update(app: &App, actor: Actor, id: String, changes: UpdateIssue) -> Result<Issue> {
    Ok(app.command(actor, move |tx, actor| issues::update(tx, actor, &id, changes)).await?)
}
