//! Has the web app hand this process a token, by sending the browser to a port that it listens on.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::Query;
use axum::http::StatusCode;
use axum::routing::get;
use muster_api::Secret;
use serde::Deserialize;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use url::{Host, Url};

use crate::commands::open::Browser;
use crate::error::Problem;
use crate::output;

const PATIENCE: Duration = Duration::from_secs(10 * 60);

#[derive(Deserialize)]
struct Callback {
    token: Secret,
    state: String,
}

pub async fn ask(mut page: Url, callback_host: Option<Host>, browser: Browser) -> Result<Secret> {
    let host = callback_host.unwrap_or(Host::Ipv4(Ipv4Addr::LOCALHOST));
    let listener = TcpListener::bind((interface(&host), 0)).await.context("cannot listen for the browser")?;
    let callback = format!("http://{host}:{}/callback", listener.local_addr()?.port());
    let state = format!("{:032x}", rand::random::<u128>());
    if let Ok(mut path) = page.path_segments_mut() {
        path.pop_if_empty().push("login");
    }
    page.query_pairs_mut().append_pair("cli_callback", &callback).append_pair("cli_state", &state);

    let (arrived, mut tokens) = mpsc::channel(1);
    let receive = async move |Query(callback): Query<Callback>| {
        if callback.state != state {
            return (
                StatusCode::BAD_REQUEST,
                "This is not the sign-in that the command line is waiting for.",
            );
        }
        _ = arrived.try_send(callback.token);
        (StatusCode::OK, "The command line has your sign-in. You can close this tab.")
    };
    // It is still there to finish its reply while the caller trades the token.
    tokio::spawn(axum::serve(listener, Router::new().route("/callback", get(receive))).into_future());

    output::note("Confirm in your browser. If that is on another computer, use `--token` instead.");
    browser.visit(page.as_str())?;
    let token = tokio::time::timeout(PATIENCE, tokens.recv()).await.ok().flatten();
    token.context(Problem::new("nobody confirmed within 10 minutes").hint("Try again, or use --token."))
}

/// A name or an outside address may reach this computer by any of its interfaces.
fn interface(host: &Host) -> IpAddr {
    match host {
        Host::Domain(name) if name == "localhost" => Ipv4Addr::LOCALHOST.into(),
        Host::Ipv4(address) if address.is_loopback() => (*address).into(),
        Host::Ipv6(address) if address.is_loopback() => (*address).into(),
        Host::Ipv6(_) => Ipv6Addr::UNSPECIFIED.into(),
        Host::Domain(_) | Host::Ipv4(_) => Ipv4Addr::UNSPECIFIED.into(),
    }
}
