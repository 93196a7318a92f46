use axum::extract::State;
use axum::http::StatusCode;
use muster_api::{Profile, ProfileId, ProfileList, ProfileSettings, WorkspaceId};
use muster_core::profiles;

use super::{Routes, routes};
use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::Result;
use crate::extract::{InPath, Json, Path};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_profiles, create_profile))
        .routes(routes!(update_profile, delete_profile))
}

/// Every runtime profile.
#[utoipa::path(
    get,
    path = "/api/workspaces/{id}/runtime-profiles",
    params(("id" = WorkspaceId, Path)),
    responses((status = 200, body = ProfileList))
)]
async fn list_profiles(State(app): State<App>, InPath(actor): InPath) -> Result<Json<ProfileList>> {
    Ok(Json(app.query(actor, profiles::list).await?))
}

/// Define a runtime. No machine runs it until its owner accepts it.
#[utoipa::path(
    post,
    path = "/api/workspaces/{id}/runtime-profiles",
    params(("id" = WorkspaceId, Path)),
    request_body = ProfileSettings,
    responses((status = 201, body = Profile))
)]
async fn create_profile(
    State(app): State<App>,
    InPath(actor): InPath,
    request: Creation<ProfileSettings>,
) -> Result<Created<Profile>> {
    request.run(&app, actor, profiles::create).await
}

/// Change a profile. A new command or new arguments must be accepted again.
#[utoipa::path(
    patch,
    path = "/api/workspaces/{id}/runtime-profiles/{profile_id}",
    params(("id" = WorkspaceId, Path), ("profile_id" = ProfileId, Path)),
    responses((status = 200, body = Profile))
)]
async fn update_profile(
    State(app): State<App>,
    InPath(actor): InPath,
    Path((_workspace, id)): Path<(WorkspaceId, ProfileId)>,
    Json(settings): Json<ProfileSettings>,
) -> Result<Json<Profile>> {
    Ok(Json(app.command(actor, move |tx, actor| profiles::update(tx, actor, id, settings)).await?))
}

/// Delete a profile that no agent uses.
#[utoipa::path(
    delete,
    path = "/api/workspaces/{id}/runtime-profiles/{profile_id}",
    params(("id" = WorkspaceId, Path), ("profile_id" = ProfileId, Path)),
    responses((status = 204))
)]
async fn delete_profile(
    State(app): State<App>,
    InPath(actor): InPath,
    Path((_workspace, id)): Path<(WorkspaceId, ProfileId)>,
) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| profiles::delete(tx, actor, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}
