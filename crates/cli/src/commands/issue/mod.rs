mod assign;
mod checkout;
mod children;
mod comment;
mod download;
mod edit;
mod get;
mod list;
mod push;
mod reorder;
mod runs;
mod subscriber;
mod timeline;
mod usage;
mod watch;

use anyhow::Result;
use clap::Subcommand;

pub use self::watch::follow;
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List issues
    List(list::Args),
    /// Show an issue
    Get(get::Args),
    /// Make an issue; an agent that it is assigned to starts at once
    Create(edit::CreateArgs),
    /// Change an issue; an empty value clears its field
    Update(edit::UpdateArgs),
    /// Give an issue to a member or an agent
    Assign(assign::Args),
    /// Set an issue's status
    Status(edit::StatusArgs),
    /// Move an issue within its column of the board
    Reorder(reorder::Args),
    /// List an issue's sub-issues, by stage
    #[command(visible_alias = "subissues")]
    Children(children::Args),
    /// Show who changed and said what
    #[command(visible_alias = "history")]
    Timeline(timeline::Args),
    /// Read and write comments
    #[command(subcommand)]
    Comment(comment::Command),
    /// Who hears of an issue's changes
    #[command(subcommand)]
    Subscriber(subscriber::Command),
    /// Follow an issue's run live; exits with 1 unless it completes
    Watch(watch::Args),
    /// List an issue's runs, newest first
    Runs(runs::ListArgs),
    /// Start the assigned agent again
    Rerun(runs::RerunArgs),
    /// Print a run's transcript
    RunMessages(runs::MessagesArgs),
    /// Stop a run, keeping its work
    CancelTask(runs::CancelArgs),
    /// Add up the tokens and cost of an issue's runs
    Usage(usage::Args),
    /// Push the agent's branch to the remote
    Push(push::Args),
    /// Get the agent's branch into this repository and switch to it
    Checkout(checkout::Args),
    /// Save the files of an issue that has no repository
    Download(download::Args),
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    match command {
        Command::List(args) => list::run(args, session).await,
        Command::Get(args) => get::run(args, session).await,
        Command::Create(args) => edit::create(args, session).await,
        Command::Update(args) => edit::update(args, session).await,
        Command::Assign(args) => assign::run(args, session).await,
        Command::Status(args) => edit::set_status(args, session).await,
        Command::Reorder(args) => reorder::run(args, session).await,
        Command::Children(args) => children::run(args, session).await,
        Command::Timeline(args) => timeline::run(args, session).await,
        Command::Comment(command) => comment::run(command, session).await,
        Command::Subscriber(command) => subscriber::run(command, session).await,
        Command::Watch(args) => watch::run(args, session).await,
        Command::Runs(args) => runs::list(args, session).await,
        Command::Rerun(args) => runs::rerun(args, session).await,
        Command::RunMessages(args) => runs::messages(args, session).await,
        Command::CancelTask(args) => runs::cancel(args, session).await,
        Command::Usage(args) => usage::run(args, session).await,
        Command::Push(args) => push::run(args, session).await,
        Command::Checkout(args) => checkout::run(args, session).await,
        Command::Download(args) => download::run(args, session).await,
    }
}

#[derive(clap::Args)]
struct Target {
    /// The key, such as ACME-7, or its id
    #[arg(value_name = "ISSUE", value_parser = parse_reference)]
    key: String,
}

/// An empty or dotted reference would be no part of the URL, and so name another route.
fn parse_reference(text: &str) -> Result<String, &'static str> {
    let text = text.trim();
    if text.contains(char::is_alphanumeric) {
        Ok(text.to_owned())
    } else {
        Err("expected a key such as ACME-7")
    }
}
