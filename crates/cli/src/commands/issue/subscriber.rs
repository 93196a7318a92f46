use anyhow::Result;
use clap::Subcommand;
use muster_api::{Subscriber, SubscriberChoice, Subscription};
use uuid::Uuid;

use super::Target;
use crate::output::{self, JsonByDefault, Table, TableByDefault, human};
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List who follows an issue, and why
    List(ListArgs),
    /// Follow an issue, or have someone else follow it
    Add(ChoiceArgs),
    /// Stop following an issue; commenting or being mentioned does not undo it
    Remove(ChoiceArgs),
}

#[derive(clap::Args)]
pub struct ListArgs {
    #[command(flatten)]
    issue: Target,
    #[command(flatten)]
    output: TableByDefault,
}

#[derive(clap::Args)]
pub struct ChoiceArgs {
    #[command(flatten)]
    issue: Target,
    /// Who, by name, email address or id; you if not given
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    user: Option<String>,
    /// The same, by whole id only
    #[arg(long, value_name = "ID", conflicts_with = "user")]
    user_id: Option<Uuid>,
    #[command(flatten)]
    output: JsonByDefault,
}

impl ChoiceArgs {
    async fn who(&self, session: &Session<'_>) -> Result<SubscriberChoice> {
        let Some(reference) = self.user.clone().or(self.user_id.map(|id| id.to_string())) else {
            return Ok(SubscriberChoice::default());
        };
        let actor = session.actor(&reference).await?;
        Ok(SubscriberChoice { user_type: Some(actor.kind), user_id: Some(actor.id) })
    }

    async fn show(&self, subscription: Subscription) -> Result<()> {
        let verb = if subscription.subscribed { "Subscribed to" } else { "Unsubscribed from" };
        self.output.show(&subscription, async { output::print(format!("{verb} {}.", self.issue.key)) }).await
    }
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    match command {
        Command::List(args) => {
            let subscribers = client.subscribers(&args.issue.key).await?;
            args.output.show(&subscribers, table(&subscribers, session)).await
        }
        Command::Add(args) => {
            args.show(client.subscribe(&args.issue.key, &args.who(session).await?).await?).await
        }
        Command::Remove(args) => {
            args.show(client.unsubscribe(&args.issue.key, &args.who(session).await?).await?).await
        }
    }
}

async fn table(subscribers: &[Subscriber], session: &Session<'_>) -> Result<()> {
    let actors = session.actors().await?;
    let mut table = Table::new(["WHO", "WHY", "SINCE"]);
    for subscriber in subscribers {
        table.row([
            actors.name(Some(subscriber.user_type), Some(subscriber.user_id)),
            subscriber.reason.to_string(),
            human::when(subscriber.created_at),
        ]);
    }
    table.print_or("Nobody follows it.")
}
