use axum::extract::State;
use axum::response::Response;
use muster_api::daemon::Reply;
use muster_api::{Branch, BranchQuery, CheckOut, CheckedOut, OutputQuery, RunId};
use muster_core::Actor;
use muster_core::runs::{branches, checkouts};

use super::{Routes, routes};
use crate::app::App;
use crate::error::Result;
use crate::extract::{Json, Path, Query};
use crate::relay;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_branch))
        .routes(routes!(push_branch))
        .routes(routes!(download_bundle))
        .routes(routes!(download_output))
        .routes(routes!(check_out))
}

/// The branch that an issue's latest run left.
#[utoipa::path(get, path = "/api/issues/{id}/branch", params(BranchQuery), responses((status = 200, body = Branch)))]
async fn get_branch(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
    Query(query): Query<BranchQuery>,
) -> Result<Json<Branch>> {
    let located = app.query(actor, move |db, actor| branches::find(db, actor, &id, &query)).await?;
    Ok(Json(located.branch))
}

/// Have the daemon push the branch, never by force: in each repository, unless one is named.
#[utoipa::path(post, path = "/api/issues/{id}/branch/push", params(BranchQuery), responses((status = 200, body = Branch)))]
async fn push_branch(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
    Query(query): Query<BranchQuery>,
) -> Result<Json<Branch>> {
    let (issue, wanted) = (id.clone(), query.clone());
    let others = app
        .query(actor.clone(), move |db, actor| branches::unpushed_beside(db, actor, &issue, &wanted))
        .await?;
    let mut pushed = push(&app, actor.clone(), id.clone(), query).await;
    for query in others {
        let other = push(&app, actor.clone(), id.clone(), query).await?;
        // The agent may have changed nothing in the first.
        if pushed.as_ref().is_err_and(|error| error.body.code.as_deref() == Some("no_changes")) {
            pushed = Ok(other);
        }
    }
    Ok(Json(pushed?))
}

async fn push(app: &App, actor: Actor, id: String, query: BranchQuery) -> muster_core::Result<Branch> {
    let located =
        app.query(actor.clone(), move |db, actor| branches::to_push(db, actor, &id, &query)).await?;
    let commit = match relay::ask(app, located.machine, located.push()).await? {
        Ok(Reply::Pushed { commit }) => commit,
        other => return Err(relay::unwanted(other)),
    };
    app.command(actor, move |tx, actor| branches::record_push(tx, actor, located, &commit)).await
}

/// Get another of the project's or the workspace's repositories. It takes a run's token.
#[utoipa::path(post, path = "/api/run/checkouts", responses((status = 200, body = CheckedOut)))]
async fn check_out(
    State(app): State<App>,
    actor: Actor,
    Json(wanted): Json<CheckOut>,
) -> Result<Json<CheckedOut>> {
    let (machine, request) = app.query(actor, move |db, actor| checkouts::request(db, actor, wanted)).await?;
    match relay::ask(&app, machine, request).await? {
        Ok(Reply::Directory { path }) => Ok(Json(CheckedOut { path })),
        other => Err(relay::unwanted(other).into()),
    }
}

/// A Git bundle of the branch's own commits, relayed from its machine.
#[utoipa::path(get, path = "/api/issues/{id}/branch/bundle", params(BranchQuery), responses((status = 200, content_type = "application/octet-stream")))]
async fn download_bundle(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
    Query(query): Query<BranchQuery>,
) -> Result<Response> {
    let located = app.query(actor, move |db, actor| branches::to_read(db, actor, &id, &query)).await?;
    Ok(relay::download(app, located.machine, located.bundle()).await?)
}

/// A file that a run without a repository produced, relayed from its machine.
#[utoipa::path(
    get,
    path = "/api/tasks/{id}/output",
    params(("id" = RunId, Path), OutputQuery),
    responses((status = 200, content_type = "application/octet-stream"))
)]
async fn download_output(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<RunId>,
    Query(query): Query<OutputQuery>,
) -> Result<Response> {
    let (machine, source) =
        app.query(actor, move |db, actor| branches::output(db, actor, id, query.path)).await?;
    Ok(relay::download(app, machine, source).await?)
}
