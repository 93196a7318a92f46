use anyhow::Result;
use jiff::tz::TimeZone;
use muster_api::{
    Autopilot, AutopilotDetail, AutopilotTemplate, AutopilotTrigger, SchedulePreview, Timestamp, TriggerKind,
};
use serde_json::{Value, json};

use crate::output::{self, Details, IdStyle, JsonByDefault, Table, human};
use crate::session::Session;

/// How much of a token's end tells it from another.
const HINT_CHARS: usize = 4;

pub async fn table(autopilots: &[Autopilot], ids: IdStyle, session: &Session<'_>) -> Result<()> {
    let actors = session.names(autopilots.iter().map(|autopilot| autopilot.assignee_id)).await?;
    let mut table = Table::new(["ID", "TITLE", "STATUS", "MODE", "ASSIGNEE", "LAST", "NEXT"]);
    for autopilot in autopilots {
        let last = autopilot.last_run_status.zip(autopilot.last_run_at);
        table.row([
            ids.of(autopilot.id),
            autopilot.title.clone(),
            autopilot.status.to_string(),
            autopilot.execution_mode.to_string(),
            actors.name(Some(autopilot.assignee_type), Some(autopilot.assignee_id)),
            last.map(|(status, time)| format!("{status}, {}", human::when(time))).unwrap_or_default(),
            autopilot.next_run_at.map(upcoming).unwrap_or_default(),
        ]);
    }
    table.print_or("No autopilots. `muster autopilot templates` lists some to start from.")
}

pub async fn one(
    mut detail: AutopilotDetail,
    show_secrets: bool,
    output: JsonByDefault,
    session: &Session<'_>,
) -> Result<()> {
    let hints: Vec<Option<Value>> =
        detail.triggers.iter_mut().map(|it| (!show_secrets).then(|| conceal(it)).flatten()).collect();
    let mut json = serde_json::to_value(&detail)?;
    for (place, hint) in hints.into_iter().enumerate() {
        if let Some(hint) = hint {
            json["triggers"][place]["has_webhook_token"] = json!(true);
            json["triggers"][place]["webhook_token_hint"] = hint;
        }
    }
    output.show(&json, details(&detail, session)).await
}

/// Takes a webhook's address out of it, and returns the end of its token.
fn conceal(trigger: &mut AutopilotTrigger) -> Option<Value> {
    (trigger.webhook_path, trigger.webhook_url) = (None, None);
    let token = trigger.webhook_token.take();
    (trigger.kind == TriggerKind::Webhook)
        .then(|| json!(token.as_deref().and_then(|it| it.get(it.len().saturating_sub(HINT_CHARS)..))))
}

async fn details(detail: &AutopilotDetail, session: &Session<'_>) -> Result<()> {
    let autopilot = &detail.autopilot;
    let actors = session.names([autopilot.acts_as.into(), autopilot.assignee_id]).await?;
    Details::default()
        .field("Title", &autopilot.title)
        .field("Status", autopilot.status)
        .optional("Why", autopilot.pause_reason.as_ref())
        .field("Mode", autopilot.execution_mode)
        .field("Assignee", actors.name(Some(autopilot.assignee_type), Some(autopilot.assignee_id)))
        .field("Priority", autopilot.priority)
        .field("Acts as", actors.name(None, Some(autopilot.acts_as.into())))
        .print()?;
    output::print(format!("\n{}\n", autopilot.description.as_deref().unwrap_or("It has no runbook.")))?;
    triggers(&detail.triggers)
}

pub fn triggers(triggers: &[AutopilotTrigger]) -> Result<()> {
    let mut table = Table::new(["ID", "LABEL", "FIRES", "NEXT"]);
    for trigger in triggers {
        let next =
            if trigger.enabled { trigger.next_run_at.map(upcoming) } else { Some("disabled".to_owned()) };
        table.row([
            trigger.id.short(),
            trigger.label.clone().unwrap_or_default(),
            trigger.summary.clone(),
            next.unwrap_or_default(),
        ]);
    }
    table.print_or("It has no triggers, so it fires only by hand.")?;
    // Outside the table, which would cut it.
    let mut addresses = triggers.iter().filter_map(|it| Some((it.id.short(), it.webhook_url.as_ref()?)));
    addresses.try_for_each(|(id, url)| output::print(format!("\nThe address of {id}: {url}")))
}

pub fn templates(templates: &[AutopilotTemplate]) -> Result<()> {
    let mut table = Table::new(["KEY", "MODE", "TRIGGER", "SUMMARY"]);
    for AutopilotTemplate { key, summary, execution_mode, trigger, .. } in templates.iter().cloned() {
        table.row([key, execution_mode.to_string(), trigger.kind.unwrap_or_default().to_string(), summary]);
    }
    table.print_or("No templates.")
}

pub fn preview(preview: &SchedulePreview, zone: Option<&str>) -> Result<()> {
    let zone = zone.and_then(|name| TimeZone::get(name.trim()).ok()).unwrap_or(TimeZone::UTC);
    output::print(preview.sentence.as_str())?;
    preview.next_times.iter().try_for_each(|time| {
        let local = zone.to_datetime((*time).into());
        output::print(format!("  {}", local.strftime("%a %Y-%m-%d %H:%M")))
    })
}

fn upcoming(time: Timestamp) -> String {
    if time.since(Timestamp::now()).as_secs() < 60 { "within a minute".to_owned() } else { human::when(time) }
}
