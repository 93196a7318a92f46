use axum::extract::multipart::MultipartError;
use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use bytes::Bytes;
use muster_api::daemon::{self, Reply, Source};
use muster_api::{
    CatalogueQuery, CatalogueSkill, ImportOutcome, ImportSkill, ImportStatus, MAX_SKILL_UPLOAD_BYTES,
    MachineId, MachineSkill, PackedFile, RefreshPreview, RefreshSkill, RequestId, Skill, SkillId,
    SkillSource,
};
use muster_core::idempotency::Keyed;
use muster_core::skills::import::{self, Package};
use muster_core::{Actor, Error, Tx};
use muster_integrations::skills::{self as sources, Found, Importer, Several};
use tokio::sync::Semaphore;

use crate::app::App;
use crate::error::{Refusal, Result};
use crate::extract::{Json, Path, Query};
use crate::relay;
use crate::routes::{Routes, routes};

const MAX_SEARCH_CHARS: usize = 200;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(import_skill))
        .layer(DefaultBodyLimit::max(MAX_SKILL_UPLOAD_BYTES))
        .routes(routes!(refresh_skill))
        .routes(routes!(preview_skill_refresh))
        .routes(routes!(search_skills))
        .routes(routes!(list_machine_skills))
}

/// Import a skill. A multipart form gives a `.skill`, `.zip` or SKILL.md as `file`, and may give
/// `skill` and `on_conflict`.
#[utoipa::path(
    post,
    path = "/api/skills/import",
    request_body(content((ImportSkill = "application/json"), ("multipart/form-data"))),
    responses(
        (status = 201, body = ImportOutcome),
        (status = 200, body = ImportOutcome, description = "Updated or skipped"),
        (status = 409, body = ImportOutcome, description = "The name is in use"),
    )
)]
async fn import_skill(
    State(app): State<App>,
    actor: Actor,
    request: Request,
) -> Result<(StatusCode, Json<ImportOutcome>)> {
    import::require_importer(&actor)?;
    let key = request.headers().get("idempotency-key").cloned();
    let (ImportSkill { url, files, machine_id, skill, on_conflict }, upload) = receive(request, &app).await?;
    let skill = skill.filter(|skill| !skill.is_empty());
    let source = url.map(|url| SkillSource { url: url.trim().to_owned(), skill: skill.clone() });

    let found = match (&source, upload, files, machine_id) {
        (Some(source), None, None, None) => in_turn(importer(&app).fetch(source)).await,
        (None, Some((name, bytes)), None, None) => in_turn(importer(&app).unpack(&name, bytes, skill)).await,
        (None, None, Some(files), None) => importer(&app).choose(files, skill).await,
        (None, None, None, Some(machine)) => {
            importer(&app).choose(snapshot(&app, &actor, machine, skill).await?, None).await
        }
        _ => return Err(Error::invalid("give exactly one of url, file, files and machine_id").into()),
    };
    let package = match found.map_err(anyhow::Error::downcast::<Several>) {
        Ok(found) => package(found).await?,
        Err(Ok(several)) => {
            let failed = ImportOutcome::new(ImportStatus::Failed, Some(several.to_string()));
            return Ok((StatusCode::BAD_REQUEST, Json(ImportOutcome { choices: several.0, ..failed })));
        }
        Err(Err(error)) => return Err(unusable(error).into()),
    };

    let on_conflict = on_conflict.unwrap_or_default();
    // A form's bytes differ each time that it is sent, so the skill stands for the request.
    let gist = format!("{} {on_conflict}", package.digest());
    let keyed =
        key.map(|key| Keyed::new(key.as_bytes(), "/api/skills/import", gist.as_bytes())).transpose()?;
    let stored = app.command(actor, move |tx, actor| {
        let store = |tx: &mut Tx| import::store(tx, actor, package, source, on_conflict);
        match keyed {
            Some(keyed) => {
                serde_json::from_str(keyed.once(tx, actor, store)?.expose()).map_err(Error::internal)
            }
            None => store(tx),
        }
    });
    let outcome = stored.await?;
    let status = match outcome.status {
        ImportStatus::Created => StatusCode::CREATED,
        ImportStatus::Updated | ImportStatus::Skipped => StatusCode::OK,
        ImportStatus::Conflict => StatusCode::CONFLICT,
        ImportStatus::Failed => StatusCode::FORBIDDEN,
    };
    Ok((status, Json(outcome)))
}

/// Read a skill from its source again. It keeps its name and its agents.
#[utoipa::path(
    post,
    path = "/api/skills/{id}/refresh",
    params(("id" = SkillId, Path)),
    request_body = RefreshSkill,
    responses((status = 200, body = Skill))
)]
async fn refresh_skill(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<SkillId>,
    request: Request,
) -> Result<Json<Skill>> {
    let body = crate::extract::body(request, &app).await?;
    let refresh: Option<RefreshSkill> = if body.is_empty() { None } else { Json::parse(&body)?.0 };
    let expected = refresh.and_then(|refresh| refresh.expected_digest);
    let package = latest(&app, &actor, id).await?;
    Ok(Json(app.command(actor, move |tx, actor| import::refresh(tx, actor, id, package, expected)).await?))
}

/// What a refresh would change.
#[utoipa::path(
    post,
    path = "/api/skills/{id}/refresh/preview",
    params(("id" = SkillId, Path)),
    responses((status = 200, body = RefreshPreview))
)]
async fn preview_skill_refresh(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<SkillId>,
) -> Result<Json<RefreshPreview>> {
    let package = latest(&app, &actor, id).await?;
    Ok(Json(app.query(actor, move |db, actor| import::preview(db, actor, id, package)).await?))
}

/// Search ClawHub and Skills.sh.
#[utoipa::path(
    get,
    path = "/api/skills/search",
    params(CatalogueQuery),
    responses((status = 200, body = Vec<CatalogueSkill>))
)]
async fn search_skills(
    State(app): State<App>,
    actor: Actor,
    Query(CatalogueQuery { q }): Query<CatalogueQuery>,
) -> Result<Json<Vec<CatalogueSkill>>> {
    import::require_importer(&actor)?;
    if !(1..=MAX_SEARCH_CHARS).contains(&q.trim().chars().count()) {
        return Err(Error::invalid(format_args!("q must have 1 to {MAX_SEARCH_CHARS} characters")).into());
    }
    let found = sources::search(&app.config.skill_sources, q.trim()).await;
    found.map(Json).map_err(|error| Refusal::new(StatusCode::BAD_GATEWAY, error))
}

/// The skills that the caller keeps on a machine of their own.
#[utoipa::path(
    get,
    path = "/api/machines/{id}/skills",
    params(("id" = MachineId, Path)),
    responses((status = 200, body = Vec<MachineSkill>))
)]
async fn list_machine_skills(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<MachineId>,
) -> Result<Json<Vec<MachineSkill>>> {
    app.query(actor, move |db, actor| import::require_own_machine(db, actor, id)).await?;
    match relay::ask(&app, id, daemon::Request::Skills).await? {
        Ok(Reply::Skills(found)) => Ok(Json(found.into_iter().map(import::on_machine).collect())),
        other => Err(relay::unwanted(other).into()),
    }
}

/// The request's fields, and the name and bytes of the file that came with them.
async fn receive(request: Request, app: &App) -> Result<(ImportSkill, Option<(String, Bytes)>)> {
    let content_type = request.headers().get(CONTENT_TYPE);
    if !content_type.is_some_and(|kind| kind.as_bytes().starts_with(b"multipart/")) {
        let body = Bytes::from_request(request, app).await;
        return Ok((Json::parse(&body.map_err(|error| unread(error.status(), error.body_text()))?)?.0, None));
    }
    let form = Multipart::from_request(request, app).await;
    let mut form = form.map_err(|error| unread(error.status(), error.body_text()))?;
    let broken = |error: MultipartError| unread(error.status(), error.body_text());
    let (mut fields, mut upload) = (serde_json::Map::new(), None);
    while let Some(field) = form.next_field().await.map_err(broken)? {
        match field.name().unwrap_or_default().to_owned() {
            name if name == "file" => {
                upload = Some((
                    field.file_name().unwrap_or_default().to_owned(),
                    field.bytes().await.map_err(broken)?,
                ));
            }
            name => drop(fields.insert(name, field.text().await.map_err(broken)?.into())),
        }
    }
    Ok((Json::parse(serde_json::Value::from(fields).to_string().as_bytes())?.0, upload))
}

fn unread(status: StatusCode, cause: String) -> Refusal {
    match status {
        StatusCode::PAYLOAD_TOO_LARGE => Refusal::new(
            status,
            format!("the upload is over the limit of {} MiB", MAX_SKILL_UPLOAD_BYTES >> 20),
        ),
        _ => Refusal::new(status, cause),
    }
}

async fn snapshot(
    app: &App,
    actor: &Actor,
    machine: MachineId,
    path: Option<String>,
) -> Result<Vec<PackedFile>> {
    app.query(actor.clone(), move |db, actor| import::require_own_machine(db, actor, machine)).await?;
    let path = path.ok_or_else(|| Error::invalid("skill is required with machine_id"))?;
    let (source, mut json) = (Source::Skill { transfer: RequestId::random(), path }, Vec::new());
    while json.len() <= MAX_SKILL_UPLOAD_BYTES {
        let (bytes, total) = relay::chunk(app, machine, &source, json.len() as u64).await?;
        json.extend(bytes);
        if json.len() as u64 >= total {
            break;
        }
    }
    Ok(Json::parse(&json)?.0)
}

async fn latest(app: &App, actor: &Actor, id: SkillId) -> Result<Package> {
    let source =
        app.query(actor.clone(), move |db, actor| import::source(db, actor, id)).await?.ok_or_else(|| {
            let sentence =
                "this skill was not imported from an address, so there is nothing to refresh it from";
            Refusal::new(StatusCode::UNPROCESSABLE_ENTITY, sentence)
        })?;
    package(in_turn(importer(app).fetch(&source)).await.map_err(unusable)?).await
}

/// For work that a small request can make large.
async fn in_turn<T>(work: impl Future<Output = T>) -> T {
    static TURNS: Semaphore = Semaphore::const_new(4);
    let _turn = TURNS.acquire().await;
    work.await
}

fn importer(app: &App) -> Importer<'_> {
    Importer { settings: &app.config.skill_sources, name_of: import::declared_name }
}

async fn package(Found { folder, files }: Found) -> Result<Package> {
    Ok(tokio::task::spawn_blocking(move || Package::read(&folder, files))
        .await
        .map_err(Error::internal)??)
}

fn unusable(error: anyhow::Error) -> Error {
    Error::invalid(format_args!("{error:#}"))
}
