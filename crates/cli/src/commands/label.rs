use anyhow::Result;
use clap::Subcommand;
use muster_api::{CreateLabel, Label, UpdateLabel};
use serde_json::json;

use super::ensure_changes;
use crate::output::{self, IdStyle, JsonByDefault, Table, TableByDefault};
use crate::resolve::{pick, pick_exactly};
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the labels
    List {
        #[command(flatten)]
        ids: IdStyle,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Show a label
    Get(Target),
    /// Make a label
    Create {
        /// Its name
        #[arg(long)]
        name: String,
        #[command(flatten)]
        looks: Looks,
        #[command(flatten)]
        output: JsonByDefault,
    },
    /// Change a label
    Update {
        #[command(flatten)]
        target: Target,
        /// Its new name
        #[arg(long)]
        name: Option<String>,
        #[command(flatten)]
        looks: Looks,
    },
    /// Delete a label, which every issue then loses
    Delete(Target),
}

#[derive(clap::Args)]
pub struct Target {
    /// Its name or id
    label: String,
    #[command(flatten)]
    output: JsonByDefault,
}

#[derive(clap::Args)]
pub struct Looks {
    /// Its colour
    #[arg(long, value_name = "#RRGGBB")]
    pub color: Option<String>,
    /// When to use it
    #[arg(long)]
    pub description: Option<String>,
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    let (label, output) = match command {
        Command::List { ids, output } => {
            let labels = client.labels().await?;
            return output.show(&labels, table(&labels, ids)).await;
        }
        Command::Get(Target { label, output }) => (pick(&label, client.labels().await?)?, output),
        Command::Create { name, looks: Looks { color, description }, output } => {
            (client.create_label(&CreateLabel { name, color, description }).await?, output)
        }
        Command::Update { target: Target { label, output }, name, looks: Looks { color, description } } => {
            let changes = UpdateLabel { name, color, description };
            ensure_changes(&changes)?;
            (client.update_label(pick(&label, client.labels().await?)?.id, &changes).await?, output)
        }
        Command::Delete(Target { label, output }) => {
            let Label { id, name, .. } = pick_exactly(&label, client.labels().await?)?;
            client.delete_label(id).await?;
            let sentence = async { output::print(format!("Deleted {name}.")) };
            return output.show(&json!({"id": id, "deleted": true}), sentence).await;
        }
    };
    output.show(&label, table(std::slice::from_ref(&label), IdStyle::default())).await
}

pub async fn table(labels: &[Label], ids: IdStyle) -> Result<()> {
    let mut table = Table::new(["ID", "NAME", "COLOR", "ISSUES", "DESCRIPTION"]);
    for Label { id, name, color, usage_count, description, .. } in labels.iter().cloned() {
        table.row([ids.of(id), name, color, usage_count.to_string(), description]);
    }
    table.print_or("No labels.")
}
