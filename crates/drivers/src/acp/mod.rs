//! The Agent Client Protocol. Agents bend it in small ways, so its messages are read leniently.

mod session;
mod steps;

use std::io;

use muster_api::{FailureReason, LoginState, Tokens};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use self::session::Session;
use self::steps::Transcript;
use crate::brief::replacement;
use crate::rpc::{CallError, Heard, Incoming, Rpc};
use crate::stdio::JsonLines;
use crate::usage::{Tally, read_tokens};
use crate::{Ending, Event, Events, Launch, Pipes, Survey, Task, elements, mcp, reason, text};

const AUTH_REQUIRED: i64 = -32000;

pub fn launch(task: &Task<'_>, launch: &mut Launch) -> io::Result<()> {
    if let Some((variable, settings)) = task.cli.quirks.defaults {
        launch.env.push((variable, task.scratch_file("defaults.json", settings)?.display().to_string()));
    }
    if let Some(flag) = task.cli.quirks.mcp_flag.filter(|_| !task.mcp_servers.is_empty()) {
        let config = json!({"mcpServers": mcp::by_name(task.mcp_servers, str::to_owned)});
        launch.option(flag, format!("@{}", task.scratch_file("mcp.json", &config.to_string())?.display()));
    }
    Ok(())
}

pub async fn converse(
    task: &Task<'_>,
    pipes: Pipes<'_>,
    events: Events<'_>,
    stop: &CancellationToken,
) -> Ending {
    let mut rpc = Rpc::new(JsonLines::new(pipes, events));
    let outcome = match stop.run_until_cancelled(Session::open(&mut rpc, task, events)).await {
        None => Ok(Ending::Stopped),
        Some(Ok(session)) => Turn::new(task, session, events).play(&mut rpc, stop).await,
        Some(Err(error)) => Err(error),
    };
    let ending = match outcome {
        Ok(ending) => ending,
        Err(CallError::Gone) => return rpc.lines.vanished().await,
        Err(CallError::Refused { .. }) if stop.is_cancelled() => Ending::Stopped,
        Err(CallError::Refused { code, message }) => Ending::failed(cause(code, &message), message),
    };
    if !task.cli.quirks.outstays {
        rpc.lines.hang_up().await;
    }
    ending
}

pub async fn survey(task: &Task<'_>, pipes: Pipes<'_>) -> Result<Survey, String> {
    let mut rpc = Rpc::new(JsonLines::new(pipes, &drop));
    let survey = match Session::open(&mut rpc, task, &drop).await {
        Ok(session) => Ok(Survey { models: session.models(), login: LoginState::SignedIn }),
        Err(CallError::Refused { code, message })
            if cause(code, &message) == FailureReason::LoginRejected =>
        {
            Ok(Survey { models: Vec::new(), login: LoginState::SignedOut })
        }
        Err(error) => Err(error),
    };
    rpc.conclude(survey).await
}

/// Some agents put the provider's HTTP status in the code.
fn cause(code: i64, message: &str) -> FailureReason {
    match reason::in_error(&format!("{code} {message}")) {
        FailureReason::AgentError if code == AUTH_REQUIRED => FailureReason::LoginRejected,
        reason => reason,
    }
}

struct Turn<'a> {
    task: &'a Task<'a>,
    session: Session,
    events: Events<'a>,
    transcript: Transcript<'a>,
    spent: Tokens,
}

impl<'a> Turn<'a> {
    fn new(task: &'a Task<'a>, session: Session, events: Events<'a>) -> Self {
        Self { task, session, events, transcript: Transcript::new(events), spent: Tokens::default() }
    }

    async fn play(mut self, rpc: &mut Rpc<'_>, stop: &CancellationToken) -> Result<Ending, CallError> {
        let id = self.session.id.clone();
        let prompt = [json!({"type": "text", "text": self.prompt()})];
        let asked = rpc.request("session/prompt", json!({"sessionId": id, "prompt": prompt}));
        (self.events)(Event::Session(id.clone()));
        let mut interrupted = false;
        let answer = loop {
            tokio::select! {
                heard = rpc.hear() => match heard {
                    None => break Err(CallError::Gone),
                    Some(Heard::Answer(to, answer)) if to == asked => break answer,
                    Some(Heard::Answer(..)) => {}
                    Some(Heard::Incoming(incoming)) => self.read(rpc, &incoming, interrupted),
                },
                () = stop.cancelled(), if !interrupted => {
                    interrupted = true;
                    rpc.notify("session/cancel", json!({"sessionId": id}));
                }
            }
        };
        self.transcript.flush();
        let result = answer?;
        let whole = read_tokens(&result["usage"]).or_else(|| read_tokens(&result["_meta"]["usage"]));
        let is_partial = self.task.cli.quirks.counts_last_call_only && self.transcript.has_calls();
        if let Some(mut whole) = whole.filter(|whole| !is_partial && whole.total() > self.spent.total()) {
            if self.task.cli.quirks.counts_thinking_apart {
                let thought = result["usage"]["thoughtTokens"].as_i64().unwrap_or(0);
                whole += Tokens { output_tokens: thought, ..Tokens::default() };
            }
            self.count(whole);
        }
        Ok(if interrupted { Ending::Stopped } else { self.verdict(text(&result, "stopReason")) })
    }

    /// The protocol has no place for instructions but the prompt.
    fn prompt(&self) -> String {
        let Task { instructions, prompt, resume, .. } = *self.task;
        match resume {
            None if !instructions.is_empty() => {
                format!("Your instructions:\n\n{instructions}\n\n---\n\n{prompt}")
            }
            Some(resume) if resume.instructions_changed_since_last_turn => {
                format!("{}\n\n---\n\n{prompt}", replacement(instructions))
            }
            _ => prompt.to_owned(),
        }
    }

    fn read(&mut self, rpc: &mut Rpc<'_>, Incoming { id, method, params }: &Incoming, interrupted: bool) {
        match (method.as_str(), id) {
            ("session/request_permission", Some(id)) => {
                self.transcript.asked_about(&params["toolCall"]);
                let option = |kind| elements(&params["options"]).find(|option| option["kind"] == kind);
                let outcome = match option("allow_once").or_else(|| option("allow_always")) {
                    Some(allow) if !interrupted => {
                        json!({"outcome": "selected", "optionId": allow["optionId"]})
                    }
                    _ => json!({"outcome": "cancelled"}),
                };
                rpc.answer(id, json!({"outcome": outcome}));
            }
            (_, Some(id)) => rpc.decline(id),
            ("session/update", None) => {
                self.transcript.read(&params["update"]);
                if let Some(mut call) = read_tokens(&params["update"]["_meta"]["usage"]) {
                    call += self.spent;
                    self.count(call);
                }
            }
            // Reasonix keeps a running total in a notification of its own.
            (_, None) => {
                read_tokens(&params["status"]["usage"]["turn"]).into_iter().for_each(|all| self.count(all))
            }
        }
    }

    fn count(&mut self, spent: Tokens) {
        self.spent = spent;
        let mut tally = Tally::new(self.task.cli.provider);
        tally.add(self.session.model().or(self.task.model).unwrap_or("default"), spent, None);
        tally.event().into_iter().for_each(self.events);
    }

    fn verdict(&self, stop_reason: &str) -> Ending {
        let said = self.transcript.last_message();
        // An error comes in one piece, which may follow other words.
        let last = self.transcript.last_chunk();
        let is_error = self.task.cli.quirks.error_openings.iter().any(|opening| last.starts_with(opening));
        match stop_reason {
            _ if is_error => Ending::failed(reason::in_error(last), last),
            "end_turn" if said.is_empty() && !self.transcript.has_calls() => {
                Ending::failed(FailureReason::AgentError, "it ended its turn without a word or a tool call.")
            }
            "end_turn" => Ending::Completed { summary: said.to_owned() },
            other => Ending::failed(FailureReason::AgentError, format!("its turn ended with `{other}`.")),
        }
    }
}
