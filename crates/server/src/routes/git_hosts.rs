use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use muster_api::hosting::Connection;
use muster_api::{
    CreateGitHost, GitHost, GitHostId, GitHostWithSecret, ProjectId, PullRequestList, PullRequestSettings,
    UpdateGitHost, UpdatePullRequestSettings,
};
use muster_core::git_hosts::{self, rounds, settings};
use muster_core::{Actor, Error, Lock};
use muster_integrations::git_hosts::{Host, Memory, webhook};
use tokio::time::timeout;

use super::{Routes, routes};
use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::Result;
use crate::extract::{Json, Path, body};
use crate::hub::Topic;

/// Less than a client waits.
const PATIENCE: Duration = Duration::from_secs(50);

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_git_hosts, create_git_host))
        .routes(routes!(update_git_host, delete_git_host))
        .routes(routes!(rotate_git_host_secret))
        .routes(routes!(sync_git_host))
        .routes(routes!(receive_git_webhook))
        .routes(routes!(list_pull_requests))
        .routes(routes!(get_pull_request_settings, update_pull_request_settings))
}

/// The workspace's connections to Git hosts.
#[utoipa::path(get, path = "/api/git-hosts", responses((status = 200, body = Vec<GitHost>)))]
async fn list_git_hosts(State(app): State<App>, actor: Actor) -> Result<Json<Vec<GitHost>>> {
    let server = app.public_url.clone();
    Ok(Json(app.query(actor, move |db, actor| git_hosts::list(db, actor, &server)).await?))
}

/// Connect a Git host, if it takes the credentials.
#[utoipa::path(
    post,
    path = "/api/git-hosts",
    request_body = CreateGitHost,
    responses((status = 201, body = GitHostWithSecret))
)]
async fn create_git_host(
    State(app): State<App>,
    actor: Actor,
    request: Creation<CreateGitHost>,
) -> Result<Created<GitHostWithSecret>> {
    let new = request.input.clone();
    let connection = app.query(actor.clone(), move |db, actor| git_hosts::check_new(db, actor, new)).await?;
    let (account, server) = (account(&app, connection.clone()).await?, app.public_url.clone());
    request
        .run(&app, actor, move |tx, actor, _| git_hosts::create(tx, actor, connection, &account, &server))
        .await
}

/// Replace a connection's credentials, if the host takes the new ones.
#[utoipa::path(
    patch,
    path = "/api/git-hosts/{id}",
    params(("id" = GitHostId, Path)),
    responses((status = 200, body = GitHost))
)]
async fn update_git_host(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<GitHostId>,
    Json(UpdateGitHost { credentials }): Json<UpdateGitHost>,
) -> Result<Json<GitHost>> {
    let connection = app
        .query(actor.clone(), move |db, actor| git_hosts::check_change(db, actor, id, credentials))
        .await?;
    let account = account(&app, connection.clone()).await?;
    app.command(actor.clone(), move |tx, actor| git_hosts::update(tx, actor, id, &connection, &account))
        .await?;
    get(&app, actor, id).await
}

/// Remove a connection, and its pull requests from their issues.
#[utoipa::path(delete, path = "/api/git-hosts/{id}", params(("id" = GitHostId, Path)), responses((status = 204)))]
async fn delete_git_host(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<GitHostId>,
) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| git_hosts::delete(tx, actor, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Replace the secret that the host's webhooks must have.
#[utoipa::path(
    post,
    path = "/api/git-hosts/{id}/rotate-webhook-secret",
    params(("id" = GitHostId, Path)),
    responses((status = 200, body = GitHostWithSecret))
)]
async fn rotate_git_host_secret(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<GitHostId>,
) -> Result<Json<GitHostWithSecret>> {
    let server = app.public_url.clone();
    Ok(Json(
        app.command(actor, move |tx, actor| git_hosts::rotate_webhook_secret(tx, actor, id, &server)).await?,
    ))
}

/// Ask the host now. The reply comes when that is done, or after 50 seconds.
#[utoipa::path(
    post,
    path = "/api/git-hosts/{id}/sync",
    params(("id" = GitHostId, Path)),
    responses((status = 200, body = GitHost))
)]
async fn sync_git_host(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<GitHostId>,
) -> Result<Json<GitHost>> {
    let mut wakes = app.hub.subscribe(Topic::GitHosts);
    app.command(actor.clone(), move |tx, actor| rounds::hurry(tx, actor, id)).await?;
    let done = async {
        while app.query(actor.clone(), move |db, actor| rounds::is_busy(db, actor, id)).await? {
            wakes.changed().await.map_err(Error::internal)?;
        }
        Ok::<_, Error>(())
    };
    timeout(PATIENCE, done).await.unwrap_or(Ok(()))?;
    get(&app, actor, id).await
}

/// For the host: a webhook, signed with the connection's secret.
#[utoipa::path(
    post,
    path = "/api/webhooks/git/{id}",
    params(("id" = GitHostId, Path)),
    security(()),
    responses((status = 204))
)]
async fn receive_git_webhook(
    State(app): State<App>,
    Path(id): Path<GitHostId>,
    request: Request,
) -> Result<StatusCode> {
    let (workspace, provider, secret) =
        app.write(Lock::Nothing, move |tx| git_hosts::webhook_secret(tx, id)).await?;
    let headers = request.headers().clone();
    let body = body(request, &app).await?;
    if !webhook::is_genuine(provider, &secret, &headers, &body) {
        let refusal = Error::unauthenticated("the webhook does not have the connection's secret");
        return Err(refusal
            .hint("`muster git-host rotate-secret` gives a new one to put in at the host.")
            .into());
    }
    let hint = webhook::hint(&body);
    app.write(Lock::Workspace(workspace), move |tx| rounds::hear(tx, workspace, id, hint)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The pull requests that name an issue.
#[utoipa::path(get, path = "/api/issues/{id}/pull-requests", responses((status = 200, body = PullRequestList)))]
async fn list_pull_requests(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
) -> Result<Json<PullRequestList>> {
    Ok(Json(app.query(actor, move |db, actor| git_hosts::of_issue(db, actor, &id)).await?))
}

/// What a project lets Muster do with pull requests.
#[utoipa::path(
    get,
    path = "/api/projects/{id}/pull-request-settings",
    params(("id" = ProjectId, Path)),
    responses((status = 200, body = PullRequestSettings))
)]
async fn get_pull_request_settings(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<ProjectId>,
) -> Result<Json<PullRequestSettings>> {
    Ok(Json(app.query(actor, move |db, actor| settings::get(db, actor, id)).await?))
}

/// Change what a project lets Muster do with pull requests.
#[utoipa::path(
    patch,
    path = "/api/projects/{id}/pull-request-settings",
    params(("id" = ProjectId, Path)),
    responses((status = 200, body = PullRequestSettings))
)]
async fn update_pull_request_settings(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<ProjectId>,
    Json(changes): Json<UpdatePullRequestSettings>,
) -> Result<Json<PullRequestSettings>> {
    Ok(Json(app.command(actor, move |tx, actor| settings::update(tx, actor, id, changes)).await?))
}

async fn account(app: &App, connection: Connection) -> muster_core::Result<String> {
    let asked = async {
        Host::connect(connection, &app.config.allowed_git_hosts, Memory::default()).await?.account().await
    };
    asked
        .await
        .map_err(|trouble| Error::invalid(format_args!("the url and credentials do not work: {trouble}")))
}

async fn get(app: &App, actor: Actor, id: GitHostId) -> Result<Json<GitHost>> {
    let server = app.public_url.clone();
    Ok(Json(app.query(actor, move |db, actor| git_hosts::get(db, actor, id, &server)).await?))
}
