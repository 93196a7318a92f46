//! Anthropic's Messages API, which Claude Code speaks.

use serde_json::{Value, json};

use super::TOKENS_PER_REPLY;
use super::dialect::{
    Block, Call, Conversation, Dialect, Input, Reply, Tool, elements, fresh_id, text, texts,
};

const SIGNATURE: &str = "c2NyaXB0ZWQ=";

pub struct Messages;

impl Dialect for Messages {
    fn path(&self) -> &'static str {
        "/messages"
    }

    fn read(&self, body: &Value) -> Conversation {
        let mut conversation = Conversation {
            instructions: texts(&body["system"]).collect(),
            inputs: Vec::new(),
            tools: elements(&body["tools"]).iter().map(|tool| Tool::named(&tool["name"])).collect(),
        };
        for message in elements(&body["messages"]) {
            let content = &message["content"];
            match text(&message["role"]) {
                "system" => conversation.instructions.extend(texts(content)),
                "user" => {
                    // The API requires results to come before any text of the same message.
                    let results = elements(content).iter().filter(|part| part["type"] == "tool_result");
                    conversation.inputs.extend(results.map(|result| Input::ToolResult {
                        call_id: text(&result["tool_use_id"]).to_owned(),
                        output: texts(&result["content"]).collect(),
                    }));
                    conversation.inputs.extend(texts(content).map(Input::User));
                }
                _ => {}
            }
        }
        conversation
    }

    fn shell_call(&self, command: &str, tools: &[Tool]) -> Option<Call> {
        Call::to("Bash", json!({"command": command}), tools)
    }

    fn write(&self, reply: &Reply, model: &str) -> (Value, Vec<Value>) {
        let id = fresh_id("msg");
        let message = |content: Vec<Value>, stop_reason: Option<&str>, output_tokens: i64| {
            json!({
                "type": "message", "id": id, "role": "assistant", "model": model,
                "content": content, "stop_reason": stop_reason, "stop_sequence": null,
                "usage": {
                    "input_tokens": TOKENS_PER_REPLY.input_tokens,
                    "output_tokens": output_tokens,
                    "cache_read_input_tokens": TOKENS_PER_REPLY.cache_read_tokens,
                    "cache_creation_input_tokens": TOKENS_PER_REPLY.cache_write_tokens,
                },
            })
        };
        let calls = matches!(reply.blocks.last(), Some(Block::Call { .. }));
        let stop_reason = if calls { "tool_use" } else { "end_turn" };
        let content = reply.blocks.iter().map(whole_block).collect();
        let whole = message(content, Some(stop_reason), TOKENS_PER_REPLY.output_tokens);

        // As with the real API, the opening count of output tokens is not the final one.
        let mut events = vec![json!({"type": "message_start", "message": message(Vec::new(), None, 1)})];
        for (index, block) in reply.blocks.iter().enumerate() {
            let (opening, deltas) = streamed_block(block);
            events.push(json!({"type": "content_block_start", "index": index, "content_block": opening}));
            for delta in deltas {
                events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
            }
            events.push(json!({"type": "content_block_stop", "index": index}));
        }
        let delta = json!({"stop_reason": stop_reason, "stop_sequence": null});
        events.push(json!({"type": "message_delta", "delta": delta, "usage": whole["usage"]}));
        events.push(json!({"type": "message_stop"}));
        (whole, events)
    }
}

fn whole_block(block: &Block) -> Value {
    match block {
        Block::Thinking(text) => json!({"type": "thinking", "thinking": text, "signature": SIGNATURE}),
        Block::Text(text) => json!({"type": "text", "text": text}),
        Block::Call { id, call } => {
            json!({"type": "tool_use", "id": id, "name": call.tool.name, "input": call.arguments})
        }
    }
}

/// The empty block, and the deltas that fill it.
fn streamed_block(block: &Block) -> (Value, Vec<Value>) {
    match block {
        Block::Thinking(text) => (
            json!({"type": "thinking", "thinking": "", "signature": ""}),
            vec![
                json!({"type": "thinking_delta", "thinking": text}),
                json!({"type": "signature_delta", "signature": SIGNATURE}),
            ],
        ),
        Block::Text(text) => {
            (json!({"type": "text", "text": ""}), vec![json!({"type": "text_delta", "text": text})])
        }
        Block::Call { id, call } => (
            json!({"type": "tool_use", "id": id, "name": call.tool.name, "input": {}}),
            vec![json!({"type": "input_json_delta", "partial_json": call.arguments.to_string()})],
        ),
    }
}
