use anyhow::{Context, Result};
use muster_api::{Agent, AgentSettings, AgentVisibility, InvocationTarget, PermissionMode, TargetType};

use super::access::{self, Amendments};
use super::env::Variables;
use super::json_flag;
use super::show::details;
use crate::commands::ensure_changes;
use crate::error::Problem;
use crate::flags::one_of;
use crate::output::{self, JsonByDefault};
use crate::session::Session;
use crate::text_flags::text_flags;

text_flags!(Instructions, "instructions", "What it is told at the start of every run");
text_flags!(McpConfig, "mcp-config", "Its own MCP servers, as in an .mcp.json file; null removes them");

#[derive(clap::Args)]
struct Fields {
    /// Its name, which is also part of its branches' names
    #[arg(long)]
    name: Option<String>,
    /// What runs it: claude, codex, a script's file name, or a runtime's name or id
    #[arg(long, visible_alias = "runtime-id")]
    runtime: Option<String>,
    /// Another runtime that it may use, in place of all that it had; may be repeated, and "" clears them
    #[arg(long, value_name = "RUNTIME")]
    other_runtime: Vec<String>,
    /// Run it on the machine of whoever asks, who thereby gets its variables and MCP keys
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    on_requesters_runtime: Option<bool>,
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
    /// The provider's service tier, where the CLI has one; empty for its default
    #[arg(long, value_name = "TIER")]
    service_tier: Option<String>,
    /// More arguments for the CLI, as a JSON array; every member can read them
    #[arg(long, value_name = "JSON")]
    custom_args: Option<String>,
    /// A JSON object that is kept for other programs; Muster does not read it
    #[arg(long, value_name = "JSON")]
    runtime_config: Option<String>,
    #[command(flatten)]
    mcp_config: McpConfig,
    /// How many runs it has at once, from 1 to 50; 6 for a new agent
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max_concurrent_tasks: Option<i32>,
    /// Let its runs reach only the hosts that their machine allows
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    strict_sandbox: Option<bool>,
    /// Keep its checkout of an issue read-only until a person has approved its plan
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    require_plan_approval: Option<bool>,
    /// Give it a checkout that it cannot change, and no branch
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    read_only: Option<bool>,
    /// Let it change only this, such as 'services/orders/**'; may be repeated, and empty for anywhere
    #[arg(long, value_name = "PATTERN")]
    allow_path: Option<Vec<String>>,
    /// Who may give it work: its owner, or every member
    #[arg(long, value_parser = one_of::<AgentVisibility>(AgentVisibility::NAMES))]
    visibility: Option<AgentVisibility>,
    /// Who may give it work: its owner, or also those of the --public-to flags
    #[arg(long, value_name = "MODE", value_parser = one_of::<PermissionMode>(PermissionMode::NAMES))]
    permission_mode: Option<PermissionMode>,
    /// Let every member give it work
    #[arg(long)]
    public_to_workspace: bool,
    /// Let this member give it work, in place of all who could before; may be repeated
    #[arg(long, value_name = "NAME")]
    public_to_member: Vec<String>,
}

impl Fields {
    async fn settings(self, session: &Session<'_>) -> Result<AgentSettings> {
        let targets = self.targets(session).await?;
        let mut other_runtimes = Vec::new();
        for runtime in self.other_runtime.iter().filter(|runtime| !runtime.is_empty()) {
            other_runtimes.push(session.runtime_id(runtime).await?);
        }
        Ok(AgentSettings {
            other_runtime_ids: (!self.other_runtime.is_empty()).then_some(other_runtimes),
            on_requesters_runtime: self.on_requesters_runtime,
            name: self.name,
            runtime_id: match self.runtime {
                Some(runtime) => Some(session.runtime_id(&runtime).await?),
                None => None,
            },
            description: self.description,
            instructions: self.instructions.source().literal()?,
            model: self.model,
            thinking_level: self.thinking_level,
            service_tier: self.service_tier,
            custom_args: json_flag::parse("custom-args", self.custom_args, r#"["--max-turns", "30"]"#)?,
            runtime_config: json_flag::parse("runtime-config", self.runtime_config, "{}")?,
            mcp_config: json_flag::parse(
                "mcp-config",
                self.mcp_config.source().literal()?,
                r#"{"mcpServers": {"docs": {"url": "https://example.com/mcp"}}}"#,
            )?,
            max_concurrent_tasks: self.max_concurrent_tasks,
            strict_sandbox: self.strict_sandbox,
            requires_plan_approval: self.require_plan_approval,
            read_only: self.read_only,
            allowed_paths: self
                .allow_path
                .map(|paths| paths.into_iter().filter(|it| !it.is_empty()).collect()),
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
                targets.push(access::member(actors.member(name)?.id));
            }
        }
        Ok(Some(targets).filter(|targets| !targets.is_empty()))
    }
}

#[derive(clap::Args)]
#[command(mut_arg("name", |name| name.required_unless_present("template")))]
#[command(mut_arg("runtime", |runtime| runtime.required(true)))]
pub struct CreateArgs {
    /// Start from a role that `muster agent templates` lists
    #[arg(long, value_name = "KEY")]
    template: Option<String>,
    #[command(flatten)]
    new: NewAgent,
}

#[derive(clap::Args)]
struct NewAgent {
    #[command(flatten)]
    fields: Fields,
    #[command(flatten)]
    variables: Variables,
    #[command(flatten)]
    output: JsonByDefault,
}

impl NewAgent {
    /// `complete` fills in what no flag gave.
    async fn create(self, session: &Session<'_>, complete: impl FnOnce(&mut AgentSettings)) -> Result<()> {
        let custom_env = self.variables.read()?.unwrap_or_default();
        let mut settings = AgentSettings { custom_env, ..self.fields.settings(session).await? };
        complete(&mut settings);
        let agent = session.client.create_agent(&settings).await?;
        self.output.show(&agent, details(&agent, session)).await?;
        output::note(format!(
            "Give it work with `muster issue create --title TITLE --assignee {}`.",
            quoted(&agent.name)
        ));
        Ok(())
    }
}

pub async fn create(args: CreateArgs, session: &Session<'_>) -> Result<()> {
    let Some(key) = args.template else { return args.new.create(session, |_| ()).await };
    let mut templates = session.client.agent_templates().await?.into_iter();
    let template = templates.find(|template| template.key.eq_ignore_ascii_case(&key)).with_context(|| {
        Problem::new(format!("there is no template `{key}`")).hint("`muster agent templates` lists them.")
    })?;
    let from_template = |settings: &mut AgentSettings| {
        settings.name.get_or_insert(template.name);
        settings.description.get_or_insert(template.description);
        settings.instructions.get_or_insert(template.instructions);
    };
    args.new.create(session, from_template).await
}

#[derive(clap::Args)]
pub struct CopyArgs {
    /// The original's name or id
    agent: String,
    /// Leave its skills out
    #[arg(long)]
    no_skills: bool,
    #[command(flatten)]
    new: NewAgent,
}

pub async fn copy(args: CopyArgs, session: &Session<'_>) -> Result<()> {
    let original = session.client.agent(session.agent_id(&args.agent).await?).await?;
    let has_secrets = original.has_custom_env || original.mcp_config_redacted;
    args.new.create(session, |settings| take_after(settings, original, !args.no_skills)).await?;
    if has_secrets {
        output::note("The original's variables and MCP servers were not copied.");
    }
    Ok(())
}

/// Access is not copied: the new agent has a new owner, who has yet to share it.
fn take_after(settings: &mut AgentSettings, original: Agent, with_skills: bool) {
    // Another CLI has other models and flags.
    if *settings.runtime_id.get_or_insert(original.runtime_id) == original.runtime_id {
        settings.model.get_or_insert(original.model);
        settings.thinking_level.get_or_insert(original.thinking_level);
        settings.service_tier.get_or_insert(original.service_tier);
        settings.custom_args.get_or_insert(original.custom_args);
    }
    settings.name.get_or_insert(format!("{} (copy)", original.name));
    settings.description.get_or_insert(original.description);
    settings.instructions.get_or_insert(original.instructions);
    settings.max_concurrent_tasks.get_or_insert(original.max_concurrent_tasks);
    settings.strict_sandbox.get_or_insert(original.strict_sandbox);
    settings.read_only.get_or_insert(original.read_only);
    settings.allowed_paths.get_or_insert(original.allowed_paths);
    settings.requires_plan_approval.get_or_insert(original.requires_plan_approval);
    settings.avatar_url = original.avatar_url;
    settings.skill_ids = with_skills.then(|| original.skills.iter().map(|skill| skill.id).collect());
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
    amendments: Amendments,
    /// Refused, as an agent's status follows from its runs
    #[arg(long, hide = true)]
    status: Option<String>,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn update(args: UpdateArgs, session: &Session<'_>) -> Result<()> {
    let mut settings = AgentSettings { status: args.status, ..args.fields.settings(session).await? };
    let id = session.agent_id(&args.agent).await?;
    let mut before = None;
    if settings.visibility.is_some() || settings.permission_mode.is_some() || !args.amendments.is_empty() {
        let agent = before.insert(session.client.agent(id).await?);
        args.amendments.apply(agent, &mut settings, session).await?;
    }
    ensure_changes(&settings)?;
    let agent = session.client.update_agent(id, &settings).await?;
    args.output.show(&agent, details(&agent, session)).await?;
    if let Some(before) = before {
        access::report_losses(&before, &agent, session).await;
    }
    Ok(())
}
