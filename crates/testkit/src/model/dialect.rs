//! What a vendor's API has to provide, and the neutral shapes that it converts from and to.

use serde_json::Value;
use uuid::Uuid;

pub trait Dialect: Sync {
    /// How the path of its requests ends.
    fn path(&self) -> &'static str;

    fn read(&self, body: &Value) -> Conversation;

    /// The call that runs a shell command, if one of `tools` can.
    fn shell_call(&self, command: &str, tools: &[Tool]) -> Option<Call>;

    fn tool_call(&self, name: &str, arguments: &Value, tools: &[Tool]) -> Option<Call> {
        Call::to(name, arguments.clone(), tools)
    }

    /// The reply as one document, and as a stream of events.
    fn write(&self, reply: &Reply, model: &str) -> (Value, Vec<Value>);

    /// The events as server-sent events.
    fn stream(&self, events: &[Value]) -> String {
        let frame = |event: &Value| match event["type"].as_str() {
            Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        };
        events.iter().map(frame).collect()
    }
}

/// Part of the output tokens, in the dialects that count it.
pub const REASONING_TOKENS: i64 = 30;

#[derive(Debug, Default)]
pub struct Conversation {
    /// System and developer text.
    pub instructions: Vec<String>,
    /// What was sent to the model, oldest first.
    pub inputs: Vec<Input>,
    pub tools: Vec<Tool>,
}

#[derive(Debug)]
pub enum Input {
    User(String),
    ToolResult { call_id: String, output: String },
}

#[derive(Debug, Clone)]
pub struct Tool {
    pub name: String,
    pub namespace: Option<String>,
}

impl Tool {
    pub fn named(name: &Value) -> Self {
        Self { name: text(name).to_owned(), namespace: None }
    }
}

pub struct Call {
    pub tool: Tool,
    /// A string for a tool that takes free text.
    pub arguments: Value,
}

impl Call {
    /// A tool of exactly that name wins over one that a CLI has put a prefix on.
    pub fn to(name: &str, arguments: Value, tools: &[Tool]) -> Option<Self> {
        let tool =
            tools.iter().filter(|tool| tool.name.ends_with(name)).min_by_key(|tool| tool.name.len())?;
        Some(Self { tool: tool.clone(), arguments })
    }
}

#[derive(Default)]
pub struct Reply {
    pub blocks: Vec<Block>,
    /// The stream ends after its first event.
    pub cut_short: bool,
}

pub enum Block {
    Thinking(String),
    Text(String),
    Call { id: String, call: Call },
}

pub fn fresh_id(prefix: &str) -> String {
    format!("{prefix}_{}", &Uuid::new_v4().simple().to_string()[..12])
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn elements(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The APIs take content as a string or as a list of parts.
pub fn texts(content: &Value) -> impl Iterator<Item = String> {
    let parts = elements(content).iter().filter_map(|part| part["text"].as_str());
    content.as_str().into_iter().chain(parts).map(str::to_owned)
}
