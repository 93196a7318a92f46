use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use muster_api::{AddReaction, Comment, CommentId, CommentPage, CommentQuery, CreateComment, UpdateComment};
use muster_core::{Actor, Bounded, comments};

use super::{Routes, flagged, routes};
use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::Result;
use crate::extract::{Json, Path, Query};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_comments, create_comment))
        .routes(routes!(get_comment, update_comment, delete_comment))
        .routes(routes!(add_reaction))
        .routes(routes!(remove_reaction))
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

/// Comment. The reply's `wakes` says which agents that woke.
#[utoipa::path(post, path = "/api/issues/{id}/comments", request_body = CreateComment, responses((status = 201, body = Comment)))]
async fn create_comment(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
    request: Creation<CreateComment>,
) -> Result<Created<Comment>> {
    request.run(&app, actor, move |tx, actor, new| comments::create(tx, actor, &id, new)).await
}

/// One comment.
#[utoipa::path(get, path = "/api/comments/{id}", params(("id" = CommentId, Path)), responses((status = 200, body = Comment)))]
async fn get_comment(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<CommentId>,
) -> Result<Json<Comment>> {
    Ok(Json(app.query(actor, move |db, actor| comments::get(db, actor, id)).await?))
}

/// Edit a comment of your own.
#[utoipa::path(put, path = "/api/comments/{id}", params(("id" = CommentId, Path)), responses((status = 200, body = Comment)))]
async fn update_comment(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<CommentId>,
    Json(changes): Json<UpdateComment>,
) -> Result<Json<Comment>> {
    Ok(Json(app.command(actor, move |tx, actor| comments::update(tx, actor, id, changes)).await?))
}

/// React to a comment. Doing so twice changes nothing.
#[utoipa::path(post, path = "/api/comments/{id}/reactions", params(("id" = CommentId, Path)), responses((status = 200, body = Comment)))]
async fn add_reaction(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<CommentId>,
    Json(reaction): Json<AddReaction>,
) -> Result<Json<Comment>> {
    Ok(Json(app.command(actor, move |tx, actor| comments::react(tx, actor, id, reaction.emoji)).await?))
}

/// Take back your reaction.
#[utoipa::path(
    delete,
    path = "/api/comments/{id}/reactions/{emoji}",
    params(("id" = CommentId, Path), ("emoji" = String, Path)),
    responses((status = 200, body = Comment))
)]
async fn remove_reaction(
    State(app): State<App>,
    actor: Actor,
    Path((id, emoji)): Path<(CommentId, String)>,
) -> Result<Json<Comment>> {
    Ok(Json(app.command(actor, move |tx, actor| comments::unreact(tx, actor, id, emoji)).await?))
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
