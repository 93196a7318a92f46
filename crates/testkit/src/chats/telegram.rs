//! Telegram's Bot API, as core.telegram.org/bots/api describes it.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use axum::{Json, Router};
use futures_util::FutureExt;
use muster_api::ChannelCredentials;
use serde_json::{Value, json};
use tokio::sync::{Mutex, watch};

use super::web::Arguments;
use super::{Line, Message, Post, Refusal, Room, Said, Upload, World};

const BOT_ID: u32 = 7_000_001;
const USERNAME: &str = "muster_bot";
/// A supergroup's id is below this.
const GROUPS: i64 = -1_000_000_000_000;
const MAX_TEXT_UNITS: usize = 4096;
const MAX_DOWNLOAD_BYTES: usize = 20 << 20;
const MAX_UPLOAD_BYTES: usize = 50 << 20;
const TAGS: [&str; 8] = ["a", "b", "blockquote", "code", "i", "pre", "s", "u"];

pub fn credentials(secret: &str) -> ChannelCredentials {
    ChannelCredentials::Telegram { bot_token: format!("{BOT_ID}:{secret}").into() }
}

pub fn routes(world: World) -> Router {
    Router::new()
        .route("/{token}/{method}", any(call))
        .route("/file/{token}/documents/{id}", get(download))
        .with_state(Arc::new(Telegram { world, queue: Mutex::default(), polls: watch::Sender::new(()) }))
}

struct Telegram {
    world: World,
    queue: Mutex<Queue>,
    /// A new poll ends the one before.
    polls: watch::Sender<()>,
}

#[derive(Default)]
struct Queue {
    /// A run of polls counts as one connection, which ends with one that fails or is given up.
    line: Option<Line>,
    /// What has been handed out and not confirmed, each with its `update_id`.
    updates: Vec<(u64, Said)>,
    last_id: u64,
}

type Shared = State<Arc<Telegram>>;
type Outcome<T = Value> = Result<T, (u16, &'static str)>;

async fn call(
    State(telegram): Shared,
    Path((token, method)): Path<(String, String)>,
    arguments: Arguments,
) -> Response {
    let mut parameters = json!({});
    let outcome = match &*method {
        _ if !telegram.accepts(&token) => Err((401, "Unauthorized")),
        "getMe" => Ok(json!({ "id": BOT_ID, "is_bot": true, "first_name": "Muster", "username": USERNAME })),
        "deleteWebhook" => Ok(true.into()),
        "getUpdates" => telegram.poll(&arguments).await,
        "getFile" => match telegram.file(arguments.text("file_id")) {
            None => Err((400, "Bad Request: invalid file_id")),
            Some(file) if file.bytes.len() > MAX_DOWNLOAD_BYTES => Err((400, "Bad Request: file is too big")),
            Some(_) => Ok(json!({ "file_path": format!("documents/{}", arguments.text("file_id")) })),
        },
        // Every group here has become a supergroup.
        _ if let Some(old) = arguments.json("chat_id").as_i64().filter(|id| (GROUPS..0).contains(id)) => {
            parameters["migrate_to_chat_id"] = (GROUPS + old).into();
            Err((400, "Bad Request: group chat was upgraded to a supergroup chat"))
        }
        "sendMessage" | "sendPhoto" | "sendDocument" => match telegram.world.admit() {
            Ok(()) => telegram.send(&method, &arguments),
            Err(Refusal::Outage) => Err((502, "Bad Gateway")),
            Err(Refusal::RateLimit { seconds }) => {
                parameters["retry_after"] = seconds.into();
                Err((429, "Too Many Requests: retry later"))
            }
        },
        _ => Err((404, "Not Found")),
    };
    match outcome {
        Ok(result) => Json(json!({ "ok": true, "result": result })).into_response(),
        Err((code, description)) => {
            let body = json!({ "ok": false, "error_code": code, "description": description, "parameters": parameters });
            (StatusCode::from_u16(code).unwrap(), Json(body)).into_response()
        }
    }
}

async fn download(
    State(telegram): Shared,
    Path((token, id)): Path<(String, String)>,
) -> Result<Vec<u8>, StatusCode> {
    telegram
        .file(&id)
        .filter(|_| telegram.accepts(&token))
        .map(|file| file.bytes)
        .ok_or(StatusCode::NOT_FOUND)
}

impl Telegram {
    fn accepts(&self, token: &str) -> bool {
        token.strip_prefix(&format!("bot{BOT_ID}:")).is_some_and(|secret| self.world.accepts(secret))
    }

    fn file(&self, id: &str) -> Option<Upload> {
        self.world.said(id.strip_prefix("file-")?.parse().ok()?)?.message.files.into_iter().next()
    }

    async fn poll(&self, arguments: &Arguments) -> Outcome {
        self.polls.send_replace(());
        let mut later_polls = self.polls.subscribe();
        let mut queue = self.queue.lock().await;
        let offset = arguments.json("offset").as_u64().unwrap_or(0);
        for (_, said) in queue.updates.extract_if(.., |(id, _)| *id < offset) {
            self.world.acknowledge(said.number);
        }
        let mut line = queue.line.take().unwrap_or_else(|| {
            // The new line delivers them again.
            queue.updates.clear();
            self.world.connect()
        });
        let wait = if queue.updates.is_empty() { arguments.json("timeout").as_u64().unwrap_or(0) } else { 0 };
        let mut next = tokio::select! {
            biased;
            said = line.next() => said,
            () = tokio::time::sleep(Duration::from_secs(wait)) => None,
            _ = later_polls.changed() => return Err((409, "Conflict: terminated by other getUpdates request")),
        };
        while let Some(said) = next {
            queue.last_id += 1;
            let id = queue.last_id;
            queue.updates.push((id, said));
            next = line.next().now_or_never().flatten();
        }
        if line.is_cut() {
            return Err((502, "Bad Gateway"));
        }
        queue.line = Some(line);
        Ok(queue
            .updates
            .iter()
            .map(|(id, said)| json!({ "update_id": id, "message": message(said) }))
            .collect())
    }

    fn send(&self, method: &str, arguments: &Arguments) -> Outcome {
        let chat = arguments.json("chat_id").as_i64().unwrap_or_default();
        let room = match (u32::try_from(chat), u32::try_from(GROUPS - chat)) {
            (Ok(person), _) if self.world.has_written(person) => Room::Direct(person),
            (Ok(1..), _) => return Err((403, "Forbidden: bot can't initiate conversation with a user")),
            (_, Ok(id)) => Room::Group { id, thread: arguments.text("message_thread_id").parse().ok() },
            _ => return Err((400, "Bad Request: chat not found")),
        };
        let text = arguments.text("text");
        let file = if method == "sendMessage" {
            let shown =
                if arguments.text("parse_mode") == "HTML" { without_markup(text) } else { Some(text.into()) };
            match shown.ok_or((400, "Bad Request: can't parse entities"))?.trim().encode_utf16().count() {
                0 => return Err((400, "Bad Request: message text is empty")),
                1..=MAX_TEXT_UNITS => None,
                _ => return Err((400, "Bad Request: message is too long")),
            }
        } else {
            Some(attached(if method == "sendPhoto" { "photo" } else { "document" }, arguments)?)
        };
        self.world.post(Post { room, text: text.to_owned(), file });
        let id = 1_000_000 + self.world.posts().len();
        Ok(json!({ "message_id": id, "date": 1_800_000_000, "chat": { "id": chat } }))
    }
}

fn attached(field: &str, arguments: &Arguments) -> Outcome<Upload> {
    let file = arguments.files.get(arguments.text(field).strip_prefix("attach://").unwrap_or(field));
    let file = file.ok_or((400, "Bad Request: there is no file in the request"))?;
    let is_picture = file.bytes.starts_with(b"\x89PNG") || file.bytes.starts_with(b"\xff\xd8");
    match file.bytes.len() {
        0 => Err((400, "Bad Request: file must be non-empty")),
        length if length > MAX_UPLOAD_BYTES => Err((413, "Request Entity Too Large")),
        _ if field == "photo" && !is_picture => Err((400, "Bad Request: IMAGE_PROCESS_FAILED")),
        _ => Ok(file.clone()),
    }
}

/// `None` if a tag is unknown, or not closed in order.
fn without_markup(html: &str) -> Option<String> {
    let mut pieces = html.split('<');
    let (mut shown, mut open) = (pieces.next()?.to_owned(), Vec::new());
    for piece in pieces {
        let (tag, text) = piece.split_once('>')?;
        match tag.strip_prefix('/') {
            Some(name) => drop(open.pop().filter(|last| *last == name)?),
            None => open.push(tag.split(' ').next().filter(|name| TAGS.contains(name))?),
        }
        shown.push_str(text);
    }
    open.is_empty().then(|| shown.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"))
}

fn message(said: &Said) -> Value {
    let Said { number, message: Message { from, room, text, mentions_bot, files } } = said;
    let from = json!({ "id": from, "is_bot": false, "first_name": "Person", "last_name": from.to_string() });
    let mut message = json!({ "message_id": number, "date": 1_700_000_000, "from": from });
    message["chat"] = match room {
        Room::Direct(person) => json!({ "id": person, "type": "private" }),
        Room::Group { id, .. } => {
            json!({ "id": GROUPS - i64::from(*id), "type": "supergroup", "title": "Team" })
        }
    };
    if let Room::Group { thread: Some(thread), .. } = room {
        message["message_thread_id"] = (*thread).into();
        message["is_topic_message"] = true.into();
    }

    let first_word = text.split(char::is_whitespace).next().unwrap_or_default();
    let (kind, head, rest) = match (text.starts_with('/'), mentions_bot) {
        (true, true) => {
            ("bot_command", format!("{first_word}@{USERNAME}"), text[first_word.len()..].to_owned())
        }
        (true, false) => ("bot_command", first_word.to_owned(), text[first_word.len()..].to_owned()),
        (false, true) => ("mention", format!("@{USERNAME}"), format!(" {text}")),
        (false, false) => ("", String::new(), text.clone()),
    };
    let (text_field, entities_field) =
        if files.is_empty() { ("text", "entities") } else { ("caption", "caption_entities") };
    message[text_field] = format!("{head}{rest}").into();
    if !head.is_empty() {
        message[entities_field] =
            json!([{ "type": kind, "offset": 0, "length": head.encode_utf16().count() }]);
    }

    assert!(files.len() <= 1, "a Telegram message has at most one file");
    if let Some(file) = files.first() {
        let id = format!("file-{number}");
        message["document"] = json!({ "file_id": id, "file_unique_id": id, "file_name": file.name, "mime_type": file.content_type });
    }
    message
}
