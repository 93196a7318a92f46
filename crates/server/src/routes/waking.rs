//! What starts agents, and what they wait for.

use axum::extract::State;
use muster_api::{Answer, Comment, CommentId, CreateComment, IssueDependencies, Run, RunId, Wake};
use muster_core::Actor;
use muster_core::comments::questions;
use muster_core::issues::blockers;
use muster_core::runs::{chain, wake};

use super::{Routes, routes};
use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::Result;
use crate::extract::{Json, Path};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(preview_comment))
        .routes(routes!(answer_question))
        .routes(routes!(approve_plan))
        .routes(routes!(get_chain))
        .routes(routes!(continue_chain))
        .routes(routes!(get_dependencies))
}

/// Whom a comment would wake, and why. Nothing is posted.
#[utoipa::path(post, path = "/api/issues/{id}/comments/preview", responses((status = 200, body = Vec<Wake>)))]
async fn preview_comment(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
    Json(input): Json<CreateComment>,
) -> Result<Json<Vec<Wake>>> {
    Ok(Json(app.query(actor, move |db, actor| wake::preview(db, actor, &id, &input)).await?))
}

/// Answer an agent's question, or ask for changes to its plan.
#[utoipa::path(
    post,
    path = "/api/comments/{id}/answer",
    params(("id" = CommentId, Path)),
    request_body = Answer,
    responses((status = 201, body = Comment))
)]
async fn answer_question(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<CommentId>,
    request: Creation<Answer>,
) -> Result<Created<Comment>> {
    request.run(&app, actor, move |tx, actor, input| questions::answer(tx, actor, id, input)).await
}

/// Approve an agent's plan. The reply is the comment that says so.
#[utoipa::path(
    post,
    path = "/api/comments/{id}/approve",
    params(("id" = CommentId, Path)),
    responses((status = 200, body = Comment))
)]
async fn approve_plan(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<CommentId>,
) -> Result<Json<Comment>> {
    Ok(Json(app.command(actor, move |tx, actor| questions::approve(tx, actor, id)).await?))
}

/// A run and those that caused it, from the one that a person started.
#[utoipa::path(
    get,
    path = "/api/tasks/{id}/chain",
    params(("id" = RunId, Path)),
    responses((status = 200, body = Vec<Run>))
)]
async fn get_chain(State(app): State<App>, actor: Actor, Path(id): Path<RunId>) -> Result<Json<Vec<Run>>> {
    Ok(Json(app.query(actor, move |db, actor| chain::causes(db, actor, id)).await?))
}

/// Let a run's chain go on past the workspace's limit.
#[utoipa::path(
    post,
    path = "/api/tasks/{id}/continue",
    params(("id" = RunId, Path)),
    responses((status = 200, body = Run))
)]
async fn continue_chain(State(app): State<App>, actor: Actor, Path(id): Path<RunId>) -> Result<Json<Run>> {
    Ok(Json(app.command(actor, move |tx, actor| chain::resume(tx, actor, id)).await?))
}

/// The issues that one waits for, and those that wait for it.
#[utoipa::path(
    get,
    path = "/api/issues/{id}/dependencies",
    responses((status = 200, body = IssueDependencies))
)]
async fn get_dependencies(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
) -> Result<Json<IssueDependencies>> {
    Ok(Json(app.query(actor, move |db, actor| blockers::get(db, actor, &id)).await?))
}
