use axum::extract::State;
use axum::http::StatusCode;
use muster_api::{
    Comment, Delegation, Evaluated, Evaluation, FinishLeading, Run, Squad, SquadId, SquadMember,
    SquadMembership, SquadQuery, SquadSettings,
};
use muster_core::runs::lead;
use muster_core::squads::members;
use muster_core::{Actor, squads};

use super::{Routes, routes};
use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::Result;
use crate::extract::{Json, Path, Query};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_squads, create_squad))
        .routes(routes!(get_squad, update_squad, archive_squad))
        .routes(routes!(list_squad_members, add_squad_member, remove_squad_member))
        .routes(routes!(set_squad_role))
        .routes(routes!(delegate))
        .routes(routes!(finish_leading))
        .routes(routes!(record_evaluation))
}

/// The workspace's squads, oldest first.
#[utoipa::path(get, path = "/api/squads", params(SquadQuery), responses((status = 200, body = Vec<Squad>)))]
async fn list_squads(
    State(app): State<App>,
    actor: Actor,
    Query(query): Query<SquadQuery>,
) -> Result<Json<Vec<Squad>>> {
    Ok(Json(app.query(actor, move |db, actor| squads::list(db, actor, &query)).await?))
}

/// Make a squad. It takes the right to run its leader.
#[utoipa::path(
    post,
    path = "/api/squads",
    request_body = SquadSettings,
    responses((status = 201, body = Squad))
)]
async fn create_squad(
    State(app): State<App>,
    actor: Actor,
    request: Creation<SquadSettings>,
) -> Result<Created<Squad>> {
    request.run(&app, actor, squads::create).await
}

/// One squad.
#[utoipa::path(
    get,
    path = "/api/squads/{id}",
    params(("id" = SquadId, Path)),
    responses((status = 200, body = Squad))
)]
async fn get_squad(State(app): State<App>, actor: Actor, Path(id): Path<SquadId>) -> Result<Json<Squad>> {
    Ok(Json(app.query(actor, move |db, actor| squads::get(db, actor, id)).await?))
}

/// Change a squad.
#[utoipa::path(
    put,
    path = "/api/squads/{id}",
    params(("id" = SquadId, Path)),
    responses((status = 200, body = Squad))
)]
async fn update_squad(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<SquadId>,
    Json(input): Json<SquadSettings>,
) -> Result<Json<Squad>> {
    Ok(Json(app.command(actor, move |tx, actor| squads::update(tx, actor, id, input)).await?))
}

/// Archive a squad, and hand its issues to its leader.
#[utoipa::path(delete, path = "/api/squads/{id}", params(("id" = SquadId, Path)), responses((status = 204)))]
async fn archive_squad(State(app): State<App>, actor: Actor, Path(id): Path<SquadId>) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| squads::archive(tx, actor, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A squad's members, the leader first.
#[utoipa::path(
    get,
    path = "/api/squads/{id}/members",
    params(("id" = SquadId, Path)),
    responses((status = 200, body = Vec<SquadMember>))
)]
async fn list_squad_members(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<SquadId>,
) -> Result<Json<Vec<SquadMember>>> {
    Ok(Json(app.query(actor, move |db, actor| members::list(db, actor, id)).await?))
}

/// Add an agent or a person.
#[utoipa::path(
    post,
    path = "/api/squads/{id}/members",
    params(("id" = SquadId, Path)),
    request_body = SquadMembership,
    responses((status = 201, body = SquadMember))
)]
async fn add_squad_member(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<SquadId>,
    request: Creation<SquadMembership>,
) -> Result<Created<SquadMember>> {
    request.run(&app, actor, move |tx, actor, input| members::add(tx, actor, id, input)).await
}

/// Remove a member other than the leader.
#[utoipa::path(
    delete,
    path = "/api/squads/{id}/members",
    params(("id" = SquadId, Path)),
    responses((status = 204))
)]
async fn remove_squad_member(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<SquadId>,
    Json(input): Json<SquadMembership>,
) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| members::remove(tx, actor, id, &input)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Change a member's role.
#[utoipa::path(
    patch,
    path = "/api/squads/{id}/members/role",
    params(("id" = SquadId, Path)),
    responses((status = 200, body = SquadMember))
)]
async fn set_squad_role(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<SquadId>,
    Json(input): Json<SquadMembership>,
) -> Result<Json<SquadMember>> {
    Ok(Json(app.command(actor, move |tx, actor| members::set_role(tx, actor, id, input)).await?))
}

/// For a leader's run: say who does what and why.
#[utoipa::path(
    post,
    path = "/api/run/delegate",
    request_body = Delegation,
    responses((status = 201, body = Comment))
)]
async fn delegate(
    State(app): State<App>,
    actor: Actor,
    request: Creation<Delegation>,
) -> Result<Created<Comment>> {
    request.run(&app, actor, lead::delegate).await
}

/// For a leader's run: send the squad's issue to review once the run ends.
#[utoipa::path(post, path = "/api/run/finish", responses((status = 200, body = Run)))]
async fn finish_leading(
    State(app): State<App>,
    actor: Actor,
    Json(input): Json<FinishLeading>,
) -> Result<Json<Run>> {
    Ok(Json(app.command(actor, move |tx, actor| lead::finish(tx, actor, input)).await?))
}

/// For a leader's run: put its reasoning on the timeline.
#[utoipa::path(
    post,
    path = "/api/issues/{id}/squad-evaluated",
    request_body = Evaluation,
    responses((status = 201, body = Evaluated))
)]
async fn record_evaluation(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
    request: Creation<Evaluation>,
) -> Result<Created<Evaluated>> {
    request.run(&app, actor, move |tx, actor, input| lead::evaluate(tx, actor, &id, input)).await
}
