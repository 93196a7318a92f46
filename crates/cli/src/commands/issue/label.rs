use anyhow::Result;
use clap::Subcommand;
use muster_api::UpdateIssue;

use super::Target;
use crate::commands::label::table;
use crate::output::{IdStyle, TableByDefault};
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List an issue's labels
    List(ListArgs),
    /// Put labels on an issue
    Add(ChangeArgs),
    /// Take labels off an issue
    Remove(ChangeArgs),
}

#[derive(clap::Args)]
pub struct ListArgs {
    #[command(flatten)]
    issue: Target,
    #[command(flatten)]
    ids: IdStyle,
    #[command(flatten)]
    output: TableByDefault,
}

#[derive(clap::Args)]
pub struct ChangeArgs {
    #[command(flatten)]
    list: ListArgs,
    /// Their names or ids
    #[arg(value_name = "LABEL", required = true)]
    labels: Vec<String>,
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let (args, add_label_ids, remove_label_ids) = match command {
        Command::List(args) => {
            let labels = session.client.issue(&args.issue.key).await?.labels;
            return args.output.show(&labels, table(&labels, args.ids)).await;
        }
        Command::Add(args) => (args.list, session.label_ids(&args.labels).await?, None),
        Command::Remove(args) => (args.list, None, session.label_ids(&args.labels).await?),
    };
    let changes = UpdateIssue { add_label_ids, remove_label_ids, ..UpdateIssue::default() };
    let labels = session.client.update_issue(&args.issue.key, &changes).await?.labels;
    args.output.show(&labels, table(&labels, args.ids)).await
}
