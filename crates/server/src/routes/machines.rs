use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use muster_api::daemon::{Enrolment, Join, MAX_FRAME_BYTES};
use muster_api::{
    CreateToken, IssuedToken, JoinToken, Machine, MachineId, PeriodQuery, Runtime, RuntimeActivity,
    RuntimeDeletion, RuntimeId, RuntimeUsage, UnbindAgents, UpdateMachine, UpdateRuntime,
};
use muster_core::access::Daemon;
use muster_core::runs::usage;
use muster_core::{Actor, machines, runtimes};

use super::{Routes, created, routes};
use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::Result;
use crate::extract::{Json, Path, Query};
use crate::link;
use crate::socket::{Socket, Upgrade};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_machines))
        .routes(routes!(update_machine, remove_machine))
        .routes(routes!(create_join_token))
        .routes(routes!(create_reusable_join_token))
        .routes(routes!(join))
        .routes(routes!(open_link))
        .routes(routes!(list_runtimes))
        .routes(routes!(update_runtime, delete_runtime))
        .routes(routes!(unbind_agents_and_delete_runtime))
        .routes(routes!(resume_runtime))
        .routes(routes!(runtime_usage))
        .routes(routes!(runtime_activity))
}

/// The computers that have joined.
#[utoipa::path(get, path = "/api/machines", responses((status = 200, body = Vec<Machine>)))]
async fn list_machines(State(app): State<App>, actor: Actor) -> Result<Json<Vec<Machine>>> {
    Ok(Json(app.query(actor, machines::list).await?))
}

/// Drain a computer, or let it take runs again.
#[utoipa::path(
    patch,
    path = "/api/machines/{id}",
    params(("id" = MachineId, Path)),
    responses((status = 200, body = Machine))
)]
async fn update_machine(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<MachineId>,
    Json(changes): Json<UpdateMachine>,
) -> Result<Json<Machine>> {
    Ok(Json(app.command(actor, move |tx, actor| machines::update(tx, actor, id, changes)).await?))
}

/// End a computer's credential and its runs.
#[utoipa::path(
    delete,
    path = "/api/machines/{id}",
    params(("id" = MachineId, Path)),
    responses((status = 204))
)]
async fn remove_machine(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<MachineId>,
) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| machines::remove(tx, actor, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Make a token with which one computer can join, within an hour.
#[utoipa::path(post, path = "/api/join-tokens", responses((status = 201, body = JoinToken)))]
async fn create_join_token(State(app): State<App>, actor: Actor) -> Result<(StatusCode, Json<JoinToken>)> {
    Ok(created(with_command(&app, app.command(actor, machines::create_join_token).await?)))
}

/// Make a token with which any number of computers can join, until it expires or is revoked among its maker's tokens.
#[utoipa::path(
    post,
    path = "/api/join-tokens/reusable",
    request_body = CreateToken,
    responses((status = 201, body = JoinToken))
)]
async fn create_reusable_join_token(
    State(app): State<App>,
    actor: Actor,
    request: Creation<CreateToken>,
) -> Result<Created<JoinToken>> {
    let here = app.clone();
    let token = request.run(&app, actor, move |tx, actor, token| {
        Ok(with_command(&here, machines::create_reusable_join_token(tx, actor, token)?))
    });
    let token = token.await?;
    app.publish_audit().await;
    Ok(token)
}

fn with_command(app: &App, issued: IssuedToken) -> JoinToken {
    let server = app.public_url.origin().ascii_serialization();
    let command = format!("muster daemon start --server-url {server} --join {}", issued.token.expose());
    JoinToken { token: issued.token, command: command.into(), expires_at: issued.details.expires_at }
}

/// Trade a join token for a daemon's credential.
#[utoipa::path(post, path = "/api/daemon/join", security(), responses((status = 201, body = Enrolment)))]
async fn join(State(app): State<App>, Json(join): Json<Join>) -> Result<(StatusCode, Json<Enrolment>)> {
    let token = join.token.clone();
    let lock = app.read(move |db| machines::join_lock(db, &token)).await?;
    Ok(created(app.write(lock, move |tx| machines::join(tx, join)).await?))
}

/// A daemon's WebSocket.
#[utoipa::path(get, path = "/api/daemon/link", responses((status = 101)))]
async fn open_link(State(app): State<App>, daemon: Daemon, upgrade: Upgrade) -> Result<Response> {
    Socket::accept(&app.clone(), upgrade, MAX_FRAME_BYTES, move |socket| link::serve(app, daemon, socket))
}

/// Every agent CLI and script on every machine.
#[utoipa::path(get, path = "/api/runtimes", responses((status = 200, body = Vec<Runtime>)))]
async fn list_runtimes(State(app): State<App>, actor: Actor) -> Result<Json<Vec<Runtime>>> {
    Ok(Json(app.query(actor, runtimes::list).await?))
}

/// Rename or share a runtime.
#[utoipa::path(
    patch,
    path = "/api/runtimes/{id}",
    params(("id" = RuntimeId, Path)),
    responses((status = 200, body = Runtime))
)]
async fn update_runtime(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<RuntimeId>,
    Json(changes): Json<UpdateRuntime>,
) -> Result<Json<Runtime>> {
    Ok(Json(app.command(actor, move |tx, actor| runtimes::update(tx, actor, id, changes)).await?))
}

/// Have a runtime that is held for its quota or its login try a run now.
#[utoipa::path(
    post,
    path = "/api/runtimes/{id}/resume",
    params(("id" = RuntimeId, Path)),
    responses((status = 200, body = Runtime))
)]
async fn resume_runtime(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<RuntimeId>,
) -> Result<Json<Runtime>> {
    Ok(Json(app.command(actor, move |tx, actor| runtimes::resume(tx, actor, id)).await?))
}

/// Delete a runtime that no agent uses. A daemon that still has the CLI will offer it anew.
#[utoipa::path(
    delete,
    path = "/api/runtimes/{id}",
    params(("id" = RuntimeId, Path)),
    responses((status = 200, body = RuntimeDeletion))
)]
async fn delete_runtime(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<RuntimeId>,
) -> Result<Json<RuntimeDeletion>> {
    Ok(Json(app.command(actor, move |tx, actor| runtimes::delete(tx, actor, id, &[])).await?))
}

/// Delete a runtime, cancel its runs and leave its agents without one.
#[utoipa::path(
    post,
    path = "/api/runtimes/{id}/unbind-agents-and-delete",
    params(("id" = RuntimeId, Path)),
    responses((status = 200, body = RuntimeDeletion))
)]
async fn unbind_agents_and_delete_runtime(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<RuntimeId>,
    Json(unbind): Json<UnbindAgents>,
) -> Result<Json<RuntimeDeletion>> {
    let expected = unbind.expected_active_agent_ids;
    Ok(Json(app.command(actor, move |tx, actor| runtimes::delete(tx, actor, id, &expected)).await?))
}

/// A runtime's tokens and cost, by day and model.
#[utoipa::path(
    get,
    path = "/api/runtimes/{id}/usage",
    params(("id" = RuntimeId, Path), PeriodQuery),
    responses((status = 200, body = Vec<RuntimeUsage>))
)]
async fn runtime_usage(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<RuntimeId>,
    Query(period): Query<PeriodQuery>,
) -> Result<Json<Vec<RuntimeUsage>>> {
    Ok(Json(app.query(actor, move |db, actor| usage::of_runtime(db, actor, id, &period)).await?))
}

/// A runtime's runs, by hour of the day.
#[utoipa::path(
    get,
    path = "/api/runtimes/{id}/activity",
    params(("id" = RuntimeId, Path), PeriodQuery),
    responses((status = 200, body = Vec<RuntimeActivity>))
)]
async fn runtime_activity(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<RuntimeId>,
    Query(period): Query<PeriodQuery>,
) -> Result<Json<Vec<RuntimeActivity>>> {
    Ok(Json(app.query(actor, move |db, actor| usage::activity(db, actor, id, &period)).await?))
}
