use axum::extract::State;
use axum::http::StatusCode;
use muster_api::{Check, CheckId, CheckSettings, ProjectId, ReviewSettings, UpdateReviewSettings};
use muster_core::Actor;
use muster_core::proof::{checks, reviewers};

use super::{Routes, routes};
use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::Result;
use crate::extract::{Json, Path};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_project_checks, add_project_check))
        .routes(routes!(list_issue_checks, add_issue_check))
        .routes(routes!(update_check, remove_check))
        .routes(routes!(get_review_settings, update_review_settings))
}

/// The checks of every issue in a project.
#[utoipa::path(
    get,
    path = "/api/projects/{id}/checks",
    params(("id" = ProjectId, Path)),
    responses((status = 200, body = Vec<Check>))
)]
async fn list_project_checks(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<ProjectId>,
) -> Result<Json<Vec<Check>>> {
    Ok(Json(app.query(actor, move |db, actor| checks::of_project(db, actor, id)).await?))
}

/// Add a check to a project.
#[utoipa::path(
    post,
    path = "/api/projects/{id}/checks",
    params(("id" = ProjectId, Path)),
    request_body = CheckSettings,
    responses((status = 201, body = Check))
)]
async fn add_project_check(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<ProjectId>,
    request: Creation<CheckSettings>,
) -> Result<Created<Check>> {
    request.run(&app, actor, move |tx, actor, new| checks::add_to_project(tx, actor, id, new)).await
}

/// An issue's checks: its project's, then its own.
#[utoipa::path(get, path = "/api/issues/{id}/checks", responses((status = 200, body = Vec<Check>)))]
async fn list_issue_checks(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
) -> Result<Json<Vec<Check>>> {
    Ok(Json(app.query(actor, move |db, actor| checks::of_issue(db, actor, &id)).await?))
}

/// Add a check to an issue.
#[utoipa::path(
    post,
    path = "/api/issues/{id}/checks",
    request_body = CheckSettings,
    responses((status = 201, body = Check))
)]
async fn add_issue_check(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
    request: Creation<CheckSettings>,
) -> Result<Created<Check>> {
    request.run(&app, actor, move |tx, actor, new| checks::add_to_issue(tx, actor, &id, new)).await
}

/// Change a check. Results of another command go stale.
#[utoipa::path(
    patch,
    path = "/api/checks/{id}",
    params(("id" = CheckId, Path)),
    responses((status = 200, body = Check))
)]
async fn update_check(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<CheckId>,
    Json(changes): Json<CheckSettings>,
) -> Result<Json<Check>> {
    Ok(Json(app.command(actor, move |tx, actor| checks::update(tx, actor, id, changes)).await?))
}

/// Remove a check.
#[utoipa::path(delete, path = "/api/checks/{id}", params(("id" = CheckId, Path)), responses((status = 204)))]
async fn remove_check(State(app): State<App>, actor: Actor, Path(id): Path<CheckId>) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| checks::remove(tx, actor, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A project's reviewers, and whether it stores patches.
#[utoipa::path(
    get,
    path = "/api/projects/{id}/review-settings",
    params(("id" = ProjectId, Path)),
    responses((status = 200, body = ReviewSettings))
)]
async fn get_review_settings(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<ProjectId>,
) -> Result<Json<ReviewSettings>> {
    Ok(Json(app.query(actor, move |db, actor| reviewers::settings(db, actor, id)).await?))
}

/// Change those. Only an admin turns the storing of patches on.
#[utoipa::path(
    patch,
    path = "/api/projects/{id}/review-settings",
    params(("id" = ProjectId, Path)),
    responses((status = 200, body = ReviewSettings))
)]
async fn update_review_settings(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<ProjectId>,
    Json(changes): Json<UpdateReviewSettings>,
) -> Result<Json<ReviewSettings>> {
    Ok(Json(app.command(actor, move |tx, actor| reviewers::update_settings(tx, actor, id, changes)).await?))
}
