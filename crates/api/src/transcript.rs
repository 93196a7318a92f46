use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{IssueId, JsonObject, RunId, Timestamp};

keyword! {
    /// `prompt` is what the agent was given and `notice` is Muster speaking; the rest come from the CLI.
    #[derive(Default)]
    pub enum MessageType { #[default] Text, Thinking, ToolUse, ToolResult, Error, Prompt, Notice }
}

/// One step of a run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Step {
    #[serde(rename = "type")]
    pub kind: MessageType,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// Ties a `tool_result` to its `tool_use`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    /// A tool's arguments. A shell command is under `command` and a single file under `file_path`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<HashMap<String, serde_json::Value>>)]
    pub input: Option<JsonObject>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// The tool call failed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_error: bool,
}

impl Step {
    pub fn saying(kind: MessageType, content: impl Into<String>) -> Self {
        Self { kind, content: Some(content.into()), ..Self::default() }
    }

    /// One line on what the agent is doing; `None` for steps that do not change that.
    pub fn headline(&self) -> Option<String> {
        let argument = |name| self.input.as_ref()?.get(name)?.as_str();
        let text = match self.kind {
            MessageType::ToolResult | MessageType::Prompt => return None,
            MessageType::Thinking => "Thinking".to_owned(),
            MessageType::Text | MessageType::Error | MessageType::Notice => self.content.clone()?,
            MessageType::ToolUse => {
                let tool = self.tool.as_deref()?;
                match (argument("command"), argument("file_path").or_else(|| argument("pattern"))) {
                    (Some(command), _) => format!("$ {command}"),
                    (None, Some(subject)) => format!("{tool} {subject}"),
                    (None, None) => tool.to_owned(),
                }
            }
        };
        let line = text.lines().map(str::trim).find(|line| !line.is_empty())?;
        Some(line.chars().filter(|c| !c.is_control()).take(160).collect())
    }
}

/// A step in its place in a transcript.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Message {
    pub task_id: RunId,
    pub issue_id: Option<IssueId>,
    /// From 1, without gaps.
    pub seq: i64,
    #[serde(flatten)]
    pub step: Step,
    #[serde(serialize_with = "Timestamp::precise")]
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct MessageQuery {
    /// Only messages after this `seq`.
    pub since: Option<i64>,
    /// 10,000 if absent, and at most. A reply that was cut has the header `X-Messages-Truncated`.
    pub limit: Option<u32>,
}

/// A frame of `/api/tasks/{id}/stream`. The first one comes at once, even if it is empty.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum TranscriptFrame {
    Messages {
        messages: Vec<Message>,
    },
    /// Sent every 15 seconds of silence.
    Ping,
}
