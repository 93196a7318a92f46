//! Starting points for autopilots. Each works as it is, and is meant to be edited.

use muster_api::{
    AutopilotTemplate, CreateAutopilotTrigger, ExecutionMode, TriggerKind, WorkspaceEvent, WorkspaceEventKind,
};

pub fn templates() -> Vec<AutopilotTemplate> {
    vec![
        template(
            (
                "daily-summary",
                "Daily summary",
                "What moved yesterday and what is stuck, each weekday morning",
            ),
            "Read the issues that changed since the last working day. Say what was finished, what is waiting \
             for review, and what is blocked and on whom. Name issues by their keys, keep it under 200 words, \
             and change nothing.",
            (ExecutionMode::RunOnly, None),
            schedule("0 9 * * 1-5"),
        ),
        template(
            ("dependency-updates", "Dependency updates", "Brings dependencies up to date once a week"),
            "Update the project's dependencies to their newest compatible versions and run the tests. Leave \
             out any update that breaks them. List what you updated, what you left out and why, and the major \
             versions that are waiting.",
            (ExecutionMode::CreateIssue, Some("Update dependencies, {{date}}")),
            schedule("0 7 * * 1"),
        ),
        template(
            ("triage", "Triage new issues", "Labels each new issue and looks for duplicates"),
            "Give this issue the existing labels that fit, and a priority if it has none. Search for issues \
             that it repeats and name them. If a bug report lacks the steps to reproduce it, say what is \
             missing. Do not work on the issue itself.",
            (ExecutionMode::OnIssue, None),
            event(WorkspaceEventKind::IssueCreated, None),
        ),
        template(
            (
                "qa-hand-off",
                "Test what is ready for review",
                "Has an agent try each issue that enters review",
            ),
            "Try the change on this issue's branch as a user would, against what the issue asks for. Report \
             what you tried and each fault with the steps that show it. Do not fix anything.",
            (ExecutionMode::OnIssue, None),
            event(WorkspaceEventKind::StatusEntered, Some("in_review")),
        ),
        template(
            (
                "investigate-alert",
                "Investigate an alert",
                "Opens an issue for each alert that a webhook brings",
            ),
            "An alert has fired; its payload follows. Find the code that it points at and the likeliest cause. \
             If the fix is small and certain, make it with a test. Otherwise report what you found and what \
             you would look at next.",
            (ExecutionMode::CreateIssue, Some("Alert of {{date}}")),
            CreateAutopilotTrigger { kind: Some(TriggerKind::Webhook), ..CreateAutopilotTrigger::default() },
        ),
    ]
}

fn template(
    (key, title, summary): (&str, &str, &str),
    runbook: &str,
    (execution_mode, issue_title): (ExecutionMode, Option<&str>),
    trigger: CreateAutopilotTrigger,
) -> AutopilotTemplate {
    AutopilotTemplate {
        key: key.to_owned(),
        title: title.to_owned(),
        summary: summary.to_owned(),
        description: runbook.to_owned(),
        execution_mode,
        issue_title_template: issue_title.map(str::to_owned),
        trigger,
    }
}

fn schedule(cron: &str) -> CreateAutopilotTrigger {
    let cron_expression = Some(cron.to_owned());
    CreateAutopilotTrigger {
        kind: Some(TriggerKind::Schedule),
        cron_expression,
        ..CreateAutopilotTrigger::default()
    }
}

fn event(kind: WorkspaceEventKind, status: Option<&str>) -> CreateAutopilotTrigger {
    let event =
        Some(WorkspaceEvent { kind, status: status.map(str::to_owned), label_id: None, project_id: None });
    CreateAutopilotTrigger { kind: Some(TriggerKind::Event), event, ..CreateAutopilotTrigger::default() }
}
