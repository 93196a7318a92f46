//! MCP servers in the shape that most CLIs' settings share.

use std::collections::BTreeMap;

use muster_api::daemon::{McpServer, Transport};
use muster_api::{MessageType, Secret, Step};
use serde_json::{Map, Value, json};

/// `quote` keeps a value literal where the CLI would expand it.
pub fn by_name(servers: &[McpServer], quote: fn(&str) -> String) -> Map<String, Value> {
    let settings = |transport: &Transport| match transport {
        Transport::Stdio { command, args, env } => {
            json!({"type": "stdio", "command": command, "args": args, "env": revealed(env, quote)})
        }
        Transport::Http { url, headers } => {
            json!({"type": "http", "url": url.expose(), "headers": revealed(headers, quote)})
        }
    };
    servers.iter().map(|server| (server.name.clone(), settings(&server.transport))).collect()
}

pub fn revealed(values: &BTreeMap<String, Secret>, quote: fn(&str) -> String) -> Value {
    values.iter().map(|(name, value)| (name.clone(), quote(value.expose()))).collect()
}

pub fn unavailable(server: &str, why: &str) -> Step {
    let why = why.trim_end_matches('.');
    Step::saying(MessageType::Notice, format!("The run goes on without the MCP server {server}: {why}."))
}
