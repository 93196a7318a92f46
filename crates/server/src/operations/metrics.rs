//! Prometheus metrics. No label's value comes from a caller, so their number is bounded.

use std::time::Duration;

use axum::extract::State;
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use muster_api::{RunStatus, Secret, Timestamp};
use muster_core::Error;
use muster_core::census::{self, Census};
use prometheus_client::encoding::text;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;
use sha2::{Digest, Sha256};

use super::probes;
use crate::app::App;
use crate::error::Result;

const FORMAT: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const SECONDS: [f64; 8] = [0.001, 0.005, 0.025, 0.1, 0.25, 1.0, 5.0, 30.0];

type Labels = Vec<(&'static str, String)>;

pub struct Metrics {
    token: Secret,
    requests: Family<Labels, Counter>,
    queries: Family<Labels, Counter>,
    durations: Family<Labels, Histogram, fn() -> Histogram>,
    pub sockets: Gauge,
}

impl Metrics {
    pub fn new(token: Secret) -> Self {
        Self {
            token,
            requests: Family::default(),
            queries: Family::default(),
            durations: Family::new_with_constructor(|| Histogram::new(SECONDS)),
            sockets: Gauge::default(),
        }
    }

    pub fn count_request(&self, method: &str, route: &str, status: StatusCode, took: Duration, queries: u64) {
        let mut labels = vec![("method", method.to_owned()), ("route", route.to_owned())];
        self.durations.get_or_create(&labels).observe(took.as_secs_f64());
        self.queries.get_or_create(&labels).inc_by(queries);
        labels.push(("status", status.as_str().to_owned()));
        self.requests.get_or_create(&labels).inc();
    }

    fn admits(&self, headers: &HeaderMap) -> bool {
        let offered = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        // How long it takes to compare digests says nothing of the token.
        offered.is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer")
                && Sha256::digest(token) == Sha256::digest(self.token.expose())
        })
    }

    fn register(&self, registry: &mut Registry) {
        registry.register("build", "The version", Info::new([("version", env!("CARGO_PKG_VERSION"))]));
        registry.register("http_requests", "Requests that this server answered", self.requests.clone());
        registry.register(
            "http_request_queries",
            "Database queries that requests made",
            self.queries.clone(),
        );
        registry.register(
            "http_request_duration_seconds",
            "Time until a reply began",
            self.durations.clone(),
        );
        registry.register(
            "websockets",
            "Browsers' streams and daemons' links on this server",
            self.sockets.clone(),
        );
    }
}

pub async fn serve(State(app): State<App>, headers: HeaderMap) -> Result<Response> {
    let off = || Error::not_found("route").hint("Set MUSTER_METRICS_TOKEN on the server to have metrics.");
    let metrics = app.metrics.as_ref().ok_or_else(off)?;
    if !metrics.admits(&headers) {
        return Err(Error::unauthenticated("send MUSTER_METRICS_TOKEN as a bearer token").into());
    }
    let mut registry = Registry::with_prefix("muster");
    metrics.register(&mut registry);
    let census = probes::promptly(app.read(census::take)).await;
    registry.register(
        "database_up",
        "Whether the database answered",
        ConstGauge::new(i64::from(census.is_ok())),
    );
    if let Ok(census) = census {
        register_census(&mut registry, &census);
    }
    let mut page = String::new();
    text::encode(&mut page, &registry).map_err(Error::internal)?;
    Ok(([(CONTENT_TYPE, FORMAT)], page).into_response())
}

fn register_census(registry: &mut Registry, census: &Census) {
    // The one left out is never stored.
    let statuses = RunStatus::ALL.iter().filter(|status| **status != RunStatus::WaitingLocalDirectory);
    let count = |status| census.runs.iter().find(|(it, _)| *it == status).map_or(0, |(_, count)| *count);
    let runs = statuses.map(|&status| (status.as_str(), count(status)));
    registry.register("runs", "Runs in all workspaces", by("status", runs));
    let waited = census.queued_since.map_or(0.0, |since| Timestamp::now().since(since).as_secs_f64());
    registry.register("longest_queued_seconds", "The age of the oldest queued run", ConstGauge::new(waited));
    let machines =
        [("online", census.machines_online), ("offline", census.machines - census.machines_online)];
    registry.register("machines", "Machines in all workspaces", by("status", machines));
    registry.register("unsent_mail", "Mail that waits to be sent", ConstGauge::new(census.unsent_mail));
}

fn by(label: &'static str, values: impl IntoIterator<Item = (&'static str, i64)>) -> Family<Labels, Gauge> {
    let family = Family::<Labels, Gauge>::default();
    for (name, value) in values {
        family.get_or_create(&vec![(label, name.to_owned())]).set(value);
    }
    family
}
