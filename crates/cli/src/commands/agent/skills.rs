use anyhow::Result;
use clap::Subcommand;
use muster_api::{AttachedSkill, SkillId};

use crate::output::{IdStyle, JsonByDefault, Table, TableByDefault};
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List an agent's skills
    List {
        /// The agent's name or id
        agent: String,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Replace an agent's skills
    Set(Many),
    /// Give an agent more skills
    Add(Many),
    /// Take a skill from an agent
    Remove(One),
    /// Give an agent's runs a disabled skill again
    Enable(One),
    /// Leave a skill out of an agent's runs, but keep it attached
    Disable(One),
}

#[derive(clap::Args)]
pub struct Many {
    /// The agent's name or id
    agent: String,
    /// Names or ids, separated by commas; empty for none
    #[arg(long, visible_alias = "skills", value_name = "SKILLS", value_delimiter = ',', required = true)]
    skill_ids: Vec<String>,
    #[command(flatten)]
    output: JsonByDefault,
}

#[derive(clap::Args)]
pub struct One {
    /// The agent's name or id
    agent: String,
    /// The skill's name or id
    skill: String,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    let enabled = matches!(command, Command::Enable(_));
    let (skills, output) = match command {
        Command::List { agent, output } => {
            let skills = client.agent_skills(session.agent_id(&agent).await?).await?;
            return output.show(&skills, table(&skills)).await;
        }
        Command::Set(Many { agent, skill_ids, output }) => (
            client.set_agent_skills(session.agent_id(&agent).await?, ids(&skill_ids, session).await?).await?,
            output,
        ),
        Command::Add(Many { agent, skill_ids, output }) => (
            client.add_agent_skills(session.agent_id(&agent).await?, ids(&skill_ids, session).await?).await?,
            output,
        ),
        Command::Remove(One { agent, skill, output }) => (
            client
                .remove_agent_skill(session.agent_id(&agent).await?, session.skill_id(&skill).await?)
                .await?,
            output,
        ),
        Command::Enable(One { agent, skill, output }) | Command::Disable(One { agent, skill, output }) => {
            let (agent, skill) = (session.agent_id(&agent).await?, session.skill_id(&skill).await?);
            (client.enable_agent_skill(agent, skill, enabled).await?, output)
        }
    };
    output.show(&skills, table(&skills)).await
}

async fn ids(references: &[String], session: &Session<'_>) -> Result<Vec<SkillId>> {
    let mut ids = Vec::new();
    for reference in
        references.iter().map(|reference| reference.trim()).filter(|reference| !reference.is_empty())
    {
        ids.push(session.skill_id(reference).await?);
    }
    Ok(ids)
}

async fn table(skills: &[AttachedSkill]) -> Result<()> {
    let mut table = Table::new(["ID", "NAME", "VERSION", "ENABLED", "DESCRIPTION"]);
    for AttachedSkill { skill, enabled } in skills.iter().cloned() {
        let (id, enabled) = (IdStyle::default().of(skill.id), if enabled { "yes" } else { "no" });
        table.row([id, skill.name, skill.version.to_string(), enabled.to_owned(), skill.description]);
    }
    table.print_or("The agent has no skills. Give it one with `muster agent skills add AGENT --skills NAME`.")
}
