use axum::extract::State;
use axum::response::Response;
use muster_api::{CreateIssue, Issue, IssueList, IssueQuery, TimelineEntry, UpdateIssue};
use muster_core::{Actor, issues, timeline};
use utoipa_axum::routes;

use super::{Routes, flagged};
use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::Result;
use crate::extract::{Json, Path, Query};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_issues, create_issue))
        .routes(routes!(get_issue, update_issue))
        .routes(routes!(list_children))
        .routes(routes!(get_timeline))
}

/// A page of issues.
#[utoipa::path(get, path = "/api/issues", params(IssueQuery), responses((status = 200, body = IssueList)))]
async fn list_issues(
    State(app): State<App>,
    actor: Actor,
    Query(query): Query<IssueQuery>,
) -> Result<Json<IssueList>> {
    Ok(Json(app.query(actor, move |db, actor| issues::list(db, actor, &query)).await?))
}

/// Make an issue. Assigning it to an agent starts a run, unless it is in the backlog.
#[utoipa::path(post, path = "/api/issues", request_body = CreateIssue, responses((status = 201, body = Issue)))]
async fn create_issue(
    State(app): State<App>,
    actor: Actor,
    request: Creation<CreateIssue>,
) -> Result<Created<Issue>> {
    request.run(&app, actor, issues::create).await
}

/// One issue, by id or key, as in every route below it.
#[utoipa::path(get, path = "/api/issues/{id}", responses((status = 200, body = Issue)))]
async fn get_issue(State(app): State<App>, actor: Actor, Path(id): Path<String>) -> Result<Json<Issue>> {
    Ok(Json(app.query(actor, move |db, actor| issues::get(db, actor, &id)).await?))
}

/// Change the fields that are sent.
#[utoipa::path(put, path = "/api/issues/{id}", responses((status = 200, body = Issue)))]
async fn update_issue(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
    Json(changes): Json<UpdateIssue>,
) -> Result<Json<Issue>> {
    Ok(Json(app.command(actor, move |tx, actor| issues::update(tx, actor, &id, changes)).await?))
}

/// An issue's sub-issues.
#[utoipa::path(get, path = "/api/issues/{id}/children", responses((status = 200, body = IssueList)))]
async fn list_children(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
) -> Result<Json<IssueList>> {
    Ok(Json(app.query(actor, move |db, actor| issues::children(db, actor, &id)).await?))
}

/// The newest 2,000 changes and comments, oldest first, with `X-Timeline-Truncated` if there are more.
#[utoipa::path(get, path = "/api/issues/{id}/timeline", responses((status = 200, body = Vec<TimelineEntry>)))]
async fn get_timeline(State(app): State<App>, actor: Actor, Path(id): Path<String>) -> Result<Response> {
    Ok(flagged(
        "x-timeline-truncated",
        app.query(actor, move |db, actor| timeline::of(db, actor, &id)).await?,
    ))
}
