use anyhow::{Context, Result};
use clap::Subcommand;
use muster_api::{CreateSavedAction, SavedAction, UpdateSavedAction};

use super::{ensure_changes, run_view};
use crate::flags::look_up;
use crate::output::{self, IdStyle, JsonByDefault, Table, TableByDefault};
use crate::resolve::{pick, pick_exactly};
use crate::session::Session;
use crate::text_flags::{FileScope, text_flags};

text_flags!(Prompt, "prompt", "What the agent is asked to do with the issue");

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the saved actions
    List {
        #[command(flatten)]
        ids: IdStyle,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Save an agent and a prompt under a name
    Create(Fields),
    /// Change a saved action
    Update {
        /// Its name or id
        action: String,
        #[command(flatten)]
        fields: Fields,
    },
    /// Delete a saved action
    Delete {
        /// Its name or id
        action: String,
    },
    /// Run a saved action on an issue
    Run {
        /// Its name or id
        action: String,
        /// The issue's key or id
        issue: String,
        #[command(flatten)]
        output: TableByDefault,
    },
}

#[derive(clap::Args)]
pub struct Fields {
    /// Its name
    #[arg(long)]
    name: Option<String>,
    /// The agent's name or id
    #[arg(long)]
    agent: Option<String>,
    #[command(flatten)]
    prompt: Prompt,
    #[command(flatten)]
    output: JsonByDefault,
}

impl Fields {
    async fn read(self, session: &Session<'_>) -> Result<UpdateSavedAction> {
        Ok(UpdateSavedAction {
            name: self.name,
            agent_id: look_up(self.agent, async |agent| session.agent_id(agent).await).await?.flatten(),
            prompt: self.prompt.source().prose(FileScope::ANYWHERE)?,
        })
    }
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    let (output, action) = match command {
        Command::List { ids, output } => {
            let actions = client.saved_actions().await?;
            return output.show(&actions, table(&actions, ids, session)).await;
        }
        Command::Create(fields) => {
            let output = fields.output;
            let UpdateSavedAction { name, agent_id, prompt } = fields.read(session).await?;
            let new = CreateSavedAction {
                name: name.context("--name is required")?,
                agent_id: agent_id.context("--agent is required")?,
                prompt: prompt.context("--prompt is required")?,
            };
            (output, client.create_saved_action(&new).await?)
        }
        Command::Update { action, fields } => {
            let (output, changes) = (fields.output, fields.read(session).await?);
            ensure_changes(&changes)?;
            (
                output,
                client
                    .update_saved_action(pick(&action, client.saved_actions().await?)?.id, &changes)
                    .await?,
            )
        }
        Command::Delete { action } => {
            let action = pick_exactly(&action, client.saved_actions().await?)?;
            client.delete_saved_action(action.id).await?;
            return output::print(format!("Deleted {}.", action.name));
        }
        Command::Run { action, issue, output } => {
            let run =
                client.run_saved_action(&issue, pick(&action, client.saved_actions().await?)?.id).await?;
            return output.show(&run, run_view::table(std::slice::from_ref(&run), IdStyle::default())).await;
        }
    };
    output.show(&action, table(std::slice::from_ref(&action), IdStyle::default(), session)).await
}

async fn table(actions: &[SavedAction], ids: IdStyle, session: &Session<'_>) -> Result<()> {
    let actors = session.actors().await?;
    let mut table = Table::new(["ID", "NAME", "AGENT", "PROMPT"]);
    for SavedAction { id, name, agent_id, prompt, .. } in actions.iter().cloned() {
        table.row([ids.of(id), name, actors.name(None, Some(agent_id.into())), prompt]);
    }
    table.print_or("No saved actions. Make one with `muster action create`.")
}
