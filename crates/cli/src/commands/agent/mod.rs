mod access;
mod avatar;
mod edit;
mod env;
pub mod json_flag;
mod mcp;
mod show;
mod skills;

use anyhow::Result;
use clap::Subcommand;

use crate::output::{JsonByDefault, TableByDefault};
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the agents
    List(show::ListArgs),
    /// Show an agent
    Get(Target),
    /// Make an agent
    Create(edit::CreateArgs),
    /// Change an agent; runs that have started keep the old settings
    Update(edit::UpdateArgs),
    /// Make an agent of your own like another, without its secrets
    Copy(edit::CopyArgs),
    /// List the roles that a new agent can start from
    Templates(TableByDefault),
    /// Give an agent a picture
    Avatar(avatar::Args),
    /// Retire an agent, keeping its history
    Archive(Target),
    /// Bring an archived agent back
    Restore(Target),
    /// List an agent's runs
    #[command(visible_alias = "runs")]
    Tasks {
        /// Its name or id
        agent: String,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// The environment variables that an agent's runs get
    #[command(subcommand)]
    Env(env::Command),
    /// The skills that an agent has
    #[command(subcommand)]
    Skills(skills::Command),
    /// The library's MCP servers that an agent's runs get
    #[command(subcommand)]
    Mcp(mcp::Command),
}

#[derive(clap::Args)]
pub struct Target {
    /// Its name or id
    agent: String,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    let (agent, output) = match command {
        Command::List(args) => return show::list(args, session).await,
        Command::Tasks { agent, output } => return show::runs(&agent, output, session).await,
        Command::Env(command) => return env::run(command, session).await,
        Command::Skills(command) => return skills::run(command, session).await,
        Command::Mcp(command) => return mcp::run(command, session).await,
        Command::Avatar(args) => return avatar::run(args, session).await,
        Command::Templates(output) => return show::templates(output, session).await,
        Command::Copy(args) => return edit::copy(args, session).await,
        Command::Create(args) => return edit::create(args, session).await,
        Command::Update(args) => return edit::update(args, session).await,
        Command::Get(Target { agent, output }) => {
            (client.agent(session.agent_id(&agent).await?).await?, output)
        }
        Command::Archive(Target { agent, output }) => {
            (client.archive_agent(session.agent_id(&agent).await?).await?, output)
        }
        Command::Restore(Target { agent, output }) => {
            (client.restore_agent(session.agent_id(&agent).await?).await?, output)
        }
    };
    output.show(&agent, show::details(&agent, session)).await
}
