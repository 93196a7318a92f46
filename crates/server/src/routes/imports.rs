use axum::extract::{DefaultBodyLimit, FromRequest, Request, State};
use axum::http::StatusCode;
use bytes::Bytes;
use muster_api::{
    AnyId, FinishImport, FinishedImport, ImportBatch, ImportLookup, ImportReceipt, MAX_IMPORT_BYTES,
    StartImport, StartedImport,
};
use muster_core::{Actor, imports};

use super::{Routes, routes};
use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::{Refusal, Result};
use crate::extract::Json;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(import_records))
        .layer(DefaultBodyLimit::max(MAX_IMPORT_BYTES))
        .routes(routes!(start_import))
        .routes(routes!(look_up_imported))
        .routes(routes!(finish_import))
}

/// Start to bring another workspace's work into this one. For owners, as are the routes that follow.
#[utoipa::path(post, path = "/api/import/start", request_body = StartImport, responses((status = 201, body = StartedImport)))]
async fn start_import(
    State(app): State<App>,
    actor: Actor,
    request: Creation<StartImport>,
) -> Result<Created<StartedImport>> {
    request.run(&app, actor, imports::start).await
}

/// Bring up to 200 records, of up to 36 MiB in all. Sending one again makes no second.
#[utoipa::path(post, path = "/api/import/records", request_body = ImportBatch, responses((status = 200, body = Vec<ImportReceipt>)))]
async fn import_records(
    State(app): State<App>,
    actor: Actor,
    request: Request,
) -> Result<Json<Vec<ImportReceipt>>> {
    // Before so large a body is read.
    imports::require_owner(&actor)?;
    let body = Bytes::from_request(request, &app).await.map_err(|rejection| match rejection.status() {
        status @ StatusCode::PAYLOAD_TOO_LARGE => {
            Refusal::new(status, format!("the batch is over the limit of {} MiB", MAX_IMPORT_BYTES >> 20))
        }
        status => Refusal::new(status, rejection.body_text()),
    })?;
    let Json(batch) = Json::parse(&body)?;
    Ok(Json(app.command(actor, |tx, actor| imports::add(tx, actor, batch)).await?))
}

/// Those of the source's ids that have been brought.
#[utoipa::path(post, path = "/api/import/known", request_body = ImportLookup, responses((status = 200, body = Vec<AnyId>)))]
async fn look_up_imported(
    State(app): State<App>,
    actor: Actor,
    Json(lookup): Json<ImportLookup>,
) -> Result<Json<Vec<AnyId>>> {
    Ok(Json(app.query(actor, move |db, actor| imports::known(db, actor, &lookup)).await?))
}

/// End the import, and invite the people whose work it has brought.
#[utoipa::path(post, path = "/api/import/finish", request_body = FinishImport, responses((status = 201, body = FinishedImport)))]
async fn finish_import(
    State(app): State<App>,
    actor: Actor,
    request: Creation<FinishImport>,
) -> Result<Created<FinishedImport>> {
    let site = app.site();
    let finished =
        request.run(&app, actor, move |tx, actor, how| imports::finish(tx, actor, &site, &how)).await?;
    app.mail_queued.notify_one();
    Ok(finished)
}
