mod trash;
mod values;

use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use muster_api::{
    CreateIssue, Grouping, Issue, IssueGroups, IssueList, IssueQuery, TimelineEntry, TimelineQuery,
    UpdateIssue, UpdateIssues,
};
use muster_core::issues::export::Export;
use muster_core::{Actor, issues, timeline};

use super::{Routes, flagged, routes};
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
        .routes(routes!(group_issues))
        .routes(routes!(export_issues))
        .routes(routes!(update_issues))
        .merge(trash::routes())
        .merge(values::routes())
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

/// How many of the issues that pass a filter are in each lane of a board.
#[utoipa::path(
    get,
    path = "/api/issues/groups/{by}",
    params(("by" = inline(Grouping), Path), IssueQuery),
    responses((status = 200, body = IssueGroups))
)]
async fn group_issues(
    State(app): State<App>,
    actor: Actor,
    Path(by): Path<Grouping>,
    Query(query): Query<IssueQuery>,
) -> Result<Json<IssueGroups>> {
    Ok(Json(app.query(actor, move |db, actor| issues::groups(db, actor, by, &query)).await?))
}

/// Every issue that passes a filter, as CSV.
#[utoipa::path(
    get,
    path = "/api/issues/export",
    params(IssueQuery),
    responses((status = 200, body = String, content_type = "text/csv"))
)]
async fn export_issues(
    State(app): State<App>,
    actor: Actor,
    Query(query): Query<IssueQuery>,
) -> Result<Response> {
    let export = app.query(actor.clone(), move |db, actor| Export::begin(db, actor, &query)).await?;
    let heading = export.heading()?;
    let rows = stream::try_unfold(export, move |mut export| {
        let (app, actor) = (app.clone(), actor.clone());
        async move {
            app.query(actor, move |db, actor| Ok(export.next_rows(db, actor)?.map(|rows| (rows, export))))
                .await
        }
    });
    let headers =
        [(CONTENT_TYPE, "text/csv; charset=utf-8"), (CONTENT_DISPOSITION, "attachment; filename=issues.csv")];
    Ok((headers, Body::from_stream(stream::iter([Ok(heading)]).chain(rows))).into_response())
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

/// Make one change to up to 200 issues: all of them, or none.
#[utoipa::path(post, path = "/api/issues/batch-update", responses((status = 200, body = IssueList)))]
async fn update_issues(
    State(app): State<App>,
    actor: Actor,
    Json(batch): Json<UpdateIssues>,
) -> Result<Json<IssueList>> {
    Ok(Json(app.command(actor, move |tx, actor| issues::update_many(tx, actor, batch)).await?))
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
#[utoipa::path(get, path = "/api/issues/{id}/timeline", params(TimelineQuery), responses((status = 200, body = Vec<TimelineEntry>)))]
async fn get_timeline(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
    Query(query): Query<TimelineQuery>,
) -> Result<Response> {
    Ok(flagged(
        "x-timeline-truncated",
        app.query(actor, move |db, actor| timeline::page(db, actor, &id, &query)).await?,
    ))
}
