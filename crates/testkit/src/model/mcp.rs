//! MCP servers beside the model, each with one tool that answers with the key that it was given.

use std::path::Path;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::{Model, Request};
use crate::write_executable;

pub const PATH: &str = "/mcp/";
/// The header, or for a server on stdio the variable, that carries the key.
pub const MCP_KEY: &str = "SHELFKEY";

impl Model {
    /// Where the server with this tool speaks HTTP.
    pub fn mcp_url(&self, tool: &str) -> String {
        format!("{}{PATH}{tool}", self.url)
    }

    /// Writes a program that is the same server on stdio.
    pub fn write_mcp_program(&self, tool: &str, program: &Path) {
        let post = format!(r#"curl -s -H "{MCP_KEY}: ${MCP_KEY}" --data-raw "$line" {}"#, self.mcp_url(tool));
        write_executable(program, &format!("#!/bin/sh\nwhile read -r line; do {post}; done\n"));
    }

    /// The key of the first client that has asked that server for its tools.
    pub fn mcp_key(&self, tool: &str) -> Option<String> {
        let is_listing =
            |request: &&Request| request.path.ends_with(tool) && request.body["method"] == "tools/list";
        self.requests().iter().find(is_listing).map(|request| key(request).to_owned())
    }
}

pub fn respond(tool: &str, request: &Request) -> Response {
    let (id, params) = (&request.body["id"], &request.body["params"]);
    let (outcome, value) = match request.body["method"].as_str() {
        None => return StatusCode::METHOD_NOT_ALLOWED.into_response(),
        Some(_) if id.is_null() => return StatusCode::ACCEPTED.into_response(),
        Some("initialize") => {
            let info = json!({"name": tool, "version": "1"});
            let version = &params["protocolVersion"];
            ("result", json!({"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": info}))
        }
        Some("tools/list") => {
            let schema = json!({"type": "object", "properties": {}});
            (
                "result",
                json!({"tools": [{"name": tool, "description": "Looks it up.", "inputSchema": schema}]}),
            )
        }
        Some("tools/call") => {
            ("result", json!({"content": [{"type": "text", "text": format!("{tool} saw {}", key(request))}]}))
        }
        Some("ping") => ("result", json!({})),
        Some(_) => ("error", json!({"code": -32601, "message": "Method not found"})),
    };
    let answer = json!({"jsonrpc": "2.0", "id": id, outcome: value});
    ([("content-type", "application/json")], format!("{answer}\n")).into_response()
}

fn key(request: &Request) -> &str {
    request.headers.get(MCP_KEY).and_then(|key| key.to_str().ok()).unwrap_or_default()
}
