mod bindings;
mod import;

use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use muster_api::{
    PackedFile, PutSkillFile, RollBackSkill, Skill, SkillDiff, SkillDiffQuery, SkillFile, SkillFileId,
    SkillId, SkillSettings, SkillSummary, SkillVersion,
};
use muster_core::access::Daemon;
use muster_core::skills::versions;
use muster_core::{Actor, skills};

use super::{Routes, flagged, routes};
use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::Result;
use crate::extract::{Json, Path, Query};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_skills, create_skill))
        .routes(routes!(get_skill, update_skill, delete_skill))
        .routes(routes!(list_skill_files, put_skill_file))
        .routes(routes!(download_skill_file, delete_skill_file))
        .routes(routes!(list_skill_versions))
        .routes(routes!(compare_skill_versions))
        .routes(routes!(roll_back_skill))
        .routes(routes!(deliver_skill))
        .merge(bindings::routes())
        .merge(import::routes())
}

/// Every skill, without its text and files.
#[utoipa::path(get, path = "/api/skills", responses((status = 200, body = Vec<SkillSummary>)))]
async fn list_skills(State(app): State<App>, actor: Actor) -> Result<Json<Vec<SkillSummary>>> {
    Ok(Json(app.query(actor, skills::list).await?))
}

/// Write a skill.
#[utoipa::path(post, path = "/api/skills", request_body = SkillSettings, responses((status = 201, body = Skill)))]
async fn create_skill(
    State(app): State<App>,
    actor: Actor,
    request: Creation<SkillSettings>,
) -> Result<Created<Skill>> {
    request.run(&app, actor, skills::create).await
}

/// One skill.
#[utoipa::path(get, path = "/api/skills/{id}", params(("id" = SkillId, Path)), responses((status = 200, body = Skill)))]
async fn get_skill(State(app): State<App>, actor: Actor, Path(id): Path<SkillId>) -> Result<Json<Skill>> {
    Ok(Json(app.query(actor, move |db, actor| skills::get(db, actor, id)).await?))
}

/// Change a skill, as one new version.
#[utoipa::path(put, path = "/api/skills/{id}", params(("id" = SkillId, Path)), responses((status = 200, body = Skill)))]
async fn update_skill(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<SkillId>,
    Json(settings): Json<SkillSettings>,
) -> Result<Json<Skill>> {
    Ok(Json(app.command(actor, move |tx, actor| skills::update(tx, actor, id, settings)).await?))
}

/// Delete a skill with its versions, and detach it from the agents in its `used_by`.
#[utoipa::path(delete, path = "/api/skills/{id}", params(("id" = SkillId, Path)), responses((status = 204)))]
async fn delete_skill(State(app): State<App>, actor: Actor, Path(id): Path<SkillId>) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| skills::delete(tx, actor, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A skill's supporting files.
#[utoipa::path(
    get,
    path = "/api/skills/{id}/files",
    params(("id" = SkillId, Path)),
    responses((status = 200, body = Vec<SkillFile>))
)]
async fn list_skill_files(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<SkillId>,
) -> Result<Json<Vec<SkillFile>>> {
    Ok(Json(app.query(actor, move |db, actor| skills::get(db, actor, id)).await?.files))
}

/// Add or replace a supporting file.
#[utoipa::path(
    put,
    path = "/api/skills/{id}/files",
    params(("id" = SkillId, Path)),
    responses((status = 200, body = SkillFile))
)]
async fn put_skill_file(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<SkillId>,
    Json(file): Json<PutSkillFile>,
) -> Result<Json<SkillFile>> {
    Ok(Json(app.command(actor, move |tx, actor| skills::put_file(tx, actor, id, file)).await?))
}

/// A supporting file's bytes.
#[utoipa::path(
    get,
    path = "/api/skills/{id}/files/{file_id}",
    params(("id" = SkillId, Path), ("file_id" = SkillFileId, Path)),
    responses((status = 200, content_type = "application/octet-stream"))
)]
async fn download_skill_file(
    State(app): State<App>,
    actor: Actor,
    Path((id, file)): Path<(SkillId, SkillFileId)>,
) -> Result<Response> {
    let bytes = app.query(actor, move |db, actor| skills::file_bytes(db, actor, id, file)).await?;
    Ok(([(CONTENT_TYPE, "application/octet-stream"), (CONTENT_DISPOSITION, "attachment")], bytes)
        .into_response())
}

/// Remove a supporting file.
#[utoipa::path(
    delete,
    path = "/api/skills/{id}/files/{file_id}",
    params(("id" = SkillId, Path), ("file_id" = SkillFileId, Path)),
    responses((status = 204))
)]
async fn delete_skill_file(
    State(app): State<App>,
    actor: Actor,
    Path((id, file)): Path<(SkillId, SkillFileId)>,
) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| skills::delete_file(tx, actor, id, file)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A skill's newest 1,000 versions, with `X-Versions-Truncated` if it has more.
#[utoipa::path(
    get,
    path = "/api/skills/{id}/versions",
    params(("id" = SkillId, Path)),
    responses((status = 200, body = Vec<SkillVersion>))
)]
async fn list_skill_versions(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<SkillId>,
) -> Result<Response> {
    Ok(flagged(
        "x-versions-truncated",
        app.query(actor, move |db, actor| versions::list(db, actor, id)).await?,
    ))
}

/// What changed between two versions.
#[utoipa::path(
    get,
    path = "/api/skills/{id}/diff",
    params(("id" = SkillId, Path), SkillDiffQuery),
    responses((status = 200, body = SkillDiff))
)]
async fn compare_skill_versions(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<SkillId>,
    Query(query): Query<SkillDiffQuery>,
) -> Result<Json<SkillDiff>> {
    Ok(Json(app.query(actor, move |db, actor| versions::compare(db, actor, id, &query)).await?))
}

/// Make a new version that equals an earlier one.
#[utoipa::path(
    post,
    path = "/api/skills/{id}/rollback",
    params(("id" = SkillId, Path)),
    responses((status = 200, body = Skill))
)]
async fn roll_back_skill(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<SkillId>,
    Json(RollBackSkill { version }): Json<RollBackSkill>,
) -> Result<Json<Skill>> {
    Ok(Json(app.command(actor, move |tx, actor| versions::roll_back(tx, actor, id, version)).await?))
}

/// The files of a version that an order names. It takes a daemon's credential.
#[utoipa::path(
    get,
    path = "/api/daemon/skills/{id}/{version}",
    params(("id" = SkillId, Path), ("version" = i32, Path)),
    responses((status = 200, body = Vec<PackedFile>))
)]
async fn deliver_skill(
    State(app): State<App>,
    daemon: Daemon,
    Path((id, version)): Path<(SkillId, i32)>,
) -> Result<Json<Vec<PackedFile>>> {
    Ok(Json(app.read(move |db| skills::deliver(db, &daemon, id, version)).await?))
}
