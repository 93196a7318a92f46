//! The client's side of JSON-RPC, a message per line.

use std::collections::VecDeque;

use serde_json::{Value, json};

use crate::stdio::JsonLines;
use crate::text;

const METHOD_NOT_FOUND: i32 = -32601;

pub struct Rpc<'a> {
    pub lines: JsonLines<'a>,
    last_id: u64,
    /// What arrived while a call waited for its answer.
    early: VecDeque<Incoming>,
}

/// A notification or, with an id, a request that the peer waits on.
pub struct Incoming {
    pub id: Option<Value>,
    pub method: String,
    pub params: Value,
}

pub enum CallError {
    /// The peer's message.
    Refused(String),
    Gone,
}

impl<'a> Rpc<'a> {
    pub fn new(lines: JsonLines<'a>) -> Self {
        Self { lines, last_id: 0, early: VecDeque::new() }
    }

    pub async fn call(&mut self, method: &str, params: Value) -> Result<Value, CallError> {
        let id = self.request(method, params);
        loop {
            let mut message = self.lines.next().await.ok_or(CallError::Gone)?;
            if message["method"].is_string() {
                self.early.push_back(Incoming::from(message));
            } else if message["id"] == id {
                return match message.get("error") {
                    Some(error) => Err(CallError::Refused(text(error, "message").to_owned())),
                    None => Ok(message["result"].take()),
                };
            }
        }
    }

    /// Sends a request without waiting for its answer.
    pub fn request(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.lines.send(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    pub fn notify(&mut self, method: &str) {
        self.lines.send(&json!({"jsonrpc": "2.0", "method": method}));
    }

    pub fn decline(&mut self, id: &Value, why: &str) {
        let error = json!({"code": METHOD_NOT_FOUND, "message": why});
        self.lines.send(&json!({"jsonrpc": "2.0", "id": id, "error": error}));
    }

    /// `None` once the peer has gone. Nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> Option<Incoming> {
        if let Some(incoming) = self.early.pop_front() {
            return Some(incoming);
        }
        loop {
            let message = self.lines.next().await?;
            if message["method"].is_string() {
                return Some(message.into());
            }
        }
    }
}

impl From<Value> for Incoming {
    fn from(mut message: Value) -> Self {
        Self {
            id: message.get("id").cloned(),
            method: text(&message, "method").to_owned(),
            params: message["params"].take(),
        }
    }
}
