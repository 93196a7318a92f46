//! Claude Code's stream-json protocol.

pub mod account;
mod steps;
mod usage;

use std::ffi::OsString;
use std::io;

use muster_api::FailureReason;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use self::usage::Meter;
use crate::stdio::JsonLines;
use crate::{Ending, Event, Events, Launch, Pipes, Task, reason_for_status, text};

const HEADLESS: [&str; 7] = [
    "--print",
    "--input-format",
    "stream-json",
    "--output-format",
    "stream-json",
    "--verbose",
    "--strict-mcp-config",
];
/// These move the work elsewhere, or wait for a later that a run does not have.
const UNSUITED_TOOLS: &str =
    "EnterWorktree,ExitWorktree,CronCreate,CronDelete,CronList,ScheduleWakeup,Monitor";

pub fn launch(task: &Task<'_>) -> io::Result<Launch> {
    let settings = json!({
        "disableAllHooks": true,
        // Otherwise a CLAUDE.md, even one above the checkout, hides AGENTS.md.
        "pluginConfigs": {"agents-md@builtin": {"options": {"instructionFiles": "claude-md-and-agents-md"}}},
    });
    let mut args: Vec<OsString> = HEADLESS.map(OsString::from).into();
    args.push("--include-partial-messages".into());
    let mut option = |name: &str, value: OsString| args.extend([name.into(), value]);
    option("--permission-mode", "bypassPermissions".into());
    option("--disallowedTools", UNSUITED_TOOLS.into());
    option("--settings", settings.to_string().into());
    if !task.instructions.is_empty() {
        let mut file = tempfile::Builder::new().prefix("instructions-").tempfile_in(task.scratch)?;
        io::Write::write_all(&mut file, task.instructions.as_bytes())?;
        option("--append-system-prompt-file", file.keep()?.1.into());
    }
    if task.resume.is_some_and(|resume| resume.instructions_changed_since_start) {
        option("--system-prompt-snapshot", "off".into());
    }
    // Joined with `=`, a value cannot be taken for another flag.
    let chosen =
        [("model", task.model), ("effort", task.effort), ("resume", task.resume.map(|to| to.session_id))];
    args.extend(chosen.iter().filter_map(|(name, value)| Some(format!("--{name}={}", (*value)?).into())));

    // A background command would end after the turn, with a second result.
    let mut env = vec![("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1")];
    if rustix::process::geteuid().is_root() {
        // Without it, root may not work unattended.
        env.push(("IS_SANDBOX", "1"));
    }
    Ok(Launch { args, env })
}

pub async fn converse(
    task: &Task<'_>,
    pipes: Pipes<'_>,
    events: Events<'_>,
    stop: &CancellationToken,
) -> Ending {
    let mut lines = JsonLines::new(pipes, events);
    let content = [json!({"type": "text", "text": task.prompt})];
    lines.send(&json!({"type": "user", "message": {"role": "user", "content": content}}));

    let mut meter = Meter::new(task);
    let mut api_error = String::new();
    let mut interrupted = false;
    loop {
        let message = tokio::select! {
            message = lines.next() => message,
            () = stop.cancelled(), if !interrupted => {
                interrupted = true;
                lines.send(&control_request("interrupt"));
                continue;
            }
        };
        let Some(message) = message else { return lines.vanished().await };
        steps::of(&message).into_iter().map(Event::Step).for_each(events);
        meter.read(&message).into_iter().for_each(events);
        match (text(&message, "type"), text(&message, "subtype")) {
            ("system", "init") => events(Event::Session(text(&message, "session_id").to_owned())),
            ("assistant", _) => text(&message, "error").clone_into(&mut api_error),
            ("result", _) => {
                lines.hang_up().await;
                return match verdict(&message, &api_error) {
                    Ending::Failed(_) if interrupted => Ending::Stopped,
                    ending => ending,
                };
            }
            _ => {}
        }
    }
}

pub fn launch_idle() -> Launch {
    let args =
        HEADLESS.into_iter().chain(["--no-session-persistence", "--settings", r#"{"disableAllHooks":true}"#]);
    Launch { args: args.map(OsString::from).collect(), env: Vec::new() }
}

/// It refreshes in the background once it is initialized, and does not say when it has.
pub async fn refresh_login(pipes: Pipes<'_>, saved: impl Future<Output = ()>) {
    let mut lines = JsonLines::new(pipes, &drop);
    lines.send(&control_request("initialize"));
    tokio::select! {
        () = saved => {}
        () = async { while lines.next().await.is_some() {} } => {}
    }
    lines.hang_up().await;
}

fn control_request(subtype: &str) -> Value {
    json!({"type": "control_request", "request_id": subtype, "request": {"subtype": subtype}})
}

/// A result's `subtype` is `success` after an API error too, so that alone proves nothing.
fn verdict(result: &Value, api_error: &str) -> Ending {
    let ended = text(result, "terminal_reason");
    let said = text(result, "result");
    if result["is_error"] != true && result["subtype"] == "success" && matches!(ended, "" | "completed") {
        return Ending::Completed { summary: said.to_owned() };
    }
    let reason = match (api_error, result["api_error_status"].as_u64()) {
        ("authentication_failed", _) => FailureReason::LoginRejected,
        ("rate_limit" | "billing_error", _) => FailureReason::QuotaExceeded,
        (_, Some(status)) => reason_for_status(status),
        ("invalid_request", None) => FailureReason::AgentError,
        (_, None) if ended == "api_error" => FailureReason::ProviderError,
        (_, None) => FailureReason::AgentError,
    };
    let errors = result["errors"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let errors = errors.collect::<Vec<_>>().join(" ");
    let details = [said, &errors, ended, text(result, "subtype")];
    Ending::failed(reason, details.into_iter().find(|detail| !detail.is_empty()).unwrap_or("no reason given"))
}
