use anyhow::{Context, Result};
use clap::{Subcommand, ValueEnum};
use muster_api::{JsonObject, UpdateIssue};
use serde_json::Value;

use super::Target;
use crate::error::Problem;
use crate::output::{self, JsonByDefault, Table, TableByDefault};
use crate::resolve::infer;
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List an issue's keys and values
    List {
        #[command(flatten)]
        issue: Target,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Print one value
    Get {
        #[command(flatten)]
        entry: Entry,
        #[command(flatten)]
        output: JsonByDefault,
    },
    /// Set a key
    Set {
        #[command(flatten)]
        entry: Entry,
        /// Its value
        #[arg(long, allow_hyphen_values = true)]
        value: String,
        /// What the value is; without this, numbers and booleans are told from text
        #[arg(long = "type", value_name = "TYPE", ignore_case = true)]
        kind: Option<Kind>,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Remove a key
    Delete {
        #[command(flatten)]
        entry: Entry,
        #[command(flatten)]
        output: TableByDefault,
    },
}

#[derive(clap::Args)]
pub struct Entry {
    #[command(flatten)]
    issue: Target,
    /// The key
    #[arg(long = "key", value_name = "KEY")]
    name: String,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Kind {
    String,
    Number,
    Bool,
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    let set = async |Entry { issue, name }, value| {
        let metadata = Some(JsonObject::from_iter([(name, value)]));
        client.update_issue(&issue.key, &UpdateIssue { metadata, ..UpdateIssue::default() }).await
    };
    let (issue, output) = match command {
        Command::List { issue, output } => (client.issue(&issue.key).await?, output),
        Command::Set { entry, value, kind, output } => (set(entry, typed(value, kind)?).await?, output),
        Command::Delete { entry, output } => (set(entry, Value::Null).await?, output),
        Command::Get { entry: Entry { issue, name }, output } => {
            let issue = client.issue(&issue.key).await?;
            let missing = || Problem::new(format!("{} has no metadata key `{name}`", issue.identifier));
            let value = issue.metadata.get(&name).with_context(missing)?;
            return output.show(value, async { output::print(plain(value)) }).await;
        }
    };
    let mut table = Table::new(["KEY", "VALUE"]);
    for (key, value) in &issue.metadata {
        table.row([key.clone(), plain(value)]);
    }
    output.show(&issue.metadata, async { table.print_or("It has no metadata.") }).await
}

fn typed(text: String, kind: Option<Kind>) -> Result<Value> {
    Ok(match kind {
        None => infer(&text),
        Some(Kind::String) => Value::String(text),
        Some(Kind::Number) => {
            Value::Number(text.parse().with_context(|| format!("`{text}` is not a number"))?)
        }
        Some(Kind::Bool) => Value::Bool(text.parse().with_context(|| format!("`{text}` is not a boolean"))?),
    })
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
