use axum::extract::{DefaultBodyLimit, FromRequest, Request, State};
use axum::http::StatusCode;
use bytes::Bytes;
use muster_api::{ApplyConfig, ConfigOutcome, ExportedConfig, MAX_CONFIG_BYTES};
use muster_core::{Actor, config};

use super::{Routes, routes};
use crate::app::App;
use crate::error::{Refusal, Result};
use crate::extract::Json;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(apply_config))
        .layer(DefaultBodyLimit::max(MAX_CONFIG_BYTES))
        .routes(routes!(export_config))
}

/// The workspace's statuses, labels, checks, skills, agents, squads and autopilots, without secrets.
#[utoipa::path(get, path = "/api/config", responses((status = 200, body = ExportedConfig)))]
async fn export_config(State(app): State<App>, actor: Actor) -> Result<Json<ExportedConfig>> {
    let site = app.public_url.clone();
    Ok(Json(app.query(actor, move |db, actor| config::export(db, actor, &site)).await?))
}

/// Make the workspace equal to a configuration, all or nothing. If the reply has `problems`, it was nothing.
#[utoipa::path(
    post,
    path = "/api/config/apply",
    request_body = ApplyConfig,
    responses((status = 200, body = ConfigOutcome))
)]
async fn apply_config(State(app): State<App>, actor: Actor, request: Request) -> Result<Json<ConfigOutcome>> {
    let body = Bytes::from_request(request, &app).await.map_err(|rejection| match rejection.status() {
        status @ StatusCode::PAYLOAD_TOO_LARGE => Refusal::new(
            status,
            format!("the configuration is over the limit of {} MiB", MAX_CONFIG_BYTES >> 20),
        ),
        status => Refusal::new(status, rejection.body_text()),
    })?;
    let (Json(wanted), site) = (Json::<ApplyConfig>::parse(&body)?, app.public_url.clone());
    Ok(Json(app.command(actor, move |tx, actor| config::apply(tx, actor, wanted, &site)).await?))
}
