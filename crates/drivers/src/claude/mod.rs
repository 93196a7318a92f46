//! Claude Code's stream-json protocol.

pub mod account;
mod steps;
mod usage;

use std::ffi::OsString;
use std::io;

use muster_api::{FailureReason, ModelChoice, RequestId};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use self::usage::Meter;
use crate::stdio::JsonLines;
use crate::steering::Relay;
use crate::{
    Ending, Event, Events, Launch, Pipes, Survey, Task, elements, login_state, mcp, reason, reset, text,
};

pub const HEADLESS: &[&str] =
    &["--print", "--input-format", "stream-json", "--output-format", "stream-json", "--strict-mcp-config"];
/// These move the work elsewhere, or wait for a later that a run does not have.
const UNSUITED_TOOLS: &str =
    "EnterWorktree,ExitWorktree,CronCreate,CronDelete,CronList,ScheduleWakeup,Monitor";

pub fn launch(task: &Task<'_>, launch: &mut Launch) -> io::Result<()> {
    let settings = json!({
        "disableAllHooks": true,
        // Otherwise a CLAUDE.md, even one above the checkout, hides AGENTS.md.
        "pluginConfigs": {"agents-md@builtin": {"options": {"instructionFiles": "claude-md-and-agents-md"}}},
    });
    launch.args.extend(["--verbose", "--include-partial-messages"].map(OsString::from));
    launch.option("--disallowedTools", UNSUITED_TOOLS);
    if !task.mcp_servers.is_empty() {
        let config = json!({"mcpServers": mcp::by_name(task.mcp_servers, str::to_owned)});
        launch.option("--mcp-config", task.scratch_file("mcp.json", &config.to_string())?);
    }
    if let Some(root) = task.skills {
        launch.option("--add-dir", root);
    }
    // The flags above take lists, which this one ends.
    launch.option("--permission-mode", "bypassPermissions");
    launch.option("--settings", settings.to_string());
    if !task.instructions.is_empty() {
        launch.option("--append-system-prompt-file", task.scratch_file("instructions", task.instructions)?);
    }
    if let Some(resume) = task.resume {
        if resume.instructions_changed_since_start {
            launch.option("--system-prompt-snapshot", "off");
        }
        launch.args.push(format!("--resume={}", resume.session_id).into());
    }
    if muster_platform::is_root() {
        // Without it, root may not work unattended.
        launch.env.push(("IS_SANDBOX", "1".to_owned()));
    }
    Ok(())
}

pub async fn converse(
    task: &Task<'_>,
    pipes: Pipes<'_>,
    events: Events<'_>,
    stop: &CancellationToken,
) -> Ending {
    let mut lines = JsonLines::new(pipes, events);
    lines.send(&user_message(&RequestId::random().to_string(), task.prompt));

    let mut meter = Meter::new(task);
    let mut api_error = String::new();
    let mut resets_at = None;
    let mut interrupted = false;
    let mut relay = Relay::new(task, events);
    // Only a version that says when it takes a message is sent more.
    let mut confirms = false;
    let mut summaries = Vec::new();
    let mut is_idle = false;
    loop {
        let message = tokio::select! {
            message = lines.next() => message,
            Some((name, remark)) = relay.next(), if confirms && !interrupted => {
                lines.send(&user_message(&name, &remark));
                continue;
            }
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
            ("rate_limit_event", _) => {
                let limit = &message["rate_limit_info"];
                resets_at = reset::at(&limit["resetsAt"]).filter(|_| limit["status"] == "rejected");
            }
            ("command_lifecycle", _) => match (text(&message, "state"), text(&message, "command_uuid")) {
                ("queued", _) => {}
                ("started", name) => {
                    (confirms, is_idle) = (true, false);
                    relay.confirm(name);
                }
                (_, name) => drop(relay.forget(name)),
            },
            ("result", _) => match verdict(&message, &api_error) {
                Ending::Completed { summary } => {
                    summaries.extend(Some(summary).filter(|summary| !summary.is_empty()));
                    is_idle = true;
                }
                failed => {
                    lines.hang_up().await;
                    return if interrupted { Ending::Stopped } else { failed.resetting_at(resets_at) };
                }
            },
            _ => {}
        }
        // A message that came too late for a turn starts one of its own, which must be seen through.
        if is_idle && (interrupted || !relay.awaits_confirmation()) {
            lines.hang_up().await;
            return Ending::Completed { summary: summaries.join("\n\n") };
        }
    }
}

fn user_message(name: &str, text: &str) -> Value {
    json!({"type": "user", "uuid": name, "message": {"role": "user", "content": [{"type": "text", "text": text}]}})
}

pub async fn survey(pipes: Pipes<'_>) -> Result<Survey, String> {
    let mut lines = JsonLines::new(pipes, &drop);
    lines.send(&control_request("initialize"));
    let Some(answer) = lines.find(|message| message["type"] == "control_response").await else {
        return Err(lines.last_words().await);
    };
    let said = &answer["response"]["response"];
    let choice = |model: &Value| ModelChoice {
        id: text(model, "value").to_owned(),
        name: text(model, "displayName").to_owned(),
        efforts: elements(&model["supportedEffortLevels"])
            .filter_map(Value::as_str)
            .map(str::to_owned)
            .collect(),
    };
    let account = &said["account"];
    let has_login = ["tokenSource", "apiKeySource", "subscriptionType", "email", "apiProvider"]
        .iter()
        .any(|key| !matches!(text(account, key), "" | "none" | "firstParty"));
    Ok(Survey { models: elements(&said["models"]).map(choice).collect(), login: login_state(has_login) })
}

pub fn launch_idle() -> Launch {
    let args = HEADLESS.iter().chain(&[
        "--verbose",
        "--no-session-persistence",
        "--settings",
        r#"{"disableAllHooks":true}"#,
    ]);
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
        (
            "authentication_failed"
            | "cloud_credential_error"
            | "oauth_org_not_allowed"
            | "account_on_hold"
            | "verification_required",
            _,
        ) => FailureReason::LoginRejected,
        ("rate_limit" | "billing_error", _) => FailureReason::QuotaExceeded,
        (_, Some(status)) => reason::for_status(status),
        ("invalid_request" | "model_not_found" | "max_output_tokens", None) => FailureReason::AgentError,
        (_, None) if ended == "api_error" => FailureReason::ProviderError,
        (_, None) => FailureReason::AgentError,
    };
    let errors = elements(&result["errors"]).filter_map(Value::as_str);
    let errors = errors.collect::<Vec<_>>().join(" ");
    let details = [said, &errors, ended, text(result, "subtype")];
    Ending::failed(reason, details.into_iter().find(|detail| !detail.is_empty()).unwrap_or("no reason given"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_that_will_not_pass_is_not_put_down_to_the_provider() {
        let result =
            json!({"subtype": "success", "is_error": true, "terminal_reason": "api_error", "result": "No."});
        for (error, reason) in [
            ("cloud_credential_error", FailureReason::LoginRejected),
            ("account_on_hold", FailureReason::LoginRejected),
            ("max_output_tokens", FailureReason::AgentError),
            ("server_error", FailureReason::ProviderError),
        ] {
            assert_eq!(verdict(&result, error), Ending::failed(reason, "No."), "{error}");
        }
    }
}
