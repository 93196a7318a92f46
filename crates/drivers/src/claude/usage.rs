//! Usage is counted reply by reply, so that a killed process has some, until the result gives the
//! whole of it with its cost.

use std::collections::HashMap;

use muster_api::Tokens;
use serde_json::Value;

use crate::usage::Tally;
use crate::{Event, Task, text};

pub struct Meter<'a> {
    provider: &'a str,
    resumed: bool,
    /// What the results so far have said. A remark that comes late gets a result of its own.
    settled: Tally<'a>,
    /// The same with the replies since.
    running: Tally<'a>,
    /// Model and tokens since the last result, by message id.
    replies: HashMap<String, (String, Tokens)>,
    /// The message that is being streamed, by the tool call of the subagent that it belongs to.
    streaming: HashMap<String, String>,
}

impl<'a> Meter<'a> {
    pub fn new(task: &Task<'a>) -> Self {
        Self {
            provider: task.cli.provider,
            resumed: task.resume.is_some(),
            settled: Tally::new(task.cli.provider),
            running: Tally::new(task.cli.provider),
            replies: HashMap::new(),
            streaming: HashMap::new(),
        }
    }

    /// The turn's totals, if this message changes them.
    pub fn read(&mut self, message: &Value) -> Option<Event> {
        let (event, speaker) = (&message["event"], text(message, "parent_tool_use_id"));
        match (text(message, "type"), text(event, "type")) {
            ("result", _) => return self.settle(message),
            ("assistant", _) => self.open(&message["message"])?,
            ("stream_event", "message_start") => {
                self.streaming.insert(speaker.to_owned(), text(&event["message"], "id").to_owned());
                self.open(&event["message"])?;
            }
            ("stream_event", "message_delta") => {
                let (model, tokens) = self.replies.get_mut(self.streaming.get(speaker)?)?;
                self.running.add(model, raise(tokens, &event["usage"]), None);
            }
            _ => return None,
        }
        self.running.event()
    }

    /// `None` if the reply is known: each of its blocks repeats its opening usage.
    fn open(&mut self, reply: &Value) -> Option<()> {
        let mut tokens = Tokens::default();
        raise(&mut tokens, &reply["usage"]);
        let id = text(reply, "id");
        (!self.replies.contains_key(id)).then(|| {
            self.running.add(text(reply, "model"), tokens, None);
            self.replies.insert(id.to_owned(), (text(reply, "model").to_owned(), tokens));
        })
    }

    fn settle(&mut self, result: &Value) -> Option<Event> {
        // `modelUsage` includes the turns before a resume.
        let whole = result["modelUsage"].as_object().filter(|_| !self.resumed);
        let latest = result["model_usage_since_last_result"].as_object();
        let mut tally = if latest.is_some() { self.settled.clone() } else { Tally::new(self.provider) };
        for (model, usage) in latest.or(whole)? {
            let count = |key: &str| usage[key].as_i64().unwrap_or(0);
            let tokens = Tokens {
                input_tokens: count("inputTokens"),
                output_tokens: count("outputTokens"),
                cache_read_tokens: count("cacheReadInputTokens"),
                cache_write_tokens: count("cacheCreationInputTokens"),
            };
            // It prices a model that it does not know as if it were its default one.
            let is_priced = result["modelUsage"][model]["costBasis"] != "unknown";
            tally.add(model, tokens, usage["costUSD"].as_f64().filter(|_| is_priced));
        }
        self.replies.clear();
        (self.running, self.settled) = (tally.clone(), tally);
        self.settled.event()
    }
}

/// Within a reply the API's counts are running totals, and any may be left out. Gives what they grew by.
fn raise(tokens: &mut Tokens, usage: &Value) -> Tokens {
    let growth = |count: i64, key: &str| usage[key].as_i64().unwrap_or(0).max(count) - count;
    let more = Tokens {
        input_tokens: growth(tokens.input_tokens, "input_tokens"),
        output_tokens: growth(tokens.output_tokens, "output_tokens"),
        cache_read_tokens: growth(tokens.cache_read_tokens, "cache_read_input_tokens"),
        cache_write_tokens: growth(tokens.cache_write_tokens, "cache_creation_input_tokens"),
    };
    *tokens += more;
    more
}
