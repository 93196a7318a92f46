use axum::extract::State;
use muster_api::{
    InboxCount, InboxList, InboxPreferences, InboxQuery, Subscriber, SubscriberChoice, Subscription,
    UpdateInbox, UpdateInboxPreferences,
};
use muster_core::inbox::{self, preferences};
use muster_core::{Actor, subscribers};

use super::{Routes, routes};
use crate::app::App;
use crate::error::Result;
use crate::extract::{Json, Path, Query};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_subscribers))
        .routes(routes!(subscribe))
        .routes(routes!(unsubscribe))
        .routes(routes!(list_inbox, update_inbox))
        .routes(routes!(count_inbox))
        .routes(routes!(get_inbox_preferences, update_inbox_preferences))
}

/// Who follows an issue.
#[utoipa::path(get, path = "/api/issues/{id}/subscribers", responses((status = 200, body = Vec<Subscriber>)))]
async fn list_subscribers(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
) -> Result<Json<Vec<Subscriber>>> {
    Ok(Json(app.query(actor, move |db, actor| subscribers::list(db, actor, &id)).await?))
}

/// Follow an issue, or have someone else follow it.
#[utoipa::path(post, path = "/api/issues/{id}/subscribe", request_body = SubscriberChoice, responses((status = 200, body = Subscription)))]
async fn subscribe(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
    Json(who): Json<Option<SubscriberChoice>>,
) -> Result<Json<Subscription>> {
    let who = who.unwrap_or_default();
    Ok(Json(app.command(actor, move |tx, actor| subscribers::subscribe(tx, actor, &id, who)).await?))
}

/// Stop following an issue. Mentions and assignments are still told of, but do not subscribe again.
#[utoipa::path(post, path = "/api/issues/{id}/unsubscribe", request_body = SubscriberChoice, responses((status = 200, body = Subscription)))]
async fn unsubscribe(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
    Json(who): Json<Option<SubscriberChoice>>,
) -> Result<Json<Subscription>> {
    let who = who.unwrap_or_default();
    Ok(Json(app.command(actor, move |tx, actor| subscribers::unsubscribe(tx, actor, &id, who)).await?))
}

/// A page of your inbox.
#[utoipa::path(get, path = "/api/inbox", params(InboxQuery), responses((status = 200, body = InboxList)))]
async fn list_inbox(
    State(app): State<App>,
    actor: Actor,
    Query(query): Query<InboxQuery>,
) -> Result<Json<InboxList>> {
    Ok(Json(app.query(actor, move |db, actor| inbox::list(db, actor, &query)).await?))
}

/// Mark entries as read or unread, archive them or snooze them.
#[utoipa::path(patch, path = "/api/inbox", responses((status = 200, body = InboxCount)))]
async fn update_inbox(
    State(app): State<App>,
    actor: Actor,
    Json(changes): Json<UpdateInbox>,
) -> Result<Json<InboxCount>> {
    Ok(Json(app.command(actor, move |tx, actor| inbox::update(tx, actor, changes)).await?))
}

/// How much in your inbox is unread, and how much needs you.
#[utoipa::path(get, path = "/api/inbox/count", responses((status = 200, body = InboxCount)))]
async fn count_inbox(State(app): State<App>, actor: Actor) -> Result<Json<InboxCount>> {
    Ok(Json(app.query(actor, inbox::count).await?))
}

/// What you are told of in this workspace.
#[utoipa::path(get, path = "/api/inbox/preferences", responses((status = 200, body = InboxPreferences)))]
async fn get_inbox_preferences(State(app): State<App>, actor: Actor) -> Result<Json<InboxPreferences>> {
    Ok(Json(app.query(actor, preferences::get).await?))
}

/// Choose what you are told of in this workspace.
#[utoipa::path(patch, path = "/api/inbox/preferences", responses((status = 200, body = InboxPreferences)))]
async fn update_inbox_preferences(
    State(app): State<App>,
    actor: Actor,
    Json(changes): Json<UpdateInboxPreferences>,
) -> Result<Json<InboxPreferences>> {
    Ok(Json(app.command(actor, move |tx, actor| preferences::update(tx, actor, changes)).await?))
}
