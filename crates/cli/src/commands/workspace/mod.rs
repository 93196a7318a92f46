mod audit;
mod invitation;
mod mcp;
mod member;

use anyhow::{Result, ensure};
use clap::Subcommand;
use muster_api::{CreateWorkspace, UpdateWorkspace, UpdateWorkspaceSettings, Workspace, WorkspaceId};
use muster_client::Client;
use serde_json::json;

use crate::error::Problem;
use crate::output::{self, Details, IdStyle, JsonByDefault, Table, TableByDefault};
use crate::profile::Profile;
use crate::session::current_workspace;
use crate::settings::Settings;
use crate::text_flags::{FileScope, text_flags};
use crate::{env, resolve};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List your workspaces
    List {
        #[command(flatten)]
        ids: IdStyle,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Choose the workspace that commands work in
    Switch {
        /// Its slug, name or id
        workspace: String,
    },
    /// Make a workspace
    Create(CreateArgs),
    /// Show a workspace
    Get {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        output: JsonByDefault,
    },
    /// Change a workspace
    Update(UpdateArgs),
    /// The library of MCP servers that agents can be given
    #[command(subcommand)]
    Mcp(mcp::Command),
    /// The people in a workspace
    #[command(subcommand)]
    Member(member::Command),
    /// Invitations that are open
    #[command(subcommand)]
    Invitation(invitation::Command),
    /// Leave a workspace, which ends your machines and runs in it
    Leave {
        /// Its slug, whole name or id
        workspace: String,
    },
    /// Show the audit log: sign-ins, tokens, roles, access changes and secret reads
    Audit(audit::Args),
}

#[derive(clap::Args)]
pub struct Target {
    /// Its slug, name or id; the current workspace if not given
    workspace: Option<String>,
}

impl Target {
    async fn id(&self, client: &Client, settings: &Settings) -> Result<WorkspaceId> {
        match &self.workspace {
            Some(reference) => resolve::workspace(client, reference).await,
            None => current_workspace(client, settings).await,
        }
    }
}

text_flags!(Description, "description", "What the workspace is for");
text_flags!(AgentContext, "context", "What every agent of the workspace is told");

#[derive(clap::Args)]
struct Fields {
    /// What issue keys start with, such as ACME
    #[arg(long, value_name = "PREFIX")]
    issue_prefix: Option<String>,
    #[command(flatten)]
    description: Description,
    #[command(flatten)]
    context: AgentContext,
}

#[derive(clap::Args)]
pub struct CreateArgs {
    /// Its name
    #[arg(long)]
    name: String,
    /// Its name in URLs; made from the name if not given
    #[arg(long)]
    slug: Option<String>,
    #[command(flatten)]
    fields: Fields,
    #[command(flatten)]
    output: JsonByDefault,
}

#[derive(clap::Args)]
pub struct UpdateArgs {
    #[command(flatten)]
    target: Target,
    /// Its new name
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    fields: Fields,
    /// Whether a run may set an issue to done
    #[arg(long, value_name = "BOOL")]
    agents_may_close_issues: Option<bool>,
    /// How many runs agents may cause before a person has to let them go on
    #[arg(long, value_name = "N")]
    chain_limit: Option<i32>,
    /// Delete a run's transcript this many days after it ends; never keeps them
    #[arg(long, value_name = "DAYS", value_parser = crate::flags::days_or_never)]
    transcript_retention_days: Option<crate::flags::Days>,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn run(command: Command, settings: &Settings) -> Result<()> {
    let client = &settings.client()?;
    match command {
        Command::List { ids, output } => list(ids, output, client, settings).await,
        Command::Switch { workspace } => switch(&workspace, client, settings).await,
        Command::Create(args) => create(args, client, settings).await,
        Command::Get { target, output } => {
            let workspace = client.workspace(target.id(client, settings).await?).await?;
            output.show(&workspace, details(&workspace)).await
        }
        Command::Mcp(command) => mcp::run(command, client, settings).await,
        Command::Update(args) => update(args, client, settings).await,
        Command::Member(command) => member::run(command, client, settings).await,
        Command::Invitation(command) => invitation::run(command, client, settings).await,
        Command::Leave { workspace } => member::leave(&workspace, client, settings).await,
        Command::Audit(args) => audit::run(args, client, settings).await,
    }
}

async fn list(ids: IdStyle, output: TableByDefault, client: &Client, settings: &Settings) -> Result<()> {
    let workspaces = client.workspaces().await?;
    if output.is_json() {
        let brief = |workspace: &Workspace| json!({"id": workspace.id, "name": workspace.name, "slug": workspace.slug});
        return output::print_json(&workspaces.iter().map(brief).collect::<Vec<_>>());
    }
    let current = current_workspace(client, settings).await.ok();
    let mut table = Table::new(["ID", "NAME", "SLUG", "PREFIX", "CURRENT"]);
    for Workspace { id, name, slug, issue_prefix, .. } in workspaces {
        table.row([
            ids.of(id),
            name,
            slug,
            issue_prefix,
            if Some(id) == current { "yes" } else { "" }.to_owned(),
        ]);
    }
    table.print_or("You are in no workspace. Make one with `muster workspace create`.")
}

async fn switch(reference: &str, client: &Client, settings: &Settings) -> Result<()> {
    let profile = settings.profile()?;
    ensure!(
        profile.server_url.as_ref().is_none_or(|server| server == client.server()),
        Problem::new(format!("the profile is for another server than {}", client.server()))
            .hint("Pass --workspace-id to each command, or sign in with `muster login --profile NAME`.")
    );
    let workspace = resolve::pick(reference, client.workspaces().await?)?;
    let server_url = Some(client.server().clone());
    settings.save_profile(&Profile { server_url, workspace_id: Some(workspace.id), ..profile })?;
    output::note(format!("Now working in {}.", workspace.name));
    if settings.workspace_override().is_some() {
        output::warn("the workspace that the environment or a flag names still comes first");
    }
    Ok(())
}

async fn create(args: CreateArgs, client: &Client, settings: &Settings) -> Result<()> {
    let new = CreateWorkspace {
        name: args.name,
        slug: args.slug,
        issue_prefix: args.fields.issue_prefix,
        description: args.fields.description.source().prose(FileScope::ANYWHERE)?,
        context: args.fields.context.source().prose(FileScope::ANYWHERE)?,
    };
    let workspace = client.create_workspace(&new).await?;
    args.output.show(&workspace, details(&workspace)).await?;
    output::note(format!("To work in it, run `muster workspace switch {}`.", workspace.slug));
    if let Err(error) = share_this_computer(&workspace, client, settings).await {
        output::warn(format!("this computer could not join it, so use `muster machine add`: {error:#}"));
    }
    Ok(())
}

/// Someone who runs `muster up` expects their agents' CLIs in each workspace that they make.
async fn share_this_computer(workspace: &Workspace, client: &Client, settings: &Settings) -> Result<()> {
    let is_own_server = settings.effective_profile()?.own_server && env::TOKEN.get().is_none();
    if is_own_server && !muster_daemon::enrolments(&settings.home)?.is_empty() {
        muster_daemon::enrol_self(&settings.daemon()?, &client.clone().in_workspace(workspace.id)).await?;
    }
    Ok(())
}

async fn update(args: UpdateArgs, client: &Client, settings: &Settings) -> Result<()> {
    let chosen = UpdateWorkspaceSettings {
        agents_may_close_issues: args.agents_may_close_issues,
        chain_limit: args.chain_limit,
        transcript_retention_days: args.transcript_retention_days.map(|days| days.0),
    };
    let changes = UpdateWorkspace {
        name: args.name,
        issue_prefix: args.fields.issue_prefix,
        description: args.fields.description.source().prose(FileScope::ANYWHERE)?,
        context: args.fields.context.source().prose(FileScope::ANYWHERE)?,
        settings: (chosen != UpdateWorkspaceSettings::default()).then_some(chosen),
        repos: None,
    };
    super::ensure_changes(&changes)?;
    let workspace = client.update_workspace(args.target.id(client, settings).await?, &changes).await?;
    args.output.show(&workspace, details(&workspace)).await
}

async fn details(workspace: &Workspace) -> Result<()> {
    Details::default()
        .field("Name", &workspace.name)
        .field("ID", workspace.id)
        .field("Slug", &workspace.slug)
        .field("Issue prefix", &workspace.issue_prefix)
        .field(
            "Closing issues",
            if workspace.settings.agents_may_close_issues { "people and agents" } else { "people" },
        )
        .field("Chain limit", workspace.settings.chain_limit)
        .optional("Days of transcripts", workspace.settings.transcript_retention_days)
        .field("Description", &workspace.description)
        .field("Context", &workspace.context)
        .print()
}
