use anyhow::Result;
use muster_api::{AgentSettings, AgentVisibility, InvocationTarget, PermissionMode, TargetType};

use super::env::Variables;
use super::show::details;
use crate::commands::ensure_changes;
use crate::flags::one_of;
use crate::output::{self, JsonByDefault};
use crate::session::Session;
use crate::text_flags::text_flags;

text_flags!(Instructions, "instructions", "What it is told at the start of every run");

#[derive(clap::Args)]
struct Fields {
    /// Its name, which is also part of its branches' names
    #[arg(long)]
    name: Option<String>,
    /// What runs it: claude, codex, a script's file name, or a runtime's name or id
    #[arg(long, visible_alias = "runtime-id")]
    runtime: Option<String>,
    /// What it is for, in a line
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    #[command(flatten)]
    instructions: Instructions,
    /// The model; empty for the CLI's own default
    #[arg(long)]
    model: Option<String>,
    /// How hard the model thinks, such as low or high; empty for the CLI's own default
    #[arg(long, value_name = "LEVEL")]
    thinking_level: Option<String>,
    /// How many runs it has at once, from 1 to 50; 6 for a new agent
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max_concurrent_tasks: Option<i32>,
    /// Let its runs reach only the hosts that their machine allows
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    strict_sandbox: Option<bool>,
    /// Who may give it work: its owner, or every member
    #[arg(long, value_parser = one_of::<AgentVisibility>(AgentVisibility::NAMES))]
    visibility: Option<AgentVisibility>,
    /// Who may give it work: its owner, or also those of the --public-to flags
    #[arg(long, value_name = "MODE", value_parser = one_of::<PermissionMode>(PermissionMode::NAMES))]
    permission_mode: Option<PermissionMode>,
    /// Let every member give it work
    #[arg(long)]
    public_to_workspace: bool,
    /// Let this member give it work; may be repeated
    #[arg(long, value_name = "NAME")]
    public_to_member: Vec<String>,
}

impl Fields {
    async fn settings(self, session: &Session<'_>) -> Result<AgentSettings> {
        let targets = self.targets(session).await?;
        Ok(AgentSettings {
            name: self.name,
            runtime_id: match self.runtime {
                Some(runtime) => Some(session.runtime_id(&runtime).await?),
                None => None,
            },
            description: self.description,
            instructions: self.instructions.source().literal()?,
            model: self.model,
            thinking_level: self.thinking_level,
            max_concurrent_tasks: self.max_concurrent_tasks,
            strict_sandbox: self.strict_sandbox,
            visibility: self.visibility,
            permission_mode: self.permission_mode.or(targets.as_ref().map(|_| PermissionMode::PublicTo)),
            invocation_targets: targets,
            ..AgentSettings::default()
        })
    }

    async fn targets(&self, session: &Session<'_>) -> Result<Option<Vec<InvocationTarget>>> {
        let mut targets = Vec::new();
        if self.public_to_workspace {
            targets.push(InvocationTarget { target_type: TargetType::Workspace, target_id: None });
        }
        if !self.public_to_member.is_empty() {
            let actors = session.actors().await?;
            for name in &self.public_to_member {
                let target_id = Some(actors.member(name)?.id);
                targets.push(InvocationTarget { target_type: TargetType::Member, target_id });
            }
        }
        Ok(Some(targets).filter(|targets| !targets.is_empty()))
    }
}

#[derive(clap::Args)]
#[command(mut_arg("name", |name| name.required(true)))]
#[command(mut_arg("runtime", |runtime| runtime.required(true)))]
pub struct CreateArgs {
    #[command(flatten)]
    fields: Fields,
    #[command(flatten)]
    variables: Variables,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn create(args: CreateArgs, session: &Session<'_>) -> Result<()> {
    let custom_env = args.variables.read()?.unwrap_or_default();
    let settings = AgentSettings { custom_env, ..args.fields.settings(session).await? };
    let agent = session.client.create_agent(&settings).await?;
    args.output.show(&agent, details(&agent, session)).await?;
    output::note(format!(
        "Give it work with `muster issue create --title TITLE --assignee {}`.",
        quoted(&agent.name)
    ));
    Ok(())
}

fn quoted(name: &str) -> String {
    shlex::try_quote(name).map_or_else(|_| "NAME".to_owned(), Into::into)
}

#[derive(clap::Args)]
pub struct UpdateArgs {
    /// Its name or id
    agent: String,
    #[command(flatten)]
    fields: Fields,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn update(args: UpdateArgs, session: &Session<'_>) -> Result<()> {
    let settings = args.fields.settings(session).await?;
    ensure_changes(&settings)?;
    let agent = session.client.update_agent(session.agent_id(&args.agent).await?, &settings).await?;
    args.output.show(&agent, details(&agent, session)).await
}
