//! A model on loopback that plays scripts, so that real agent CLIs run with no account.
//!
//! ```
//! use muster_testkit::{Model, Step};
//!
//! let model = Model::start();
//! model.script("Fix the rounding bug", [Step::shell("echo 2 > digits"), Step::say("Fixed.")]);
//! ```

mod anthropic;
mod chat;
mod dialect;
mod gemini;
mod log;
mod mcp;
mod openai;
mod script;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, RwLock};
use std::time::Instant;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use muster_api::{Timestamp, Tokens};
use serde_json::{Value, json};
use tokio::sync::{oneshot, watch};

use self::dialect::Dialect;
pub use self::log::Request;
pub use self::mcp::MCP_KEY;
use self::script::{Answer, Scripts};
pub use self::script::{Gate, Step};
use crate::eventually;

/// What every reply reports. A dialect with no price for writing the cache leaves that class out.
pub const TOKENS_PER_REPLY: Tokens =
    Tokens { input_tokens: 300, output_tokens: 70, cache_read_tokens: 1100, cache_write_tokens: 50 };

const DIALECTS: [&dyn Dialect; 4] =
    [&anthropic::Messages, &openai::Responses, &chat::Completions, &gemini::Contents];

/// Serves from a thread of its own until it is dropped.
pub struct Model {
    url: String,
    shared: Arc<Shared>,
    _alive: oneshot::Sender<()>,
}

#[derive(Default)]
struct Shared {
    scripts: RwLock<Scripts>,
    log: watch::Sender<Vec<Request>>,
}

impl Model {
    pub fn start() -> Self {
        Self::start_on(0).expect("a free port")
    }

    pub fn start_on(port: u16) -> std::io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        listener.set_nonblocking(true)?;
        let url = format!("http://{}", listener.local_addr()?);
        let shared = Arc::<Shared>::default();
        let app =
            Router::new().fallback(respond).layer(DefaultBodyLimit::disable()).with_state(shared.clone());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (alive, dropped) = oneshot::channel();
        std::thread::spawn(move || {
            runtime.block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener).expect("a listening socket");
                tokio::spawn(axum::serve(listener, app).into_future());
                let _ = dropped.await;
            })
        });
        Ok(Self { url, shared, _alive: alive })
    }

    /// Such as `http://127.0.0.1:4000`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Plays `steps` in every conversation whose newest user message contains `cue`. If a message
    /// has several cues, the script added last wins. The empty cue is for conversations with none.
    pub fn script(&self, cue: &str, steps: impl IntoIterator<Item = Step>) {
        self.shared.scripts.write().unwrap().add(cue, steps);
    }

    /// Every request so far, in order of arrival.
    pub fn requests(&self) -> Vec<Request> {
        self.shared.log.borrow().clone()
    }

    /// The requests that asked for an agent's next step, without side requests such as for a title.
    pub fn turns(&self) -> Vec<Request> {
        self.requests().into_iter().filter(Request::is_turn).collect()
    }

    /// Waits for the first turn that holds `text`.
    pub async fn turn_with(&self, text: &str) -> Request {
        let what = format!("a request to the model with {text:?}");
        eventually(&what, async || self.turns().into_iter().find(|turn| turn.contains(text))).await
    }

    /// Waits for request number `index`, counting from 0.
    pub async fn request(&self, index: usize) -> Request {
        let mut log = self.shared.log.subscribe();
        log.wait_for(|log| log.len() > index).await.expect("the model holds the log")[index].clone()
    }
}

async fn respond(State(shared): State<Arc<Shared>>, head: Parts, body: Bytes) -> Response {
    let arrived = Instant::now();
    let path = head.uri.path();
    let dialect = DIALECTS.into_iter().find(|dialect| path.ends_with(dialect.path()));
    let json: Value = serde_json::from_slice(&body).unwrap_or_default();
    let request = Request {
        arrived,
        path: path.to_owned(),
        headers: head.headers,
        size: body.len(),
        conversation: Arc::new(dialect.map(|dialect| dialect.read(&json)).unwrap_or_default()),
        body: Arc::new(json),
    };
    shared.log.send_modify(|log| log.push(request.clone()));

    if let Some(tool) = path.strip_prefix(mcp::PATH) {
        return mcp::respond(tool, &request);
    }
    let Some(dialect) = dialect.filter(|_| request.body.is_object()) else {
        return refuse(404, "not_found_error", &format!("the scripted model does not serve {path}"));
    };
    let due = shared.scripts.read().unwrap().due(&request.conversation);
    let reply = match due.play(dialect, &request.conversation.tools).await {
        Answer::Reply(reply) => reply,
        Answer::Error { status, kind, message } => return refuse(status, &kind, &message),
        Answer::OutOfQuota(resets_at) => return out_of_quota(resets_at),
    };
    let (whole, mut events) = dialect.write(&reply, request.model());
    if reply.cut_short {
        events.truncate(1);
    } else if request.body["stream"] != true && !path.contains(":stream") {
        return Json(whole).into_response();
    }
    ([(header::CONTENT_TYPE, "text/event-stream")], dialect.stream(&events)).into_response()
}

/// With both vendors' headers. Each CLI reads its own.
fn out_of_quota(resets_at: Timestamp) -> Response {
    let second = jiff::Timestamp::from(resets_at).as_second();
    let reset = second.to_string();
    let headers = [
        ("anthropic-ratelimit-unified-status", "rejected"),
        ("anthropic-ratelimit-unified-representative-claim", "five_hour"),
        ("anthropic-ratelimit-unified-reset", &reset),
        ("x-codex-primary-used-percent", "100"),
        ("x-codex-primary-window-minutes", "300"),
        ("x-codex-primary-reset-at", &reset),
    ];
    let error =
        json!({"type": "usage_limit_reached", "message": "The limit is reached.", "resets_at": second});
    (StatusCode::TOO_MANY_REQUESTS, headers, Json(json!({"type": "error", "error": error}))).into_response()
}

fn refuse(status: u16, kind: &str, message: &str) -> Response {
    let body = json!({"type": "error", "error": {"type": kind, "message": message, "code": status}});
    (StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_REQUEST), Json(body)).into_response()
}
