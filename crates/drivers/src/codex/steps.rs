//! Codex's items as transcript steps.

use muster_api::{MessageType, Step};
use serde_json::{Value, json};

use crate::{elements, saying, text};

pub fn started(item: &Value) -> Option<Step> {
    let (tool, input) = call(item)?;
    Some(Step {
        kind: MessageType::ToolUse,
        tool: Some(tool),
        call_id: Some(text(item, "id").to_owned()),
        input: input.as_object().cloned(),
        ..Step::default()
    })
}

pub fn completed(item: &Value) -> Option<Step> {
    let output = match text(item, "type") {
        "agentMessage" | "plan" => return saying(MessageType::Text, text(item, "text")),
        "reasoning" => return saying(MessageType::Thinking, &joined(&item["summary"], Value::as_str)),
        "commandExecution" => match item["exitCode"].as_i64() {
            Some(0) | None => text(item, "aggregatedOutput").to_owned(),
            Some(code) => format!("Exit code {code}\n{}", text(item, "aggregatedOutput")),
        },
        "fileChange" => joined(&item["changes"], |change| change["diff"].as_str()),
        _ if item["error"].is_object() => text(&item["error"], "message").to_owned(),
        _ => joined(&item["result"]["content"], |part| part["text"].as_str()),
    };
    Some(Step {
        kind: MessageType::ToolResult,
        tool: Some(call(item)?.0),
        call_id: Some(text(item, "id").to_owned()),
        output: Some(output),
        is_error: matches!(text(item, "status"), "failed" | "declined"),
        ..Step::default()
    })
}

/// The tool and its arguments, if the item is a call.
fn call(item: &Value) -> Option<(String, Value)> {
    let (tool, input) = match text(item, "type") {
        "commandExecution" => ("Shell", json!({"command": unwrapped(text(item, "command"))})),
        "fileChange" => match item["changes"].as_array()?.as_slice() {
            [change] => ("Edit", json!({"file_path": change["path"]})),
            changes => {
                ("Edit", json!({"files": changes.iter().map(|change| &change["path"]).collect::<Vec<_>>()}))
            }
        },
        "mcpToolCall" => {
            return Some((
                format!("{}.{}", text(item, "server"), text(item, "tool")),
                item["arguments"].clone(),
            ));
        }
        "dynamicToolCall" => (text(item, "tool"), item["arguments"].clone()),
        "collabAgentToolCall" => (text(item, "tool"), json!({"prompt": item["prompt"]})),
        "webSearch" => ("WebSearch", json!({"query": item["query"]})),
        "imageView" => ("ViewImage", json!({"file_path": item["path"]})),
        "imageGeneration" => ("GenerateImage", json!({})),
        "sleep" => ("Sleep", json!({"milliseconds": item["durationMs"]})),
        _ => return None,
    };
    Some((tool.to_owned(), input))
}

/// The command as the model wrote it, without the shell that Codex puts around it.
fn unwrapped(command: &str) -> String {
    match shlex::split(command).as_deref() {
        Some([_, flag, script]) if matches!(flag.as_str(), "-c" | "-lc") => script.clone(),
        _ => command.to_owned(),
    }
}

fn joined<'a>(list: &'a Value, text: impl Fn(&'a Value) -> Option<&'a str>) -> String {
    elements(list).filter_map(text).collect::<Vec<_>>().join("\n")
}
