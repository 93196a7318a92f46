//! OpenAI's Responses API, which Codex speaks.

use serde_json::{Value, json};

use super::TOKENS_PER_REPLY;
use super::dialect::{
    Block, Call, Conversation, Dialect, Input, REASONING_TOKENS, Reply, Tool, elements, fresh_id, text, texts,
};

/// In code mode the model reaches every tool by giving JavaScript to this one.
const CODE_MODE_TOOL: &str = "exec";

pub struct Responses;

impl Dialect for Responses {
    fn path(&self) -> &'static str {
        "/responses"
    }

    fn read(&self, body: &Value) -> Conversation {
        let mut conversation = Conversation {
            instructions: texts(&body["instructions"]).collect(),
            inputs: Vec::new(),
            tools: tools(&body["tools"], None),
        };
        for item in elements(&body["input"]) {
            conversation.tools.extend(tools(&item["tools"], None));
            match (text(&item["type"]), text(&item["role"])) {
                ("function_call_output" | "custom_tool_call_output", _) => {
                    conversation.inputs.push(Input::ToolResult {
                        call_id: text(&item["call_id"]).to_owned(),
                        output: texts(&item["output"]).collect(),
                    });
                }
                (_, "user") => conversation.inputs.extend(texts(&item["content"]).map(Input::User)),
                (_, "system" | "developer") => conversation.instructions.extend(texts(&item["content"])),
                _ => {}
            }
        }
        conversation
    }

    fn shell_call(&self, command: &str, tools: &[Tool]) -> Option<Call> {
        // Codex would otherwise hand a command back unfinished after ten seconds on a busy machine.
        self.tool_call("exec_command", &json!({"cmd": command, "yield_time_ms": 30_000}), tools)
    }

    fn tool_call(&self, name: &str, arguments: &Value, tools: &[Tool]) -> Option<Call> {
        Call::to(name, arguments.clone(), tools).or_else(|| {
            let program = format!("const result = await tools.{name}({arguments});\ntext(result);");
            Call::to(CODE_MODE_TOOL, program.into(), tools)
        })
    }

    fn write(&self, reply: &Reply, model: &str) -> (Value, Vec<Value>) {
        let mut response = json!({
            "object": "response", "id": fresh_id("resp"), "model": model, "status": "in_progress", "output": [],
        });
        let mut events = vec![json!({"type": "response.created", "response": response})];
        let items: Vec<Value> = reply.blocks.iter().map(item).collect();
        for (index, (block, item)) in reply.blocks.iter().zip(&items).enumerate() {
            for mut event in item_events(block, item) {
                event["output_index"] = index.into();
                event["item_id"] = item["id"].clone();
                events.push(event);
            }
        }
        // This API counts cached tokens inside the input.
        let input_tokens = TOKENS_PER_REPLY.input_tokens + TOKENS_PER_REPLY.cache_read_tokens;
        response["status"] = "completed".into();
        response["output"] = items.into();
        response["usage"] = json!({
            "input_tokens": input_tokens,
            "input_tokens_details": {"cached_tokens": TOKENS_PER_REPLY.cache_read_tokens},
            "output_tokens": TOKENS_PER_REPLY.output_tokens,
            "output_tokens_details": {"reasoning_tokens": REASONING_TOKENS},
            "total_tokens": input_tokens + TOKENS_PER_REPLY.output_tokens,
        });
        events.push(json!({"type": "response.completed", "response": response}));
        (response, events)
    }
}

fn tools(list: &Value, namespace: Option<&str>) -> Vec<Tool> {
    let named = elements(list).iter().filter_map(|tool| Some((tool["name"].as_str()?, &tool["tools"])));
    named
        .flat_map(|(name, members)| match members {
            Value::Array(_) => tools(members, Some(name)),
            _ => vec![Tool { name: name.to_owned(), namespace: namespace.map(str::to_owned) }],
        })
        .collect()
}

fn item(block: &Block) -> Value {
    match block {
        Block::Thinking(text) => {
            json!({"type": "reasoning", "id": fresh_id("rs"), "summary": [{"type": "summary_text", "text": text}]})
        }
        Block::Text(text) => json!({
            "type": "message", "id": fresh_id("msg"), "role": "assistant",
            "content": [{"type": "output_text", "text": text}],
        }),
        Block::Call { id, call } => {
            let mut item = match &call.arguments {
                Value::String(input) => json!({"type": "custom_tool_call", "input": input}),
                arguments => json!({"type": "function_call", "arguments": arguments.to_string()}),
            };
            item["id"] = fresh_id("fc").into();
            item["call_id"] = id.as_str().into();
            item["name"] = call.tool.name.as_str().into();
            item["namespace"] = call.tool.namespace.as_deref().into();
            item
        }
    }
}

fn item_events(block: &Block, item: &Value) -> Vec<Value> {
    let mut opening = item.clone();
    let delta = match block {
        Block::Thinking(text) => {
            opening["summary"] = json!([]);
            Some(json!({"type": "response.reasoning_summary_text.delta", "summary_index": 0, "delta": text}))
        }
        Block::Text(text) => {
            opening["content"] = json!([]);
            Some(json!({"type": "response.output_text.delta", "content_index": 0, "delta": text}))
        }
        Block::Call { .. } => None,
    };
    let added = json!({"type": "response.output_item.added", "item": opening});
    let done = json!({"type": "response.output_item.done", "item": item});
    [Some(added), delta, Some(done)].into_iter().flatten().collect()
}
