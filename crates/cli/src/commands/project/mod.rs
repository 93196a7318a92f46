mod edit;
mod pull_requests;
mod repository;
mod resource;
mod review;
mod show;

use anyhow::Result;
use clap::Subcommand;

use super::check;
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the projects
    List(show::ListArgs),
    /// Show a project
    Get(show::GetArgs),
    /// Make a project
    Create(edit::CreateArgs),
    /// Change a project; an empty value clears its field
    Update(edit::UpdateArgs),
    /// Set a project's status
    Status(edit::StatusArgs),
    /// Show or change what Muster may do with its pull requests; --flag=false turns one off
    PullRequests(pull_requests::Args),
    /// Delete a project
    Delete(edit::DeleteArgs),
    /// A project's repositories; runs check out the first
    #[command(subcommand)]
    Resource(resource::Command),
    /// Commands that must pass before an agent's work goes to review
    #[command(subcommand)]
    Check(check::Command<Target>),
    /// Show or change who reviews a project's work, and whether its patches are stored
    Review(review::Args),
}

#[derive(clap::Args)]
pub struct Target {
    /// The project's title or id
    project: String,
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    match command {
        Command::List(args) => show::list(args, session).await,
        Command::Get(args) => show::get(args, session).await,
        Command::Create(args) => edit::create(args, session).await,
        Command::Update(args) => edit::update(args, session).await,
        Command::Status(args) => edit::set_status(args, session).await,
        Command::PullRequests(args) => pull_requests::run(args, session).await,
        Command::Delete(args) => edit::delete(args, session).await,
        Command::Resource(command) => resource::run(command, session).await,
        Command::Check(command) => {
            let find = async |it: Target| Ok(check::List::Project(session.project_id(&it.project).await?));
            check::run(command, session, find).await
        }
        Command::Review(args) => review::run(args, session).await,
    }
}
