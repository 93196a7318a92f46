use std::collections::BTreeSet;
use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};
use clap::Subcommand;
use muster_api::{AgentId, Secret};
use muster_daemon::Secrets;
use serde_json::json;

use crate::error::{Exit, Problem};
use crate::output::{self, Table, TableByDefault};
use crate::resolve::pick_exactly;
use crate::session::Session;
use crate::{env, text_flags};

#[derive(Subcommand)]
pub enum Command {
    /// List the secrets' names, and the agents that may use each
    List(TableByDefault),
    /// Keep a secret, read from stdin
    Set(Grant),
    /// Let agents use a secret; whoever can run or manage them could read it
    #[command(mut_arg("agents", |agents| agents.required(true)))]
    Allow(Grant),
    /// Stop agents from using a secret
    #[command(mut_arg("agents", |agents| agents.required(true)))]
    Deny(Grant),
    /// Delete a secret
    Remove {
        /// The secret's name
        name: String,
    },
}

#[derive(clap::Args)]
pub struct Grant {
    /// The secret's name
    name: String,
    /// An agent's whole name or id; may be repeated
    #[arg(long = "agent", value_name = "AGENT")]
    agents: Vec<String>,
}

impl Grant {
    async fn agents(&self, session: &Session<'_>) -> Result<BTreeSet<AgentId>> {
        let all = session.agents().await?;
        self.agents.iter().map(|agent| Ok(pick_exactly(agent, all.clone())?.id)).collect()
    }
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    ensure!(
        !env::inside_run(),
        Problem::new("only this computer's owner handles its secrets").exit(Exit::Denied)
    );
    let home = &session.settings.home;
    match command {
        Command::List(output) => return list(output, session).await,
        Command::Set(grant) => {
            let (mut agents, value) = (grant.agents(session).await?, read_value()?);
            Secrets::edit(home, |secrets| {
                secrets.set(&grant.name, value)?;
                secrets.users(&grant.name).map(|users| users.append(&mut agents))
            })?;
            output::note(format!(
                "An agent's settings can name it as {}{}}}.",
                Secret::REFERENCE,
                grant.name
            ));
        }
        Command::Allow(grant) => {
            let agents = grant.agents(session).await?;
            Secrets::edit(home, |secrets| secrets.users(&grant.name).map(|users| users.extend(agents)))?;
        }
        Command::Deny(grant) => {
            let agents = grant.agents(session).await?;
            Secrets::edit(home, |secrets| {
                secrets.users(&grant.name).map(|users| *users = &*users - &agents)
            })?;
        }
        Command::Remove { name } => Secrets::edit(home, |secrets| secrets.remove(&name))?,
    }
    output::note("This holds from the next run on.");
    Ok(())
}

fn read_value() -> Result<Secret> {
    if io::stdin().is_terminal() {
        return Ok(rpassword::prompt_password("Value: ")?.into());
    }
    Ok(text_flags::read_stdin()?.trim_end_matches('\n').into())
}

async fn list(output: TableByDefault, session: &Session<'_>) -> Result<()> {
    let (secrets, known) = (Secrets::load(&session.settings.home)?, session.agents().await?);
    // This computer may serve other workspaces too.
    let name_of = |id: &AgentId| {
        known.iter().find(|agent| agent.id == *id).map_or(id.short(), |agent| agent.name.clone())
    };
    let (mut table, mut rows) = (Table::new(["NAME", "AGENTS"]), Vec::new());
    for (name, agents) in secrets.grants() {
        table.row([name.to_owned(), agents.iter().map(name_of).collect::<Vec<_>>().join(", ")]);
        rows.push(json!({ "name": name, "agent_ids": agents }));
    }
    output
        .show(&rows, async { table.print_or("No secrets. Keep one with `muster machine secret set NAME`.") })
        .await
}
