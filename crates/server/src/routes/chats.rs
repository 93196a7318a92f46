use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use muster_api::{
    Chat, ChatHistory, ChatHistoryQuery, ChatId, ChatList, ChatMessage, ChatMessageQuery, ChatToIssue,
    CreateChat, Issue, SendChatMessage, UpdateChat,
};
use muster_core::{Actor, chats};

use super::{Routes, flagged, routes};
use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::Result;
use crate::extract::{Json, Path, Query};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_chats, create_chat))
        .routes(routes!(get_chat, update_chat, delete_chat))
        .routes(routes!(list_chat_messages, send_chat_message))
        .routes(routes!(stop_chat))
        .routes(routes!(resume_chat))
        .routes(routes!(chat_to_issue))
        .routes(routes!(get_chat_history))
        .routes(routes!(get_chat_thread))
}

/// The caller's chats.
#[utoipa::path(get, path = "/api/chats", responses((status = 200, body = ChatList)))]
async fn list_chats(State(app): State<App>, actor: Actor) -> Result<Json<ChatList>> {
    Ok(Json(app.query(actor, chats::list).await?))
}

/// Open a chat with an agent. Nothing runs until the first message.
#[utoipa::path(post, path = "/api/chats", request_body = CreateChat, responses((status = 201, body = Chat)))]
async fn create_chat(
    State(app): State<App>,
    actor: Actor,
    request: Creation<CreateChat>,
) -> Result<Created<Chat>> {
    request.run(&app, actor, chats::create).await
}

/// One of the caller's chats.
#[utoipa::path(get, path = "/api/chats/{id}", params(("id" = ChatId, Path)), responses((status = 200, body = Chat)))]
async fn get_chat(State(app): State<App>, actor: Actor, Path(id): Path<ChatId>) -> Result<Json<Chat>> {
    Ok(Json(app.query(actor, move |db, actor| chats::get(db, actor, id)).await?))
}

/// Rename a chat.
#[utoipa::path(patch, path = "/api/chats/{id}", params(("id" = ChatId, Path)), responses((status = 200, body = Chat)))]
async fn update_chat(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<ChatId>,
    Json(changes): Json<UpdateChat>,
) -> Result<Json<Chat>> {
    Ok(Json(app.command(actor, move |tx, actor| chats::update(tx, actor, id, changes)).await?))
}

/// Delete a chat for good, with its files and transcripts.
#[utoipa::path(delete, path = "/api/chats/{id}", params(("id" = ChatId, Path)), responses((status = 204)))]
async fn delete_chat(State(app): State<App>, actor: Actor, Path(id): Path<ChatId>) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| chats::delete(tx, actor, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A chat's newest messages, oldest first, with `X-Messages-Truncated` if there are older ones.
#[utoipa::path(
    get,
    path = "/api/chats/{id}/messages",
    params(("id" = ChatId, Path), ChatMessageQuery),
    responses((status = 200, body = Vec<ChatMessage>))
)]
async fn list_chat_messages(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<ChatId>,
    Query(query): Query<ChatMessageQuery>,
) -> Result<Response> {
    let messages = app.query(actor, move |db, actor| chats::messages(db, actor, id, &query)).await?;
    Ok(flagged("x-messages-truncated", messages))
}

/// Say something. What is said during a turn is answered by the next.
#[utoipa::path(
    post,
    path = "/api/chats/{id}/messages",
    params(("id" = ChatId, Path)),
    request_body = SendChatMessage,
    responses((status = 201, body = ChatMessage))
)]
async fn send_chat_message(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<ChatId>,
    request: Creation<SendChatMessage>,
) -> Result<Created<ChatMessage>> {
    request.run(&app, actor, move |tx, actor, message| chats::send(tx, actor, id, message)).await
}

/// Stop the turn in progress, if there is one.
#[utoipa::path(
    post,
    path = "/api/chats/{id}/stop",
    params(("id" = ChatId, Path)),
    responses((status = 200, body = Chat))
)]
async fn stop_chat(State(app): State<App>, actor: Actor, Path(id): Path<ChatId>) -> Result<Json<Chat>> {
    Ok(Json(app.command(actor, move |tx, actor| chats::stop(tx, actor, id)).await?))
}

/// Have the agent answer what a failed or stopped turn left unanswered.
#[utoipa::path(
    post,
    path = "/api/chats/{id}/resume",
    params(("id" = ChatId, Path)),
    responses((status = 200, body = Chat))
)]
async fn resume_chat(State(app): State<App>, actor: Actor, Path(id): Path<ChatId>) -> Result<Json<Chat>> {
    Ok(Json(app.command(actor, move |tx, actor| chats::resume(tx, actor, id)).await?))
}

/// Make an issue of a chat's conversation and files.
#[utoipa::path(
    post,
    path = "/api/chats/{id}/issue",
    params(("id" = ChatId, Path)),
    request_body = ChatToIssue,
    responses((status = 201, body = Issue))
)]
async fn chat_to_issue(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<ChatId>,
    request: Creation<ChatToIssue>,
) -> Result<Created<Issue>> {
    request.run(&app, actor, move |tx, actor, wanted| chats::to_issue(tx, actor, id, wanted)).await
}

/// For a chat's run: its conversation.
#[utoipa::path(get, path = "/api/chat/history", params(ChatHistoryQuery), responses((status = 200, body = ChatHistory)))]
async fn get_chat_history(
    State(app): State<App>,
    actor: Actor,
    Query(query): Query<ChatHistoryQuery>,
) -> Result<Json<ChatHistory>> {
    Ok(Json(app.query(actor, move |db, actor| chats::history(db, actor, &query)).await?))
}

/// For a chat's run: one thread of its conversation. A chat in Muster itself is all one thread.
#[utoipa::path(get, path = "/api/chat/thread", params(ChatHistoryQuery), responses((status = 200, body = ChatHistory)))]
async fn get_chat_thread(
    State(app): State<App>,
    actor: Actor,
    Query(query): Query<ChatHistoryQuery>,
) -> Result<Json<ChatHistory>> {
    Ok(Json(app.query(actor, move |db, actor| chats::history(db, actor, &query)).await?))
}
