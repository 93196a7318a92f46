use anyhow::{Result, ensure};
use muster_api::{
    AutopilotTrigger, CreateAutopilotTrigger, Secret, TriggerKind, UpdateAutopilotTrigger, WorkspaceEvent,
    WorkspaceEventKind,
};

use super::show;
use crate::commands::ensure_changes;
use crate::error::Problem;
use crate::flags::{look_up, one_of};
use crate::output::{self, JsonByDefault};
use crate::resolve::{pick, pick_exactly};
use crate::session::Session;
use crate::text_flags::text_flags;

text_flags!(
    SigningSecret,
    "signing-secret",
    "For a webhook: require bodies to be signed with this; empty removes it"
);

#[derive(clap::Args)]
pub struct Target {
    #[command(flatten)]
    autopilot: super::Target,
    /// The trigger's id or label
    trigger: String,
}

impl Target {
    async fn among(&self, session: &Session<'_>) -> Result<Vec<AutopilotTrigger>> {
        Ok(session.client.autopilot(self.autopilot.id(session).await?).await?.triggers)
    }
}

#[derive(clap::Args)]
pub struct AddArgs {
    #[command(flatten)]
    autopilot: super::Target,
    /// What fires it; the other flags tell if this is absent
    #[arg(long, value_parser = one_of::<TriggerKind>(TriggerKind::NAMES))]
    kind: Option<TriggerKind>,
    #[command(flatten)]
    fields: Fields,
}

#[derive(clap::Args)]
pub struct UpdateArgs {
    #[command(flatten)]
    target: Target,
    /// Turn it on, or with =false off
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    enabled: Option<bool>,
    #[command(flatten)]
    fields: Fields,
}

#[derive(clap::Args)]
pub struct RotateArgs {
    #[command(flatten)]
    target: Target,
    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    output: JsonByDefault,
}

#[derive(clap::Args)]
struct Fields {
    /// A name for the trigger
    #[arg(long)]
    label: Option<String>,
    /// For a schedule: five cron fields, such as "0 9 * * mon-fri"
    #[arg(long)]
    cron: Option<String>,
    /// For a schedule: such as Europe/Berlin; UTC if it was never given
    #[arg(long)]
    timezone: Option<String>,
    #[command(flatten)]
    secret: SigningSecret,
    /// For a webhook: fire only for these events, such as push,issues.opened; empty means all
    #[arg(long, value_name = "EVENTS", value_delimiter = ',')]
    filter: Option<Vec<String>>,
    /// Fire when an issue is created
    #[arg(long, group = "event")]
    on_created: bool,
    /// Fire when an issue enters this status
    #[arg(long, value_name = "STATUS", group = "event")]
    on_status: Option<String>,
    /// Fire when an issue gets this label
    #[arg(long, value_name = "LABEL", group = "event")]
    on_label: Option<String>,
    /// With one of those three: only for issues of this project
    #[arg(long, value_name = "PROJECT", requires = "event")]
    in_project: Option<String>,
    #[command(flatten)]
    output: JsonByDefault,
}

impl Fields {
    async fn read(self, session: &Session<'_>) -> Result<UpdateAutopilotTrigger> {
        let label_id =
            look_up(self.on_label, async |label| Ok(pick(label, session.client.labels().await?)?.id))
                .await?
                .flatten();
        let project_id =
            look_up(self.in_project, async |project| session.project_id(project).await).await?.flatten();
        let kind = match (&self.on_status, label_id) {
            (Some(_), _) => Some(WorkspaceEventKind::StatusEntered),
            (_, Some(_)) => Some(WorkspaceEventKind::LabelAdded),
            _ => self.on_created.then_some(WorkspaceEventKind::IssueCreated),
        };
        Ok(UpdateAutopilotTrigger {
            enabled: None,
            label: self.label,
            cron_expression: self.cron,
            timezone: self.timezone,
            signing_secret: self.secret.source().literal()?.map(Secret::from),
            event_filters: self
                .filter
                .map(|events| events.into_iter().filter(|it| !it.trim().is_empty()).collect()),
            event: kind.map(|kind| WorkspaceEvent { kind, status: self.on_status, label_id, project_id }),
        })
    }
}

pub async fn add(args: AddArgs, session: &Session<'_>) -> Result<()> {
    let output = args.fields.output;
    let UpdateAutopilotTrigger {
        label, cron_expression, timezone, signing_secret, event_filters, event, ..
    } = args.fields.read(session).await?;
    let implied = match event {
        Some(_) => TriggerKind::Event,
        None if signing_secret.is_some() || event_filters.is_some() => TriggerKind::Webhook,
        None => TriggerKind::Schedule,
    };
    let kind = args.kind.unwrap_or(implied);
    ensure!(
        kind != TriggerKind::Schedule || cron_expression.is_some(),
        Problem::new("a schedule needs --cron")
            .hint("For another trigger, pass --kind webhook, --on-status or --on-label.")
    );
    let new = CreateAutopilotTrigger {
        kind: Some(kind),
        label,
        cron_expression,
        timezone,
        signing_secret,
        event_filters,
        event,
    };
    print(session.client.add_trigger(args.autopilot.id(session).await?, &new).await?, output).await
}

pub async fn update(args: UpdateArgs, session: &Session<'_>) -> Result<()> {
    let output = args.fields.output;
    let changes = UpdateAutopilotTrigger { enabled: args.enabled, ..args.fields.read(session).await? };
    ensure_changes(&changes)?;
    let trigger = pick(&args.target.trigger, args.target.among(session).await?)?;
    print(session.client.update_trigger(trigger.autopilot_id, trigger.id, &changes).await?, output).await
}

pub async fn delete(target: Target, session: &Session<'_>) -> Result<()> {
    let trigger = pick_exactly(&target.trigger, target.among(session).await?)?;
    session.client.delete_trigger(trigger.autopilot_id, trigger.id).await?;
    output::print(format!("Deleted trigger {}.", trigger.id.short()))
}

pub async fn rotate(args: RotateArgs, session: &Session<'_>) -> Result<()> {
    let trigger = pick_exactly(&args.target.trigger, args.target.among(session).await?)?;
    ensure!(
        args.yes
            || output::confirm("Its senders will be refused until they have the new address. Rotate it?")?,
        Problem::new("the address was not rotated").hint("Pass --yes to rotate it without being asked.")
    );
    print(session.client.rotate_webhook(trigger.autopilot_id, trigger.id).await?, args.output).await
}

async fn print(trigger: AutopilotTrigger, output: JsonByDefault) -> Result<()> {
    output.show(&trigger, async { show::triggers(std::slice::from_ref(&trigger)) }).await
}
