use axum::extract::State;
use axum::http::StatusCode;
use muster_api::{Issue, IssueList, IssueSelection, Trash, TrashQuery};
use muster_core::Actor;
use muster_core::issues::trash;

use crate::app::App;
use crate::error::Result;
use crate::extract::{Json, Path, Query};
use crate::routes::{Routes, routes};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_trash))
        .routes(routes!(delete_issue))
        .routes(routes!(restore_issue))
        .routes(routes!(delete_issues))
        .routes(routes!(restore_issues))
}

/// The issues that were deleted in the last 30 days.
#[utoipa::path(get, path = "/api/issues/trash", params(TrashQuery), responses((status = 200, body = Trash)))]
async fn list_trash(
    State(app): State<App>,
    actor: Actor,
    Query(query): Query<TrashQuery>,
) -> Result<Json<Trash>> {
    Ok(Json(app.query(actor, move |db, actor| trash::list(db, actor, &query)).await?))
}

/// Move an issue to the trash, and cancel its runs.
#[utoipa::path(delete, path = "/api/issues/{id}", responses((status = 204)))]
async fn delete_issue(State(app): State<App>, actor: Actor, Path(id): Path<String>) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| trash::delete(tx, actor, &[id])).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Take an issue out of the trash.
#[utoipa::path(post, path = "/api/issues/{id}/restore", responses((status = 200, body = Issue)))]
async fn restore_issue(State(app): State<App>, actor: Actor, Path(id): Path<String>) -> Result<Json<Issue>> {
    Ok(Json(
        app.command(actor, move |tx, actor| Ok(trash::restore(tx, actor, &[id])?.issues.remove(0))).await?,
    ))
}

/// Delete up to 200 issues: all of them, or none.
#[utoipa::path(post, path = "/api/issues/batch-delete", responses((status = 204)))]
async fn delete_issues(
    State(app): State<App>,
    actor: Actor,
    Json(selection): Json<IssueSelection>,
) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| trash::delete(tx, actor, &selection.issue_ids)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Restore up to 200 issues: all of them, or none.
#[utoipa::path(post, path = "/api/issues/batch-restore", responses((status = 200, body = IssueList)))]
async fn restore_issues(
    State(app): State<App>,
    actor: Actor,
    Json(selection): Json<IssueSelection>,
) -> Result<Json<IssueList>> {
    Ok(Json(app.command(actor, move |tx, actor| trash::restore(tx, actor, &selection.issue_ids)).await?))
}
