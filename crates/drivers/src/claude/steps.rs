use muster_api::{MessageType, Step};
use serde_json::Value;

use crate::{elements, mcp, saying, text};

/// What a message adds to the transcript.
pub fn of(message: &Value) -> Vec<Step> {
    let blocks = elements(&message["message"]["content"]);
    match text(message, "type") {
        "assistant" => blocks.filter_map(|block| said(block, message["error"].is_string())).collect(),
        "user" => blocks.filter(|block| block["type"] == "tool_result").map(tool_result).collect(),
        "system" if message["subtype"] == "api_retry" => {
            let (cause, attempt, limit) =
                (text(message, "error"), &message["attempt"], &message["max_retries"]);
            let content = format!("The model request failed ({cause}). Retry {attempt} of {limit}.");
            vec![Step::saying(MessageType::Error, content)]
        }
        "system" if message["subtype"] == "init" => {
            let failed = elements(&message["mcp_servers"]).filter(|server| server["status"] == "failed");
            failed.map(|server| mcp::unavailable(text(server, "name"), "it did not start")).collect()
        }
        _ => Vec::new(),
    }
}

fn said(block: &Value, is_error: bool) -> Option<Step> {
    match text(block, "type") {
        "text" if is_error => saying(MessageType::Error, text(block, "text")),
        "text" => saying(MessageType::Text, text(block, "text")),
        "thinking" => saying(MessageType::Thinking, text(block, "thinking")),
        "tool_use" => Some(Step {
            kind: MessageType::ToolUse,
            tool: Some(text(block, "name").to_owned()),
            call_id: Some(text(block, "id").to_owned()),
            input: block["input"].as_object().cloned(),
            ..Step::default()
        }),
        _ => None,
    }
}

fn tool_result(block: &Value) -> Step {
    let part = |part: &Value| {
        part["text"].as_str().map_or_else(|| format!("[{}]", text(part, "type")), str::to_owned)
    };
    let output = match &block["content"] {
        Value::Array(parts) => parts.iter().map(part).collect::<Vec<_>>().join("\n"),
        _ => text(block, "content").to_owned(),
    };
    Step {
        kind: MessageType::ToolResult,
        call_id: Some(text(block, "tool_use_id").to_owned()),
        output: Some(output),
        is_error: block["is_error"] == true,
        ..Step::default()
    }
}
