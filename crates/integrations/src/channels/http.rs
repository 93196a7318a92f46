//! What every platform's requests have in common.

use std::time::Duration;

use bytes::{Bytes, BytesMut};
use reqwest::{Client, Response, StatusCode, redirect};
use serde::de::DeserializeOwned;
use url::Url;

use super::{Fault, Result};
use crate::network::{retry_after, unreachable};

/// For a rate limit that names no delay.
pub const PAUSE: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: usize = 16 << 20;

/// The operator's address for a platform, or else the vendor's.
pub fn root(base: Option<&Url>, vendor: &str) -> Url {
    base.cloned().unwrap_or_else(|| Url::parse(vendor).expect("a vendor's address is a URL"))
}

/// For a platform at `root`. It speaks HTTP/1, from which a socket is upgraded.
pub fn client(root: &Url) -> Result<Client> {
    let client = Client::builder()
        .user_agent(concat!("muster/", env!("CARGO_PKG_VERSION")))
        .http1_only()
        .redirect(redirect::Policy::limited(3))
        .referer(false)
        .connect_timeout(Duration::from_secs(10))
        .timeout(Duration::from_secs(120));
    // Reading the system's certificates takes longer than most requests do.
    let is_plain = matches!(root.scheme(), "http" | "ws");
    Ok(if is_plain { client.no_proxy().tls_certs_only([]) } else { client }.build()?)
}

/// The address is left out, as it may hold a token.
impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        let host = error.url().and_then(Url::host_str).unwrap_or("the platform").to_owned();
        Self::Passing(unreachable(&host, error.without_url()).to_string())
    }
}

/// Turns a rate limit or an outage into its fault. Any other reply is the platform's to explain.
pub fn screen(response: Response) -> Result<Response> {
    match response.status() {
        StatusCode::TOO_MANY_REQUESTS => {
            Err(Fault::RateLimited(retry_after(response.headers()).unwrap_or(PAUSE)))
        }
        status if status.is_server_error() => Err(Fault::Passing(format!("the platform answered {status}"))),
        _ => Ok(response),
    }
}

/// The body, whatever the status.
pub async fn json<T: DeserializeOwned>(response: Response) -> Result<T> {
    let status = response.status();
    serde_json::from_slice(&body(response, MAX_REPLY_BYTES).await?)
        .map_err(|_| Fault::Passing(format!("the platform's answer ({status}) cannot be read")))
}

/// The body of a successful download.
pub async fn bytes(response: Response, limit: usize) -> Result<Bytes> {
    let response = screen(response)?;
    match response.status() {
        status if status.is_success() => body(response, limit).await,
        status => Err(Fault::Permanent(format!("the platform answered {status} for the file"))),
    }
}

async fn body(mut response: Response, limit: usize) -> Result<Bytes> {
    let mut body = BytesMut::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > limit {
            return Err(too_large(limit));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body.freeze())
}

/// A field without which an answer is of no use.
pub fn text(field: &serde_json::Value) -> Result<String> {
    field
        .as_str()
        .map(str::to_owned)
        .ok_or_else(|| Fault::Passing("the platform's answer is incomplete".into()))
}

pub fn too_large(limit: usize) -> Fault {
    Fault::Permanent(format!("it is over the limit of {limit} bytes"))
}
