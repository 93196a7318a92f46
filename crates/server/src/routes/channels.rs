use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use muster_api::{
    Bot, BotId, ChannelCredentials, ChannelLink, ChannelLinkId, CreateBot, LinkCode, LinkRequest,
    LinkRequestId, UpdateBot,
};
use muster_core::channels::{self, Proven, links};
use muster_core::{Actor, Error};
use muster_integrations::channels::Fault;
use tokio::time::timeout;

use super::{Routes, routes};
use crate::app::App;
use crate::bots;
use crate::creation::{Created, Creation};
use crate::error::{Refusal, Result};
use crate::extract::{Json, Path};

/// Less than a client waits.
const PATIENCE: Duration = Duration::from_secs(25);

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_bots, create_bot))
        .routes(routes!(update_bot, delete_bot))
        .routes(routes!(check_bot))
        .routes(routes!(list_channel_links))
        .routes(routes!(delete_channel_link))
        .routes(routes!(get_link_request))
        .routes(routes!(create_link_code))
}

/// The workspace's bots on chat platforms, and how each is doing.
#[utoipa::path(get, path = "/api/bots", responses((status = 200, body = Vec<Bot>)))]
async fn list_bots(State(app): State<App>, actor: Actor) -> Result<Json<Vec<Bot>>> {
    Ok(Json(app.query(actor, channels::list).await?))
}

/// Give an agent a bot, if its platform takes the credentials.
#[utoipa::path(post, path = "/api/bots", request_body = CreateBot, responses((status = 201, body = Bot)))]
async fn create_bot(
    State(app): State<App>,
    actor: Actor,
    request: Creation<CreateBot>,
) -> Result<Created<Bot>> {
    let new = request.input.clone();
    let credentials = app.query(actor.clone(), move |db, actor| channels::check_new(db, actor, &new)).await?;
    let proven = prove(&app, credentials).await.map_err(refusal)?;
    request.run(&app, actor, move |tx, actor, new| channels::create(tx, actor, &new, &proven)).await
}

/// Change a bot's project, or its credentials if the platform takes the new ones.
#[utoipa::path(patch, path = "/api/bots/{id}", params(("id" = BotId, Path)), responses((status = 200, body = Bot)))]
async fn update_bot(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<BotId>,
    Json(changes): Json<UpdateBot>,
) -> Result<Json<Bot>> {
    let asked = changes.clone();
    let credentials =
        app.query(actor.clone(), move |db, actor| channels::check_change(db, actor, id, &asked));
    let proven = match credentials.await? {
        Some(credentials) => Some(prove(&app, credentials).await.map_err(refusal)?),
        None => None,
    };
    Ok(Json(app.command(actor, move |tx, actor| channels::update(tx, actor, id, &changes, proven)).await?))
}

/// Remove a bot. People keep their chats with it.
#[utoipa::path(delete, path = "/api/bots/{id}", params(("id" = BotId, Path)), responses((status = 204)))]
async fn delete_bot(State(app): State<App>, actor: Actor, Path(id): Path<BotId>) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| channels::delete(tx, actor, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Try a bot's credentials now. If they work and it was waiting to reconnect, it does so at once.
#[utoipa::path(
    post,
    path = "/api/bots/{id}/check",
    params(("id" = BotId, Path)),
    responses((status = 200, body = Bot))
)]
async fn check_bot(State(app): State<App>, actor: Actor, Path(id): Path<BotId>) -> Result<Json<Bot>> {
    let credentials =
        app.command(actor.clone(), move |tx, actor| channels::stored_credentials(tx, actor, id));
    let fault = match credentials.await? {
        Some(credentials) => prove(&app, credentials).await.err(),
        None => None,
    };
    let rejection = match &fault {
        None => None,
        Some(Fault::Rejected(why)) => Some(why.clone()),
        Some(other) => return Err(refusal(other.clone())),
    };
    let bot =
        app.command(actor, move |tx, actor| channels::checked(tx, actor, id, rejection.as_deref())).await?;
    fault.map_or(Ok(Json(bot)), |fault| Err(refusal(fault)))
}

/// The accounts on chat platforms that act as the caller, or for an admin as anyone.
#[utoipa::path(get, path = "/api/channel-links", responses((status = 200, body = Vec<ChannelLink>)))]
async fn list_channel_links(State(app): State<App>, actor: Actor) -> Result<Json<Vec<ChannelLink>>> {
    Ok(Json(app.query(actor, links::list).await?))
}

/// Stop an account on a chat platform from acting as a member.
#[utoipa::path(
    delete,
    path = "/api/channel-links/{id}",
    params(("id" = ChannelLinkId, Path)),
    responses((status = 204))
)]
async fn delete_channel_link(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<ChannelLinkId>,
) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| links::delete(tx, actor, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Who is asking to be linked. The id is in the address that a bot gave them.
#[utoipa::path(
    get,
    path = "/api/link-requests/{id}",
    params(("id" = LinkRequestId, Path)),
    responses((status = 200, body = LinkRequest))
)]
async fn get_link_request(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<LinkRequestId>,
) -> Result<Json<LinkRequest>> {
    Ok(Json(app.query(actor, move |db, actor| links::request(db, actor, id)).await?))
}

/// A code that links the request's sender to the caller, once that sender gives it to the bot.
#[utoipa::path(
    post,
    path = "/api/link-requests/{id}/code",
    params(("id" = LinkRequestId, Path)),
    responses((status = 200, body = LinkCode))
)]
async fn create_link_code(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<LinkRequestId>,
) -> Result<Json<LinkCode>> {
    Ok(Json(app.command(actor, move |tx, actor| links::issue_code(tx, actor, id)).await?))
}

async fn prove(app: &App, credentials: ChannelCredentials) -> Result<Proven, Fault> {
    let transport = bots::transport(app, &credentials)?;
    let silent = |_| Fault::Passing(format!("{} did not answer", credentials.platform().title()));
    let identity = timeout(PATIENCE, transport.check()).await.map_err(silent)??;
    Ok(Proven { credentials, remote_id: identity.id, name: identity.name })
}

fn refusal(fault: Fault) -> Refusal {
    let verdict = if matches!(fault, Fault::Rejected(_)) { "do not work" } else { "could not be tried" };
    Error::invalid(format_args!("the credentials {verdict}: {fault}")).into()
}
