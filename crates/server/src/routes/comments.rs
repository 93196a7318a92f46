use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use muster_api::{Comment, CommentId, CommentPage, CommentQuery, CreateComment};
use muster_core::{Actor, Bounded, comments};
use utoipa_axum::routes;

use super::{Routes, created, flagged};
use crate::app::App;
use crate::error::Result;
use crate::extract::{Json, Path, Query};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_comments, create_comment))
        .routes(routes!(delete_comment))
        .routes(routes!(resolve_comment, unresolve_comment))
}

/// The newest 2,000 comments that match, oldest first, with `X-Comments-Truncated` if there are more.
#[utoipa::path(get, path = "/api/issues/{id}/comments", params(CommentQuery), responses((status = 200, body = Vec<Comment>)))]
async fn list_comments(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
    Query(query): Query<CommentQuery>,
) -> Result<Response> {
    let CommentPage { items, truncated, earlier } =
        app.query(actor, move |db, actor| comments::list(db, actor, &id, &query)).await?;
    let cursor = earlier
        .map(|(time, id)| [("x-multica-next-before", time), ("x-multica-next-before-id", id.to_string())]);
    Ok((cursor, flagged("x-comments-truncated", Bounded { items, truncated })).into_response())
}

/// Comment. A person's comment wakes the assigned agent.
#[utoipa::path(post, path = "/api/issues/{id}/comments", responses((status = 201, body = Comment)))]
async fn create_comment(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
    Json(new): Json<CreateComment>,
) -> Result<(StatusCode, Json<Comment>)> {
    Ok(created(app.command(actor, move |tx, actor| comments::create(tx, actor, &id, new)).await?))
}

/// Delete a comment and its replies.
#[utoipa::path(delete, path = "/api/comments/{id}", params(("id" = CommentId, Path)), responses((status = 204)))]
async fn delete_comment(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<CommentId>,
) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| comments::delete(tx, actor, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Mark the comment that settles a thread. A later reply reopens it.
#[utoipa::path(post, path = "/api/comments/{id}/resolve", params(("id" = CommentId, Path)), responses((status = 200, body = Comment)))]
async fn resolve_comment(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<CommentId>,
) -> Result<Json<Comment>> {
    Ok(Json(app.command(actor, move |tx, actor| comments::resolve(tx, actor, id)).await?))
}

/// Reopen a comment's thread.
#[utoipa::path(delete, path = "/api/comments/{id}/resolve", params(("id" = CommentId, Path)), responses((status = 200, body = Comment)))]
async fn unresolve_comment(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<CommentId>,
) -> Result<Json<Comment>> {
    Ok(Json(app.command(actor, move |tx, actor| comments::unresolve(tx, actor, id)).await?))
}
