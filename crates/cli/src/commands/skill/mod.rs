mod edit;
mod files;
mod history;
mod import;
pub mod install_cli;
mod show;

use anyhow::Result;
use clap::Subcommand;
use muster_api::{AnyId, SkillId, SkillSummary};

use crate::output::{IdStyle, JsonByDefault, TableByDefault};
use crate::resolve::{Named, pick};
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    #[command(flatten)]
    InWorkspace(InWorkspace),
    /// Teach your own Claude Code, Codex or Cursor to operate Muster
    InstallCli(install_cli::Args),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum InWorkspace {
    /// List the skills
    List {
        #[command(flatten)]
        ids: IdStyle,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Show a skill with its text and files
    Get {
        /// Its name or id
        skill: String,
        #[command(flatten)]
        output: JsonByDefault,
    },
    /// Write a skill
    Create(edit::Args),
    /// Change a skill, as a new version
    Update {
        /// Its name or id
        skill: String,
        #[command(flatten)]
        args: edit::Args,
    },
    /// Delete a skill with its versions, and take it from its agents
    Delete {
        /// Its whole name, or its id
        skill: String,
        /// Do not ask first
        #[arg(long)]
        yes: bool,
    },
    /// A skill's supporting files
    #[command(subcommand)]
    Files(files::Command),
    /// Import a skill from a folder, an archive, an address or one of your machines
    Import(import::Args),
    /// Search ClawHub and Skills.sh
    Search {
        /// What the skill should do
        text: String,
        #[command(flatten)]
        output: JsonByDefault,
    },
    /// List the skills that you keep on one of your machines
    OnMachine {
        /// Its name or id
        machine: String,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Read a skill from its source again; it keeps its name and agents
    Refresh(history::RefreshArgs),
    /// List a skill's versions
    Versions {
        /// Its name or id
        skill: String,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Show what changed between two versions
    Diff(history::DiffArgs),
    /// Bring an earlier version back, as a new one
    Rollback(history::RollbackArgs),
}

pub async fn run(command: InWorkspace, session: &Session<'_>) -> Result<()> {
    match command {
        InWorkspace::List { ids, output } => show::list(ids, output, session).await,
        InWorkspace::Get { skill, output } => {
            show::one(&session.client.skill(session.skill_id(&skill).await?).await?, output).await
        }
        InWorkspace::Create(args) => edit::create(args, session).await,
        InWorkspace::Update { skill, args } => edit::update(&skill, args, session).await,
        InWorkspace::Delete { skill, yes } => edit::delete(&skill, yes, session).await,
        InWorkspace::Files(command) => files::run(command, session).await,
        InWorkspace::Import(args) => import::run(args, session).await,
        InWorkspace::Search { text, output } => import::search(&text, output, session).await,
        InWorkspace::OnMachine { machine, output } => import::on_machine(&machine, output, session).await,
        InWorkspace::Refresh(args) => history::refresh(args, session).await,
        InWorkspace::Versions { skill, output } => history::versions(&skill, output, session).await,
        InWorkspace::Diff(args) => history::diff(args, session).await,
        InWorkspace::Rollback(args) => history::roll_back(args, session).await,
    }
}

impl Session<'_> {
    pub async fn skill_id(&self, reference: &str) -> Result<SkillId> {
        match reference.parse() {
            Ok(id) => Ok(id),
            Err(_) => Ok(pick(reference, self.client.skills().await?)?.id),
        }
    }
}

impl Named for SkillSummary {
    const KIND: &str = "skill";
    const LIST: &str = "`muster skill list`";

    fn id(&self) -> AnyId {
        self.id.into()
    }

    fn name(&self) -> &str {
        &self.name
    }
}
