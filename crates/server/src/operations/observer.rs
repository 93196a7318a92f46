//! Gives each request an id, and logs and counts it by its route. A path or query may hold a secret.

use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderName, HeaderValue};
use axum::middleware::Next;
use axum::response::Response;
use muster_core::Tally;

use super::probes;
use crate::app::App;

/// The target of the line for each request.
pub const REQUEST_LOG: &str = "muster::requests";
const HEADER: HeaderName = HeaderName::from_static("x-request-id");
const MAX_ID_BYTES: usize = 64;
const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
/// Stands for whatever a caller could make up, and for the web app's files.
const OTHER: &str = "other";

tokio::task_local! {
    static ID: HeaderValue;
    static TALLY: Option<Tally>;
}

/// Of the request that this task is answering.
pub fn request_id() -> Option<String> {
    ID.try_with(|id| id.to_str().ok().map(str::to_owned)).ok().flatten()
}

/// Where the queries of the request that this task is answering are counted, if there are metrics.
pub fn tally() -> Option<Tally> {
    TALLY.try_with(Clone::clone).ok().flatten()
}

pub async fn observe(State(app): State<App>, request: Request, next: Next) -> Response {
    let id =
        request.headers().get(HEADER).filter(|id| is_plain(id.as_bytes())).cloned().unwrap_or_else(new_id);
    let method = METHODS.into_iter().find(|known| request.method() == *known).unwrap_or(OTHER);
    let (route, began) = (request.extensions().get::<MatchedPath>().cloned(), Instant::now());

    let tally = app.metrics.as_ref().map(|_| Tally::default());
    let mut response = ID.scope(id.clone(), TALLY.scope(tally.clone(), next.run(request))).await;
    let (route, status) = (route.as_ref().map_or(OTHER, MatchedPath::as_str), response.status());
    if !probes::PATHS.contains(&route) {
        let took = began.elapsed();
        tracing::info!(
            target: REQUEST_LOG,
            request_id = id.to_str().ok(),
            method,
            route,
            status = status.as_u16(),
            duration_ms = took.as_micros() as f64 / 1e3,
            "request"
        );
        if let Some((metrics, tally)) = app.metrics.as_ref().zip(tally) {
            metrics.count_request(method, route, status, took, tally.queries());
        }
    }
    response.headers_mut().insert(HEADER, id);
    response
}

fn is_plain(id: &[u8]) -> bool {
    (1..=MAX_ID_BYTES).contains(&id.len())
        && id.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte))
}

fn new_id() -> HeaderValue {
    let mut digits = uuid::Uuid::encode_buffer();
    HeaderValue::from_str(uuid::Uuid::new_v4().simple().encode_lower(&mut digits))
        .expect("hexadecimal digits")
}
