//! A WebSocket that carries JSON.

use anyhow::Result;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{Message, Utf8Bytes, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use muster_api::daemon::SILENCE_LIMIT;
use prometheus_client::metrics::gauge::Gauge;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::app::App;
use crate::error::Refusal;

/// Taken as a `Result`, so that a caller is authorized before the request's form is judged.
pub type Upgrade = Result<WebSocketUpgrade, WebSocketUpgradeRejection>;

pub struct Socket(WebSocket);

impl Socket {
    pub fn accept<F: Future<Output = Result<()>> + Send + 'static>(
        app: &App,
        upgrade: Upgrade,
        max_message_bytes: usize,
        talk: impl FnOnce(Socket) -> F + Send + 'static,
    ) -> Result<Response, Refusal> {
        let upgrade = upgrade.map_err(|rejection| Refusal::new(rejection.status(), rejection.body_text()))?;
        let (open, count) = (app.tasks.token(), app.metrics.as_ref().map(|metrics| metrics.sockets.clone()));
        let upgrade =
            upgrade.protocols(["muster"]).read_buffer_size(8 << 10).max_message_size(max_message_bytes);
        Ok(upgrade.on_upgrade(async move |socket| {
            count.as_ref().map(Gauge::inc);
            if let Err(error) = talk(Self(socket)).await {
                tracing::debug!(%error, "a socket ended");
            }
            count.as_ref().map(Gauge::dec);
            drop(open);
        }))
    }

    /// Fails if the peer has stopped reading.
    pub async fn send(&mut self, message: &(impl Serialize + Sync)) -> Result<()> {
        self.send_json(serde_json::to_string(message)?.into()).await
    }

    pub async fn send_json(&mut self, json: Utf8Bytes) -> Result<()> {
        Ok(tokio::time::timeout(SILENCE_LIMIT, self.0.send(Message::Text(json))).await??)
    }

    /// `None` once the peer has gone. Nothing is lost if the future is dropped.
    pub async fn next<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        while let Some(Ok(frame)) = self.0.recv().await {
            if let Message::Text(text) = frame {
                return Ok(Some(serde_json::from_str(&text)?));
            }
        }
        Ok(None)
    }

    /// Ends when the peer has gone, ignoring whatever it sends.
    pub async fn closed(&mut self) {
        while let Some(Ok(_)) = self.0.recv().await {}
    }

    pub async fn close(mut self) {
        let _ = self.0.send(Message::Close(None)).await;
    }
}
