use anyhow::Result;
use clap::Subcommand;
use muster_api::{Issue, PropertyId, PropertyType, UpdateIssue, UserId, value_items};
use serde::Serialize;
use serde_json::{Value, json};

use super::Target;
use crate::output::{self, Table, TableByDefault};
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List an issue's values
    List(Args),
    /// Set a property's value
    Set {
        #[command(flatten)]
        args: Args,
        /// The property's name or id
        #[arg(long)]
        name: String,
        /// Options and people go by name, and commas separate several
        #[arg(long, allow_hyphen_values = true)]
        value: String,
    },
    /// Remove a property's value
    Unset {
        #[command(flatten)]
        args: Args,
        /// The property's name or id
        #[arg(long)]
        name: String,
    },
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    issue: Target,
    #[command(flatten)]
    output: TableByDefault,
}

#[derive(Serialize)]
pub struct Held {
    property_id: PropertyId,
    pub name: String,
    #[serde(rename = "type")]
    kind: PropertyType,
    value: Value,
    pub display: String,
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let set = async |args: &Args, name, value| -> Result<Issue> {
        let properties = session.property_values(&[(name, value)]).await?;
        Ok(session
            .client
            .update_issue(&args.issue.key, &UpdateIssue { properties, ..UpdateIssue::default() })
            .await?)
    };
    let (issue, output) = match command {
        Command::List(args) => (session.client.issue(&args.issue.key).await?, args.output),
        Command::Set { args, name, value } => (set(&args, name, value).await?, args.output),
        Command::Unset { args, name } => {
            let issue = set(&args, name, String::new()).await?;
            let sentence = async { output::print(format!("Removed it from {}.", issue.identifier)) };
            return args.output.show(&json!({"deleted": true}), sentence).await;
        }
    };
    let held = held(&issue, session).await?;
    let mut table = Table::new(["NAME", "TYPE", "VALUE"]);
    for held in &held {
        table.row([held.name.clone(), held.kind.to_string(), held.display.clone()]);
    }
    output.show(&held, async { table.print_or("It has no property values.") }).await
}

pub async fn held(issue: &Issue, session: &Session<'_>) -> Result<Vec<Held>> {
    if issue.properties.is_empty() {
        return Ok(Vec::new());
    }
    let items = issue.properties.values().flat_map(value_items);
    let people = items.filter_map(|item| item.as_str()?.strip_prefix("member:")?.parse::<UserId>().ok());
    let (properties, actors) = tokio::try_join!(session.properties(), session.names(people))?;
    let held = properties.into_iter().filter_map(|property| {
        let value = issue.properties.get(&property.id.to_string())?.clone();
        let display = property.display(&value, |id| Some(actors.name(None, Some(id))));
        Some(Held { property_id: property.id, name: property.name, kind: property.kind, value, display })
    });
    Ok(held.collect())
}
