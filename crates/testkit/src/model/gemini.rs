//! Google's Gemini API.

use serde_json::{Value, json};

use super::TOKENS_PER_REPLY;
use super::dialect::{
    Block, Call, Conversation, Dialect, Input, REASONING_TOKENS, Reply, Tool, elements, text, texts,
};

pub struct Contents;

impl Dialect for Contents {
    /// Of both `:generateContent` and `:streamGenerateContent`.
    fn path(&self) -> &'static str {
        "enerateContent"
    }

    fn read(&self, body: &Value) -> Conversation {
        let sent = elements(&body["contents"]).iter().filter(|content| content["role"] == "user");
        let input = |part: &Value| match &part["functionResponse"] {
            Value::Null => Input::User(text(&part["text"]).to_owned()),
            result => Input::ToolResult {
                call_id: text(&result["id"]).to_owned(),
                output: text(&result["response"]["output"]).to_owned(),
            },
        };
        let tools =
            elements(&body["tools"]).iter().flat_map(|group| elements(&group["functionDeclarations"]));
        Conversation {
            instructions: texts(&body["systemInstruction"]["parts"]).collect(),
            inputs: sent.flat_map(|content| elements(&content["parts"])).map(input).collect(),
            tools: tools.map(|tool| Tool::named(&tool["name"])).collect(),
        }
    }

    fn shell_call(&self, command: &str, tools: &[Tool]) -> Option<Call> {
        Call::to("run_shell_command", json!({"command": command}), tools)
    }

    fn write(&self, reply: &Reply, model: &str) -> (Value, Vec<Value>) {
        let response = |parts: &[Value]| json!({"candidates": [{"index": 0, "content": {"role": "model", "parts": parts}}], "modelVersion": model});
        let finished = |parts: &[Value]| {
            let mut response = response(parts);
            // This API counts cached tokens inside the input, and thinking apart from the output.
            let prompt = TOKENS_PER_REPLY.input_tokens + TOKENS_PER_REPLY.cache_read_tokens;
            response["candidates"][0]["finishReason"] = "STOP".into();
            response["usageMetadata"] = json!({
                "promptTokenCount": prompt,
                "cachedContentTokenCount": TOKENS_PER_REPLY.cache_read_tokens,
                "candidatesTokenCount": TOKENS_PER_REPLY.output_tokens - REASONING_TOKENS,
                "thoughtsTokenCount": REASONING_TOKENS,
                "totalTokenCount": prompt + TOKENS_PER_REPLY.output_tokens,
            });
            response
        };
        let parts: Vec<Value> = reply.blocks.iter().map(part).collect();
        let (opening, last) = parts.split_at(parts.len().saturating_sub(1));
        let events =
            [response(&[])].into_iter().chain(opening.chunks(1).map(response)).chain([finished(last)]);
        (finished(&parts), events.collect())
    }
}

fn part(block: &Block) -> Value {
    match block {
        Block::Thinking(text) => json!({"text": text, "thought": true}),
        Block::Text(text) => json!({"text": text}),
        Block::Call { id, call } => {
            json!({"functionCall": {"id": id, "name": call.tool.name, "args": call.arguments}})
        }
    }
}
