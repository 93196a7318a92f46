use anyhow::{Context, Result};
use clap::Subcommand;
use muster_api::{AnyId, LibraryServer, LibraryServerSettings};

use super::Target;
use crate::commands::agent::json_flag;
use crate::commands::ensure_changes;
use crate::error::Problem;
use crate::output::{self, IdStyle, JsonByDefault, Table, human};
use crate::resolve::{Named, pick_exactly};
use crate::settings::Settings;
use crate::text_flags::text_flags;
use muster_client::Client;

const EXAMPLE: &str = r#"{"command": "npx", "args": ["-y", "PACKAGE"], "env": {"API_KEY": "…"}}"#;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the library's servers
    List(Place),
    /// Add a server, which `muster agent mcp add` then gives to agents
    Add {
        /// Letters, digits, hyphens and underscores
        name: String,
        #[command(flatten)]
        place: Place,
        #[command(flatten)]
        fields: Fields,
    },
    /// Change a server; the value **** keeps what a variable or header had
    Update {
        /// Its name or id
        server: String,
        #[command(flatten)]
        place: Place,
        /// Its new name
        #[arg(long)]
        name: Option<String>,
        #[command(flatten)]
        fields: Fields,
    },
    /// Take a server out of the library and off every agent
    Remove {
        /// Its whole name or id
        server: String,
        #[command(flatten)]
        place: Place,
    },
}

#[derive(clap::Args)]
pub struct Place {
    #[command(flatten)]
    workspace: Target,
    #[command(flatten)]
    output: JsonByDefault,
}

text_flags!(
    ServerConfig,
    "server-config",
    "JSON with command, args and env, or with url and headers; put secrets in a file or stdin instead"
);

#[derive(clap::Args)]
pub struct Fields {
    #[command(flatten)]
    config: ServerConfig,
    /// Let every member give it to their agents, and so read its secrets; otherwise only admins can
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    shared: Option<bool>,
}

impl Fields {
    fn settings(self, name: Option<String>) -> Result<LibraryServerSettings> {
        let config = json_flag::parse("server-config", self.config.source().literal()?, EXAMPLE)?;
        Ok(LibraryServerSettings { name, config, shared: self.shared })
    }
}

pub async fn run(command: Command, client: &Client, settings: &Settings) -> Result<()> {
    let (Command::List(place)
    | Command::Add { place, .. }
    | Command::Update { place, .. }
    | Command::Remove { place, .. }) = &command;
    let (workspace, output) = (place.workspace.id(client, settings).await?, place.output);
    let find = async |server: &str| pick_exactly(server, client.mcp_servers(workspace).await?);
    let servers = match command {
        Command::List(_) => client.mcp_servers(workspace).await?,
        Command::Add { name, fields, .. } => {
            let settings = fields.settings(Some(name))?;
            let hint = format!("Pass --server-config '{EXAMPLE}', or the same in a file or on stdin.");
            settings.config.as_ref().context(Problem::new("no settings are given").hint(hint))?;
            vec![client.create_mcp_server(workspace, &settings).await?]
        }
        Command::Update { server, name, fields, .. } => {
            let settings = fields.settings(name)?;
            ensure_changes(&settings)?;
            vec![client.update_mcp_server(workspace, find(&server).await?.id, &settings).await?]
        }
        Command::Remove { server, .. } => {
            let server = find(&server).await?;
            client.delete_mcp_server(workspace, server.id).await?;
            let agents = human::count(server.agent_count, "agent");
            return output::print(format!("Removed {} from the library and from {agents}.", server.name));
        }
    };
    output.show(&servers, table(&servers)).await
}

async fn table(servers: &[LibraryServer]) -> Result<()> {
    let mut table = Table::new(["ID", "NAME", "TRANSPORT", "ATTACHED BY", "AGENTS"]);
    for server in servers {
        table.row([
            IdStyle::default().of(server.id),
            server.name.clone(),
            server.transport.to_string(),
            if server.shared { "any member" } else { "admins" }.to_owned(),
            server.agent_count.to_string(),
        ]);
    }
    table.print_or("No MCP servers. Add one with `muster workspace mcp add`.")
}

impl Named for LibraryServer {
    const KIND: &str = "MCP server";
    const LIST: &str = "`muster workspace mcp list`";

    fn id(&self) -> AnyId {
        self.id.into()
    }

    fn name(&self) -> &str {
        &self.name
    }
}
