use anyhow::{Context, Result, ensure};
use muster_api::SkillSettings;

use super::show;
use crate::error::Problem;
use crate::output::{self, JsonByDefault};
use crate::resolve::pick_exactly;
use crate::session::Session;
use crate::text_flags::text_flags;

text_flags!(Content, "content", "The text of SKILL.md");

#[derive(clap::Args)]
pub struct Args {
    /// By default the one in the front matter
    #[arg(long)]
    name: Option<String>,
    /// When an agent should use it; by default the one in the front matter
    #[arg(long)]
    description: Option<String>,
    #[command(flatten)]
    content: Content,
    /// A JSON object to keep with the skill
    #[arg(long, value_name = "JSON")]
    config: Option<String>,
    #[command(flatten)]
    output: JsonByDefault,
}

impl Args {
    fn settings(self) -> Result<(SkillSettings, JsonByDefault)> {
        let config = self.config.map(|json| serde_json::from_str(&json)).transpose();
        let settings = SkillSettings {
            name: self.name,
            description: self.description,
            content: self.content.source().literal()?,
            config: config.context("--config is not a JSON object")?,
            ..SkillSettings::default()
        };
        Ok((settings, self.output))
    }
}

pub async fn create(args: Args, session: &Session<'_>) -> Result<()> {
    let (settings, output) = args.settings()?;
    show::one(&session.client.create_skill(&settings).await?, output).await
}

pub async fn update(skill: &str, args: Args, session: &Session<'_>) -> Result<()> {
    let (settings, output) = args.settings()?;
    ensure!(
        settings.name.is_some()
            || settings.description.is_some()
            || settings.content.is_some()
            || settings.config.is_some(),
        Problem::new("nothing to change").hint("Pass --name, --description, --content or --config.")
    );
    show::one(&session.client.update_skill(session.skill_id(skill).await?, &settings).await?, output).await
}

pub async fn delete(skill: &str, yes: bool, session: &Session<'_>) -> Result<()> {
    let skill = pick_exactly(skill, session.client.skills().await?)?;
    let (name, agents) = (&skill.name, show::agents(&skill));
    if !yes {
        let used = if agents.is_empty() { String::new() } else { format!(" It is used by {agents}.") };
        ensure!(
            output::confirm(format!("Delete {name} and all its versions?{used}"))?,
            Problem::new(format!("{name} was not deleted"))
                .hint("Pass --yes to delete it without being asked.")
        );
    }
    session.client.delete_skill(skill.id).await?;
    let detached = if agents.is_empty() { String::new() } else { format!(", and took it from {agents}") };
    output::note(format!("Deleted {name}{detached}."));
    Ok(())
}
