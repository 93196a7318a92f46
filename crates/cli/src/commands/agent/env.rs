use std::collections::BTreeMap;

use anyhow::{Context, Result};
use clap::Subcommand;
use muster_api::{AgentEnv, Secret, SetAgentEnv};

use super::Target;
use super::json_flag;
use crate::error::Problem;
use crate::output::{self, JsonByDefault};
use crate::resolve::pick_exactly;
use crate::session::Session;
use crate::text_flags::text_flags;

const EXAMPLE: &str = r#"{"NAME": "value"}"#;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Print the variables with their values; the workspace's log records that you did
    Get(Target),
    /// Replace all the variables, and print them masked; the value **** keeps what a variable had
    Set {
        /// Its whole name or id
        agent: String,
        #[command(flatten)]
        variables: Variables,
        #[command(flatten)]
        output: JsonByDefault,
    },
}

text_flags!(
    CustomEnv,
    "custom-env",
    "Its runs' variables, as a JSON object; put secrets in a file or stdin instead"
);

#[derive(clap::Args)]
pub struct Variables {
    #[command(flatten)]
    json: CustomEnv,
}

impl Variables {
    pub fn read(self) -> Result<Option<BTreeMap<String, Secret>>> {
        json_flag::parse("custom-env", self.json.source().literal()?, EXAMPLE)
    }
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    let (env, output) = match command {
        Command::Get(Target { agent, output }) => {
            (client.agent_env(session.agent_id(&agent).await?).await?, output)
        }
        Command::Set { agent, variables, output } => {
            let hint = format!("Pass --custom-env '{EXAMPLE}', or the same in a file or on stdin.");
            let custom_env = variables.read()?.context(Problem::new("no variables are given").hint(hint))?;
            let agent = pick_exactly(&agent, session.agents().await?)?;
            let mut env = client.set_agent_env(agent.id, &SetAgentEnv { custom_env }).await?;
            env.custom_env.values_mut().for_each(|value| *value = Secret::KEPT.into());
            (env, output)
        }
    };
    output.show(&env, lines(&env)).await
}

async fn lines(env: &AgentEnv) -> Result<()> {
    env.custom_env.iter().try_for_each(|(name, value)| output::print(format!("{name}={}", value.expose())))
}
