//! Which reply is due. The model keeps no state per conversation: the id of each call it makes
//! names a place in a script, and comes back with the call's result.

use muster_api::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::watch;

use super::dialect::{Block, Conversation, Dialect, Input, Reply, Tool, fresh_id};
use crate::eventually;

/// A call ends a reply, and the script goes on when its result arrives.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Step {
    Think(String),
    Say(String),
    /// Calls whichever tool the CLI offers for shell commands.
    Shell(String),
    /// Calls the tool whose name ends with `name`. Codex's code mode needs the whole name.
    Tool {
        name: String,
        arguments: Value,
    },
    /// Answers with an HTTP error, however often the CLI retries. `kind` is the vendor's error type.
    Error {
        status: u16,
        kind: String,
        message: String,
    },
    /// Answers as a subscription does that has reached its limit.
    OutOfQuota {
        resets_at: Timestamp,
    },
    /// Ends the stream before the reply is complete.
    CutShort,
    /// Keeps the CLI waiting for this reply until the gate is open.
    #[serde(skip)]
    Hold(Gate),
}

impl Step {
    pub fn think(text: impl Into<String>) -> Self {
        Self::Think(text.into())
    }

    pub fn say(text: impl Into<String>) -> Self {
        Self::Say(text.into())
    }

    pub fn shell(command: impl Into<String>) -> Self {
        Self::Shell(command.into())
    }

    pub fn tool(name: impl Into<String>, arguments: Value) -> Self {
        Self::Tool { name: name.into(), arguments }
    }

    /// The error that a vendor gives with this status.
    pub fn error(status: u16) -> Self {
        let kind = match status {
            400 => "invalid_request_error",
            401 => "authentication_error",
            429 => "rate_limit_error",
            _ => "api_error",
        };
        Self::Error { status, kind: kind.into(), message: format!("The script says {status}.") }
    }

    pub fn hold(gate: &Gate) -> Self {
        Self::Hold(gate.clone())
    }
}

/// Where a script waits for its test.
#[derive(Debug, Clone, Default)]
pub struct Gate {
    reached: watch::Sender<bool>,
    open: watch::Sender<bool>,
}

impl Gate {
    pub async fn reached(&self) {
        eventually("the model to reach a gate", async || self.reached.borrow().then_some(())).await;
    }

    /// It stays open.
    pub fn open(&self) {
        self.open.send_replace(true);
    }

    async fn pass(&self) {
        self.reached.send_replace(true);
        self.open.subscribe().wait_for(|open| *open).await.expect("the gate holds a sender");
    }
}

#[derive(Default)]
pub struct Scripts(Vec<(String, Vec<Step>)>);

#[derive(Clone, Copy, Default)]
struct Place {
    script: usize,
    step: usize,
}

/// What is left of a script.
pub struct Due {
    from: Place,
    steps: Vec<Step>,
}

pub enum Answer {
    Reply(Reply),
    Error { status: u16, kind: String, message: String },
    OutOfQuota(Timestamp),
}

impl Scripts {
    pub fn add(&mut self, cue: &str, steps: impl IntoIterator<Item = Step>) {
        self.0.push((cue.to_owned(), steps.into_iter().collect()));
    }

    pub fn due(&self, conversation: &Conversation) -> Due {
        if conversation.tools.is_empty() {
            return Due::only(Step::say("Nothing to add."));
        }
        let newest = conversation.inputs.iter().rev().find_map(|input| match input {
            Input::User(text) => self.start_where(|cue| !cue.is_empty() && text.contains(cue)),
            Input::ToolResult { call_id, .. } => Place::from_call_id(call_id),
        });
        let rest = newest.or_else(|| self.start_where(str::is_empty)).and_then(|from| {
            let (_, steps) = self.0.get(from.script)?;
            Some(Due { from, steps: steps.get(from.step..)?.to_vec() })
        });
        rest.unwrap_or_else(|| {
            let message = "No script has a cue in this conversation.".into();
            Due::only(Step::Error { status: 400, kind: "invalid_request_error".into(), message })
        })
    }

    fn start_where(&self, matches: impl Fn(&str) -> bool) -> Option<Place> {
        self.0.iter().rposition(|(cue, _)| matches(cue)).map(|script| Place { script, step: 0 })
    }
}

impl Place {
    /// Some CLIs drop its punctuation, or put something before it.
    fn to_call_id(self) -> String {
        fresh_id(&format!("call{}x{}x", self.script, self.step))
    }

    fn from_call_id(id: &str) -> Option<Self> {
        let mut numbers = id.rsplit_once("call")?.1.split('x').map(|part| part.parse().ok());
        Some(Self { script: numbers.next()??, step: numbers.next()?? })
    }
}

impl Due {
    fn only(step: Step) -> Self {
        Self { from: Place::default(), steps: vec![step] }
    }

    /// Plays up to and including the next call.
    pub async fn play(self, dialect: &dyn Dialect, tools: &[Tool]) -> Answer {
        let mut reply = Reply::default();
        for (index, step) in self.steps.into_iter().enumerate() {
            let call = match step {
                Step::Shell(command) => dialect.shell_call(&command, tools),
                Step::Tool { name, arguments } => dialect.tool_call(&name, &arguments, tools),
                Step::Error { status, kind, message } => return Answer::Error { status, kind, message },
                Step::OutOfQuota { resets_at } => return Answer::OutOfQuota(resets_at),
                Step::CutShort => return Answer::Reply(Reply { cut_short: true, ..reply }),
                Step::Think(text) => {
                    reply.blocks.push(Block::Thinking(text));
                    continue;
                }
                Step::Say(text) => {
                    reply.blocks.push(Block::Text(text));
                    continue;
                }
                Step::Hold(gate) => {
                    gate.pass().await;
                    continue;
                }
            };
            let next = Place { step: self.from.step + index + 1, ..self.from };
            let Some(call) = call else {
                let message = format!("The CLI offers no tool for step {} of the script.", next.step);
                return Answer::Error { status: 400, kind: "invalid_request_error".into(), message };
            };
            reply.blocks.push(Block::Call { id: next.to_call_id(), call });
            break;
        }
        if reply.blocks.is_empty() {
            reply.blocks.push(Block::Text("Done.".into()));
        }
        Answer::Reply(reply)
    }
}
