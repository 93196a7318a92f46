//! Posts a message as <https://www.standardwebhooks.com> specifies, to an address that a member chose.

use std::time::Duration;

use anyhow::{Result, ensure};
use aws_lc_rs::hmac;
use base64::prelude::*;
use muster_api::Secret;
use reqwest::header::CONTENT_TYPE;
use url::Url;

use crate::network::{Network, retry_after, unreachable};

const FLAG: &str = "--allow-webhook-host";
const REPLY_BYTES: usize = 4 << 10;

pub struct Sender<'a>(Network<'a>);

pub struct Reply {
    pub status: u16,
    /// Its start.
    pub body: String,
    pub retry_after: Option<Duration>,
}

impl<'a> Sender<'a> {
    pub fn new(allowed_hosts: &'a [String]) -> Self {
        Self(Network::new(allowed_hosts, FLAG))
    }

    /// Says now what [`Self::post`] would say of the address.
    pub async fn vet(&self, url: &Url) -> Result<()> {
        self.require_encryption(url)?;
        self.0.resolve(url).await.map(drop)
    }

    /// The name is looked up and checked again for each message, and no redirect is followed.
    pub async fn post(&self, url: &Url, id: &str, body: String, secrets: &[Secret]) -> Result<Reply> {
        self.require_encryption(url)?;
        let timestamp = jiff::Timestamp::now().as_second();
        let signatures = secrets.iter().map(|secret| signature(secret, id, timestamp, &body));
        let request = (self.0.client(url).await?.post(url.clone()))
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", timestamp)
            .header("webhook-signature", signatures.collect::<Result<Vec<_>>>()?.join(" "));
        let sent = request.body(body).send().await;
        let mut response = sent.map_err(|error| unreachable(url.host_str().unwrap_or_default(), error))?;
        let mut start = Vec::new();
        // The status has settled the matter, so a body that breaks off or trickles is no failure.
        let reading = async {
            while start.len() < REPLY_BYTES
                && let Ok(Some(chunk)) = response.chunk().await
            {
                start.extend(chunk);
            }
        };
        _ = tokio::time::timeout(Duration::from_secs(1), reading).await;
        Ok(Reply {
            status: response.status().as_u16(),
            body: String::from_utf8_lossy(&start).into_owned(),
            retry_after: retry_after(response.headers()),
        })
    }

    fn require_encryption(&self, url: &Url) -> Result<()> {
        ensure!(
            url.scheme() == "https" || self.0.allows(url),
            "{} would be sent the events over plain HTTP; the server's operator can allow it with {FLAG}",
            url.host_str().unwrap_or_default()
        );
        Ok(())
    }
}

fn signature(secret: &Secret, id: &str, timestamp: i64, body: &str) -> Result<String> {
    let key = BASE64_STANDARD.decode(secret.expose().trim_start_matches("whsec_"))?;
    let tag =
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), format!("{id}.{timestamp}.{body}").as_bytes());
    Ok(format!("v1,{}", BASE64_STANDARD.encode(tag)))
}
