//! OpenAI's Chat Completions API, which most CLIs can speak.

use serde_json::{Value, json};

use super::TOKENS_PER_REPLY;
use super::dialect::{
    Block, Call, Conversation, Dialect, Input, REASONING_TOKENS, Reply, Tool, elements, fresh_id, text, texts,
};

const SHELL_TOOLS: [&str; 7] = [
    "bash",
    "Bash",
    "run_shell_command",
    "run_terminal_command",
    "execute_shell_command",
    "terminal",
    "exec",
];
/// These also want to be told what a command is for.
const DESCRIBED_TOOLS: [&str; 2] = ["bash", "run_terminal_command"];

pub struct Completions;

impl Dialect for Completions {
    fn path(&self) -> &'static str {
        "/chat/completions"
    }

    fn read(&self, body: &Value) -> Conversation {
        let tools = elements(&body["tools"]).iter().map(|tool| Tool::named(&tool["function"]["name"]));
        let mut conversation = Conversation { tools: tools.collect(), ..Conversation::default() };
        for message in elements(&body["messages"]) {
            let content = texts(&message["content"]);
            match text(&message["role"]) {
                "system" | "developer" => conversation.instructions.extend(content),
                "user" => conversation.inputs.extend(content.map(Input::User)),
                "tool" => conversation.inputs.push(Input::ToolResult {
                    call_id: text(&message["tool_call_id"]).to_owned(),
                    output: content.collect(),
                }),
                _ => {}
            }
        }
        conversation
    }

    fn shell_call(&self, command: &str, tools: &[Tool]) -> Option<Call> {
        let tool = SHELL_TOOLS.iter().find_map(|name| tools.iter().find(|tool| tool.name == *name))?;
        let mut arguments = json!({"command": command});
        if DESCRIBED_TOOLS.contains(&tool.name.as_str()) {
            arguments["description"] = "The next step".into();
        }
        Some(Call { tool: tool.clone(), arguments })
    }

    fn write(&self, reply: &Reply, model: &str) -> (Value, Vec<Value>) {
        let id = fresh_id("chatcmpl");
        let calls = matches!(reply.blocks.last(), Some(Block::Call { .. }));
        let finish_reason = if calls { "tool_calls" } else { "stop" };
        let chunk = |choices: Value| json!({"id": id, "object": "chat.completion.chunk", "created": 1, "model": model, "choices": choices});
        let step = |delta: Value, end: Option<&str>| {
            chunk(json!([{"index": 0, "delta": delta, "finish_reason": end}]))
        };

        let mut message = json!({"role": "assistant", "content": ""});
        let mut events = vec![step(message.clone(), None)];
        for block in &reply.blocks {
            let (key, value) = field(block);
            events.push(step(json!({key: value}), None));
            message[key] = value;
        }
        events.push(step(json!({}), Some(finish_reason)));
        let mut last = chunk(json!([]));
        last["usage"] = usage();
        events.push(last.clone());

        last["object"] = "chat.completion".into();
        last["choices"] = json!([{"index": 0, "message": message, "finish_reason": finish_reason}]);
        (last, events)
    }

    fn stream(&self, events: &[Value]) -> String {
        let frames: String = events.iter().map(|event| format!("data: {event}\n\n")).collect();
        let is_whole = events.last().is_some_and(|last| last["usage"].is_object());
        if is_whole { frames + "data: [DONE]\n\n" } else { frames }
    }
}

fn field(block: &Block) -> (&'static str, Value) {
    match block {
        Block::Thinking(text) => ("reasoning_content", json!(text)),
        Block::Text(text) => ("content", json!(text)),
        Block::Call { id, call } => {
            let function = json!({"name": call.tool.name, "arguments": call.arguments.to_string()});
            ("tool_calls", json!([{"index": 0, "id": id, "type": "function", "function": function}]))
        }
    }
}

fn usage() -> Value {
    let prompt_tokens = TOKENS_PER_REPLY.input_tokens + TOKENS_PER_REPLY.cache_read_tokens;
    json!({
        "prompt_tokens": prompt_tokens,
        "prompt_tokens_details": {"cached_tokens": TOKENS_PER_REPLY.cache_read_tokens},
        "completion_tokens": TOKENS_PER_REPLY.output_tokens,
        "completion_tokens_details": {"reasoning_tokens": REASONING_TOKENS},
        "total_tokens": prompt_tokens + TOKENS_PER_REPLY.output_tokens,
    })
}
