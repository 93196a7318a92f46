use std::marker::PhantomData;

use futures_util::{SinkExt, StreamExt};
use reqwest::{Method, StatusCode};
use reqwest_websocket::{Message, Upgrade, WebSocket};
use serde::Serialize;
use serde::de::DeserializeOwned;
use url::Url;

use crate::{Client, Error, Path, Result};

/// A WebSocket that receives `In` and sends `Out`, as a JSON text frame each.
pub struct Socket<In, Out = ()> {
    frames: WebSocket,
    server: Url,
    messages: PhantomData<fn(Out) -> In>,
}

impl<In: DeserializeOwned, Out: Serialize> Socket<In, Out> {
    pub(crate) async fn open(client: &Client, path: Path<'_>, query: &impl Serialize) -> Result<Self> {
        let server = client.server.clone();
        let handshake = client.timed(Method::GET, path).query(query).upgrade().send();
        let response = handshake.await.map_err(|source| Error::network(&server, source))?;
        if response.status() != StatusCode::SWITCHING_PROTOCOLS {
            return Err(Error::refusal(response.into_inner()).await);
        }
        let frames = response.into_websocket().await.map_err(|source| Error::network(&server, source))?;
        Ok(Self { frames, server, messages: PhantomData })
    }

    /// `None` once the server has closed the socket. Nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> Result<Option<In>> {
        while let Some(frame) = self.frames.next().await {
            match frame.map_err(|source| Error::network(&self.server, source))? {
                Message::Text(text) => return Ok(Some(serde_json::from_str(&text)?)),
                Message::Close { .. } => break,
                _ => {}
            }
        }
        Ok(None)
    }

    pub async fn send(&mut self, message: &Out) -> Result<()> {
        let frame = Message::Text(serde_json::to_string(message)?);
        self.frames.send(frame).await.map_err(|source| Error::network(&self.server, source))
    }
}
