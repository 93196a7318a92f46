use std::time::Duration;

use anyhow::{Result, bail};
use clap::Subcommand;
use muster_api::{Delivery, DeliveryStatus, Webhook, WebhookSettings, WebhookWithSecret};
use serde_json::json;
use tokio::time::{sleep, timeout};

use super::ensure_changes;
use crate::error::Problem;
use crate::flags::look_up;
use crate::output::{self, Details, IdStyle, JsonByDefault, Table, TableByDefault, human};
use crate::resolve::{pick, pick_exactly};
use crate::session::Session;

const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Long enough for an attempt that is under way, and then this one.
const PATIENCE: Duration = Duration::from_secs(90);

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the webhooks
    List {
        #[command(flatten)]
        ids: IdStyle,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// List the events that a webhook can be sent
    Events(TableByDefault),
    /// Show a webhook
    Get(Target),
    /// Have an address sent what happens from now on, and print the signing secret once
    Create {
        /// Where to post the events
        #[arg(long)]
        url: String,
        #[command(flatten)]
        fields: Fields,
        #[command(flatten)]
        output: JsonByDefault,
    },
    /// Change a webhook
    Update {
        #[command(flatten)]
        target: Target,
        /// Where to post the events
        #[arg(long)]
        url: Option<String>,
        #[command(flatten)]
        fields: Fields,
    },
    /// Stop sending
    Pause(Target),
    /// Send again, from now on
    Resume {
        #[command(flatten)]
        target: Target,
        /// Also send what happened while it was paused
        #[arg(long)]
        catch_up: bool,
    },
    /// Make a new signing secret; the old one signs too for a day
    RotateSecret(Target),
    /// Send a test delivery; exits with 1 unless the receiver accepts it
    Ping(Target),
    /// List a webhook's deliveries, newest first
    Deliveries {
        /// Its name or id
        webhook: String,
        #[command(flatten)]
        ids: IdStyle,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Show a delivery, with its body and the receiver's reply
    Delivery(DeliveryTarget),
    /// Send a delivery again; exits with 1 unless the receiver accepts it
    Redeliver(DeliveryTarget),
    /// Delete a webhook and its delivery log
    Delete(Target),
}

#[derive(clap::Args)]
pub struct Target {
    /// Its name or id
    webhook: String,
    #[command(flatten)]
    output: JsonByDefault,
}

#[derive(clap::Args)]
pub struct DeliveryTarget {
    #[command(flatten)]
    target: Target,
    /// The delivery's id
    delivery: String,
}

#[derive(clap::Args)]
pub struct Fields {
    /// What to call it; a new one is named after its host
    #[arg(long)]
    name: Option<String>,
    /// Types such as issue.status_changed or comment.*, separated by commas; * for all, as a new one has
    #[arg(long, visible_alias = "event", value_name = "TYPES", value_delimiter = ',')]
    events: Option<Vec<String>>,
    /// Only what happens to this project and its issues; empty for all
    #[arg(long)]
    project: Option<String>,
}

impl Fields {
    async fn settings(self, url: Option<String>, session: &Session<'_>) -> Result<WebhookSettings> {
        let project_id = look_up(self.project, async |project| session.project_id(project).await).await?;
        Ok(WebhookSettings { name: self.name, url, events: self.events, project_id, ..Default::default() })
    }
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    let find = async |reference: &str| pick(reference, client.webhooks().await?);
    let find_delivery = async |which: &DeliveryTarget| {
        pick(&which.delivery, client.outbound_deliveries(find(&which.target.webhook).await?.id).await?)
    };
    let update = async |target: Target, settings: WebhookSettings| {
        let webhook = client.update_webhook(find(&target.webhook).await?.id, &settings).await?;
        target.output.show(&webhook, async { details(&webhook).print() }).await
    };
    match command {
        Command::List { ids, output } => {
            let webhooks = client.webhooks().await?;
            output.show(&webhooks, table(&webhooks, ids)).await
        }
        Command::Events(output) => {
            let types = client.webhook_event_types().await?;
            output.show(&types, async { types.iter().try_for_each(|it| output::print(&it.name)) }).await
        }
        Command::Get(Target { webhook, output }) => {
            let webhook = find(&webhook).await?;
            output.show(&webhook, async { details(&webhook).print() }).await
        }
        Command::Create { url, fields, output } => {
            show_secret(client.create_webhook(&fields.settings(Some(url), session).await?).await?, output)
                .await
        }
        Command::Update { target, url, fields } => {
            let settings = fields.settings(url, session).await?;
            ensure_changes(&settings)?;
            update(target, settings).await
        }
        Command::Pause(target) => {
            update(target, WebhookSettings { enabled: Some(false), ..Default::default() }).await
        }
        Command::Resume { target, catch_up } => {
            update(
                target,
                WebhookSettings { enabled: Some(true), catch_up: Some(catch_up), ..Default::default() },
            )
            .await
        }
        Command::RotateSecret(Target { webhook, output }) => {
            let id = pick_exactly(&webhook, client.webhooks().await?)?.id;
            show_secret(client.rotate_webhook_secret(id).await?, output).await
        }
        Command::Ping(Target { webhook, output }) => {
            show_outcome(client.ping_webhook(find(&webhook).await?.id).await?, output, session).await
        }
        Command::Deliveries { webhook, ids, output } => {
            let deliveries = client.outbound_deliveries(find(&webhook).await?.id).await?;
            output.show(&deliveries, log(&deliveries, ids)).await
        }
        Command::Delivery(which) => {
            let Delivery { webhook_id, id, .. } = find_delivery(&which).await?;
            let delivery = client.outbound_delivery(webhook_id, id).await?;
            which.target.output.show(&delivery, delivery_details(&delivery)).await
        }
        Command::Redeliver(which) => {
            let Delivery { webhook_id, id, .. } = find_delivery(&which).await?;
            show_outcome(client.redeliver(webhook_id, id).await?, which.target.output, session).await
        }
        Command::Delete(Target { webhook, output }) => {
            let Webhook { id, name, .. } = pick_exactly(&webhook, client.webhooks().await?)?;
            client.delete_webhook(id).await?;
            let sentence = async { output::print(format!("Deleted {name}.")) };
            output.show(&json!({"id": id, "deleted": true}), sentence).await
        }
    }
}

async fn show_secret(made: WebhookWithSecret, output: JsonByDefault) -> Result<()> {
    output
        .show(&made, async { details(&made.webhook).field("Secret", made.secret.expose()).print() })
        .await?;
    output::hint("The secret is not shown again. The receiver checks each delivery's signature with it.");
    Ok(())
}

/// Waits for the attempt. A delivery makes no event, which would itself have to be delivered.
async fn show_outcome(mut delivery: Delivery, output: JsonByDefault, session: &Session<'_>) -> Result<()> {
    let attempted = async {
        while delivery.status == DeliveryStatus::Pending {
            sleep(POLL_INTERVAL).await;
            delivery = session.client.outbound_delivery(delivery.webhook_id, delivery.id).await?;
        }
        anyhow::Ok(())
    };
    timeout(PATIENCE, attempted).await.unwrap_or(Ok(()))?;
    output.show(&delivery, delivery_details(&delivery)).await?;
    match delivery.status {
        DeliveryStatus::Delivered => Ok(()),
        DeliveryStatus::Failed => bail!(delivery.error.unwrap_or_default()),
        DeliveryStatus::Pending => {
            bail!(Problem::new("it has not been sent yet").hint("See `muster webhook deliveries`."))
        }
    }
}

fn health(webhook: &Webhook) -> &'static str {
    match (webhook.enabled, &webhook.last_error) {
        (false, _) => "paused",
        (true, Some(_)) => "failing",
        (true, None) => "active",
    }
}

fn events(webhook: &Webhook) -> String {
    if webhook.events.is_empty() { "all".to_owned() } else { webhook.events.join(", ") }
}

fn details(webhook: &Webhook) -> Details {
    Details::default()
        .field("Name", &webhook.name)
        .field("ID", webhook.id)
        .field("URL", &webhook.url)
        .field("Events", events(webhook))
        .optional("Project", webhook.project_id)
        .field("Status", health(webhook))
        .optional("Why", webhook.pause_reason.as_ref().or(webhook.last_error.as_ref()))
        .field("Pending", webhook.pending_count)
        .optional("Last attempt", webhook.last_attempt_at.map(human::when))
}

async fn table(webhooks: &[Webhook], ids: IdStyle) -> Result<()> {
    let mut table = Table::new(["ID", "NAME", "STATUS", "PENDING", "EVENTS", "URL"]);
    for webhook in webhooks {
        let Webhook { id, name, url, pending_count, .. } = webhook.clone();
        table.row([
            ids.of(id),
            name,
            health(webhook).to_owned(),
            pending_count.to_string(),
            events(webhook),
            url,
        ]);
    }
    table.print_or("No webhooks.")
}

async fn log(deliveries: &[Delivery], ids: IdStyle) -> Result<()> {
    let mut table = Table::new(["ID", "EVENT", "STATUS", "ATTEMPTS", "QUEUED", "NEXT", "ERROR"]);
    for delivery in deliveries.iter().cloned() {
        table.row([
            ids.of(delivery.id),
            delivery.event_type,
            delivery.status.to_string(),
            delivery.attempts.to_string(),
            human::when(delivery.created_at),
            delivery.next_attempt_at.map(human::when).unwrap_or_default(),
            delivery.error.unwrap_or_default(),
        ]);
    }
    table.print_or("No deliveries yet.")
}

async fn delivery_details(delivery: &Delivery) -> Result<()> {
    Details::default()
        .field("ID", delivery.id)
        .field("Message", &delivery.message_id)
        .field("Event", &delivery.event_type)
        .field("Status", delivery.status)
        .field("Attempts", delivery.attempts)
        .optional("Next attempt", delivery.next_attempt_at.map(human::when))
        .optional("Error", delivery.error.as_ref())
        .optional("Took", delivery.duration_ms.map(|ms| format!("{ms} ms")))
        .optional("Answer", delivery.response_status)
        .optional("Reply", delivery.response_body.as_ref())
        .optional("Body", delivery.body.as_ref())
        .print()
}
