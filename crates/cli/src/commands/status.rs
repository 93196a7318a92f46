use anyhow::Result;
use clap::Subcommand;
use muster_api::{CreateStatus, Status, StatusCategory, StatusRemoval, UpdateStatus};

use super::ensure_changes;
use super::label::Looks;
use crate::flags::one_of;
use crate::output::{self, Table, TableByDefault};
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the statuses, in the board's order
    List {
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Add a status
    Create {
        /// Its name
        #[arg(long)]
        name: String,
        /// How it behaves; this cannot be changed later
        #[arg(long, value_parser = one_of::<StatusCategory>(StatusCategory::NAMES))]
        category: StatusCategory,
        /// What scripts call it; made from the name if not given
        #[arg(long)]
        key: Option<String>,
        #[command(flatten)]
        looks: Looks,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Change a custom status
    Update {
        /// Its key or name
        #[arg(value_name = "STATUS")]
        key: String,
        /// Its new name
        #[arg(long)]
        name: Option<String>,
        /// Its place within its category, where the built-in status is at 0
        #[arg(long, allow_negative_numbers = true)]
        position: Option<i32>,
        #[command(flatten)]
        looks: Looks,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Delete a custom status
    Delete {
        /// Its key or name
        #[arg(value_name = "STATUS")]
        key: String,
        /// The status of the same category that its issues get; the built-in one if not given
        #[arg(long, value_name = "STATUS")]
        move_to: Option<String>,
    },
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    let (status, output) = match command {
        Command::List { output } => {
            let statuses = client.statuses().await?;
            return output.show(&statuses, table(&statuses)).await;
        }
        Command::Create { name, category, key, looks: Looks { color, description }, output } => {
            (client.create_status(&CreateStatus { name, key, category, color, description }).await?, output)
        }
        Command::Update { key, name, position, looks: Looks { color, description }, output } => {
            let changes = UpdateStatus { name, color, description, position };
            ensure_changes(&changes)?;
            (client.update_status(&key_of(key, session).await?, &changes).await?, output)
        }
        Command::Delete { key, move_to } => {
            let key = key_of(key, session).await?;
            client.delete_status(&key, &StatusRemoval { move_to }).await?;
            output::note(format!("Deleted {key}."));
            return Ok(());
        }
    };
    output.show(&status, table(std::slice::from_ref(&status))).await
}

/// What fits no status is left for the server to refuse.
async fn key_of(reference: String, session: &Session<'_>) -> Result<String> {
    let (statuses, wanted) = (session.client.statuses().await?, reference.trim().to_lowercase());
    let by_key = statuses.iter().find(|status| status.key == wanted);
    let found = by_key.or_else(|| statuses.iter().find(|status| status.name.to_lowercase() == wanted));
    Ok(found.map_or(reference, |status| status.key.clone()))
}

async fn table(statuses: &[Status]) -> Result<()> {
    let mut table = Table::new(["STATUS", "NAME", "CATEGORY", "ISSUES", "DESCRIPTION"]);
    for Status { key, name, category, issue_count, description, .. } in statuses.iter().cloned() {
        table.row([key, name, category.to_string(), issue_count.to_string(), description]);
    }
    table.print_or("No statuses.")
}
