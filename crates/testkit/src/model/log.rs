use std::sync::Arc;
use std::time::Instant;

use axum::http::HeaderMap;
use serde_json::Value;

use super::dialect::{self, Conversation, Input};

/// A request as it reached the model.
#[derive(Debug, Clone)]
pub struct Request {
    pub arrived: Instant,
    pub path: String,
    pub headers: HeaderMap,
    /// Bytes of the body.
    pub size: usize,
    /// Null if it was not JSON.
    pub body: Arc<Value>,
    pub(super) conversation: Arc<Conversation>,
}

impl Request {
    /// Whether it asks for an agent's next step. Side requests offer no tools.
    pub fn is_turn(&self) -> bool {
        !self.conversation.tools.is_empty()
    }

    pub fn model(&self) -> &str {
        let in_path = || self.path.rsplit_once("/models/")?.1.split(':').next();
        self.body["model"].as_str().or_else(in_path).unwrap_or_default()
    }

    /// The system and developer texts, in order.
    pub fn instructions(&self) -> &[String] {
        &self.conversation.instructions
    }

    pub fn user_texts(&self) -> Vec<&str> {
        let inputs = self.conversation.inputs.iter();
        inputs
            .filter_map(|input| if let Input::User(text) = input { Some(text.as_str()) } else { None })
            .collect()
    }

    pub fn tool_results(&self) -> Vec<&str> {
        let outputs = self.conversation.inputs.iter().filter_map(|input| match input {
            Input::ToolResult { output, .. } => Some(output.as_str()),
            Input::User(_) => None,
        });
        outputs.collect()
    }

    pub fn tool_names(&self) -> Vec<&str> {
        self.conversation.tools.iter().map(|tool| tool.name.as_str()).collect()
    }

    /// The part of [`Self::size`] that defines tools. Codex's code mode puts that among the inputs.
    pub fn tools_size(&self) -> usize {
        let holders = dialect::elements(&self.body["input"]).iter().chain([&*self.body]);
        holders.filter_map(|holder| holder.get("tools")).map(|tools| tools.to_string().len()).sum()
    }

    pub fn contains(&self, text: &str) -> bool {
        self.count(text) > 0
    }

    /// How often `text` occurs in all the strings of the body.
    pub fn count(&self, text: &str) -> usize {
        occurrences(&self.body, text)
    }
}

fn occurrences(value: &Value, text: &str) -> usize {
    match value {
        Value::String(string) => string.matches(text).count(),
        Value::Array(items) => items.iter().map(|item| occurrences(item, text)).sum(),
        Value::Object(fields) => fields.values().map(|field| occurrences(field, text)).sum(),
        _ => 0,
    }
}
