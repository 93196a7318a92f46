use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use muster_api::{
    Ask, Comment, IssueUsage, Message, MessageQuery, RetryRun, Run, RunId, RunQuery, RunStatement,
};
use muster_core::{Actor, runs};

use super::{Routes, created, flagged, routes};
use crate::app::App;
use crate::error::Result;
use crate::extract::{Json, Path, Query};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_runs))
        .routes(routes!(get_run))
        .routes(routes!(cancel_run))
        .routes(routes!(retry_run))
        .routes(routes!(list_messages))
        .routes(routes!(list_issue_runs))
        .routes(routes!(rerun))
        .routes(routes!(get_issue_usage))
        .routes(routes!(ask))
        .routes(routes!(declare_blocked))
}

/// The workspace's runs, newest first, with `X-Tasks-Truncated` if there are more.
#[utoipa::path(get, path = "/api/tasks", params(RunQuery), responses((status = 200, body = Vec<Run>)))]
async fn list_runs(State(app): State<App>, actor: Actor, Query(query): Query<RunQuery>) -> Result<Response> {
    Ok(flagged("x-tasks-truncated", app.query(actor, move |db, actor| runs::list(db, actor, &query)).await?))
}

/// One run.
#[utoipa::path(
    get,
    path = "/api/tasks/{id}",
    params(("id" = RunId, Path)),
    responses((status = 200, body = Run))
)]
async fn get_run(State(app): State<App>, actor: Actor, Path(id): Path<RunId>) -> Result<Json<Run>> {
    Ok(Json(app.query(actor, move |db, actor| runs::get(db, actor, id)).await?))
}

/// Stop a run, keeping its work and usage. One that has ended is returned as it is.
#[utoipa::path(
    post,
    path = "/api/tasks/{id}/cancel",
    params(("id" = RunId, Path)),
    responses((status = 200, body = Run))
)]
async fn cancel_run(State(app): State<App>, actor: Actor, Path(id): Path<RunId>) -> Result<Json<Run>> {
    Ok(Json(app.command(actor, move |tx, actor| runs::cancel(tx, actor, id)).await?))
}

/// Run the same agent again, with the same files. A queued run stops waiting for its retry.
#[utoipa::path(
    post,
    path = "/api/tasks/{id}/rerun",
    params(("id" = RunId, Path)),
    responses((status = 202, body = Run))
)]
async fn retry_run(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<RunId>,
    Json(how): Json<RetryRun>,
) -> Result<(StatusCode, Json<Run>)> {
    let run = app.command(actor, move |tx, actor| runs::retry(tx, actor, id, how)).await?;
    Ok((StatusCode::ACCEPTED, Json(run)))
}

/// A run's transcript.
#[utoipa::path(
    get,
    path = "/api/tasks/{id}/messages",
    params(("id" = RunId, Path), MessageQuery),
    responses((status = 200, body = Vec<Message>))
)]
async fn list_messages(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<RunId>,
    Query(query): Query<MessageQuery>,
) -> Result<Response> {
    Ok(flagged(
        "x-messages-truncated",
        app.query(actor, move |db, actor| runs::transcript::read(db, actor, id, &query)).await?,
    ))
}

/// An issue's runs, newest first.
#[utoipa::path(get, path = "/api/issues/{id}/task-runs", responses((status = 200, body = Vec<Run>)))]
async fn list_issue_runs(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
) -> Result<Json<Vec<Run>>> {
    Ok(Json(app.query(actor, move |db, actor| runs::of_issue(db, actor, &id)).await?))
}

/// Run the assigned agent again.
#[utoipa::path(post, path = "/api/issues/{id}/rerun", responses((status = 202, body = Run)))]
async fn rerun(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
) -> Result<(StatusCode, Json<Run>)> {
    let run = app.command(actor, move |tx, actor| runs::rerun(tx, actor, &id)).await?;
    Ok((StatusCode::ACCEPTED, Json(run)))
}

/// What an issue's runs have spent.
#[utoipa::path(get, path = "/api/issues/{id}/usage", responses((status = 200, body = IssueUsage)))]
async fn get_issue_usage(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
) -> Result<Json<IssueUsage>> {
    Ok(Json(app.query(actor, move |db, actor| runs::usage::of_issue(db, actor, &id)).await?))
}

/// For a run: ask a question. The issue waits for the answer once the run ends.
#[utoipa::path(post, path = "/api/run/ask", responses((status = 201, body = Comment)))]
async fn ask(
    State(app): State<App>,
    actor: Actor,
    Json(question): Json<Ask>,
) -> Result<(StatusCode, Json<Comment>)> {
    Ok(created(app.command(actor, move |tx, actor| runs::ask(tx, actor, question)).await?))
}

/// For a run: say why it cannot go on. The issue becomes `blocked` once the run ends.
#[utoipa::path(post, path = "/api/run/blocked", responses((status = 201, body = Comment)))]
async fn declare_blocked(
    State(app): State<App>,
    actor: Actor,
    Json(reason): Json<RunStatement>,
) -> Result<(StatusCode, Json<Comment>)> {
    Ok(created(app.command(actor, move |tx, actor| runs::declare_blocked(tx, actor, reason)).await?))
}
