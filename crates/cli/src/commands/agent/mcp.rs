use anyhow::Result;
use clap::Subcommand;
use muster_api::{AgentId, AttachedServer, McpServerId};

use crate::output::{IdStyle, Table, TableByDefault};
use crate::resolve::pick;
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the library's servers that an agent has
    List {
        /// Its name or id
        agent: String,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Give an agent a server from the library
    Add(Pair),
    /// Take a server off an agent
    Remove(Pair),
    /// Put a server back into an agent's runs
    Enable(Pair),
    /// Leave a server out of an agent's runs
    Disable(Pair),
}

#[derive(clap::Args)]
pub struct Pair {
    /// The agent's name or id
    agent: String,
    /// The server's name or id
    server: String,
    #[command(flatten)]
    output: TableByDefault,
}

impl Pair {
    async fn change(
        self,
        session: &Session<'_>,
        change: impl AsyncFnOnce(AgentId, McpServerId) -> muster_client::Result<Vec<AttachedServer>>,
    ) -> Result<()> {
        let server = pick(&self.server, session.client.mcp_servers(session.workspace_id).await?)?;
        show(&change(session.agent_id(&self.agent).await?, server.id).await?, self.output).await
    }
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    match command {
        Command::List { agent, output } => {
            show(&client.agent_mcp_servers(session.agent_id(&agent).await?).await?, output).await
        }
        Command::Add(pair) => pair.change(session, |agent, id| client.attach_mcp_server(agent, id)).await,
        Command::Remove(pair) => pair.change(session, |agent, id| client.detach_mcp_server(agent, id)).await,
        Command::Enable(pair) => {
            pair.change(session, |agent, id| client.enable_mcp_server(agent, id, true)).await
        }
        Command::Disable(pair) => {
            pair.change(session, |agent, id| client.enable_mcp_server(agent, id, false)).await
        }
    }
}

async fn show(servers: &[AttachedServer], output: TableByDefault) -> Result<()> {
    let mut table = Table::new(["ID", "NAME", "TRANSPORT", "ENABLED"]);
    for server in servers {
        let enabled = if server.enabled { "yes" } else { "no" }.to_owned();
        table.row([
            IdStyle::default().of(server.id),
            server.name.clone(),
            server.transport.to_string(),
            enabled,
        ]);
    }
    let if_empty = "It has none of the servers that `muster workspace mcp list` shows.";
    output.show(&servers, async { table.print_or(if_empty) }).await
}
