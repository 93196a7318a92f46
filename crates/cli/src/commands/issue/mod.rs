mod answer;
mod assign;
mod checkout;
mod children;
mod comment;
mod count;
mod diff;
mod download;
mod edit;
mod editor;
mod export;
mod filter;
mod get;
mod label;
mod list;
mod metadata;
mod proof;
mod property;
mod pull_requests;
mod push;
mod reorder;
mod review;
mod runs;
mod search;
mod subscriber;
mod timeline;
mod trash;
mod usage;
mod wait;
mod watch;

use anyhow::Result;
use clap::Subcommand;
use muster_api::Verdict;

pub use self::filter::Filter;
pub use self::watch::follow;
use super::check;
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List issues
    List(list::Args),
    /// Find issues by words in their title, description or comments
    Search(search::Args),
    /// Count issues by status, assignee or another field
    Count(count::Args),
    /// Write issues as CSV
    Export(export::Args),
    /// Show an issue
    Get(get::Args),
    /// Make an issue; an agent that it is assigned to starts at once
    Create(edit::CreateArgs),
    /// Change an issue; an empty value clears its field
    Update(edit::UpdateArgs),
    /// Rewrite an issue's description in your editor
    Edit(Target),
    /// Make one change to many issues: all of them, or none
    BulkUpdate(edit::BulkArgs),
    /// Move issues to the trash for 30 days, and cancel their runs
    Delete(Targets),
    /// Take issues out of the trash
    Restore(trash::RestoreArgs),
    /// List the deleted issues that can be restored
    Trash(trash::ListArgs),
    /// Give an issue to a member, an agent or a squad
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
    /// Answer an agent's question, or approve its plan
    Answer(answer::AnswerArgs),
    /// Let a chain of runs go on that the workspace's limit has stopped
    Continue(answer::ContinueArgs),
    /// An issue's labels
    #[command(subcommand)]
    Label(label::Command),
    /// An issue's values for the custom properties
    #[command(subcommand)]
    Property(property::Command),
    /// Keys and values that programs keep on an issue
    #[command(subcommand)]
    Metadata(metadata::Command),
    /// Who hears of an issue's changes
    #[command(subcommand)]
    Subscriber(subscriber::Command),
    /// Follow an issue's run live; exits with 1 unless it completes
    Watch(watch::Args),
    /// Block until an issue has a status, for scripts and CI jobs
    Wait(wait::Args),
    /// List an issue's runs, newest first
    Runs(runs::ListArgs),
    /// Start the assigned agent again
    Rerun(runs::RerunArgs),
    /// Retry a run with the same agent and files, or try a waiting one now
    RerunTask(runs::RetryArgs),
    /// Show what a run loaded, changed and cost, or why it failed
    RunDetails(runs::ShowArgs),
    /// Print a run's transcript
    RunMessages(runs::MessagesArgs),
    /// List the runs that led to one, from the one that a person started
    Causes(runs::ShowArgs),
    /// Stop a run, keeping its work
    CancelTask(runs::CancelArgs),
    /// Add up the tokens and cost of an issue's runs
    Usage(usage::Args),
    /// Commands that must pass before this issue goes to review, beside its project's
    #[command(subcommand)]
    Check(check::Command<Target>),
    /// Show the results of its checks, what to look at, and its reviews
    Proof(proof::Args),
    /// Show what the agent's branch changes; in a pipe, as a patch for `git apply`
    Diff(diff::Args),
    /// Approve the branch's commit and push it; closes the issue if there is nothing to merge
    Approve(review::VerdictArgs),
    /// Send the work back to its agent with your comments
    RequestChanges(review::VerdictArgs),
    /// Merge the work into a local repository's base branch, and close the issue
    Merge(review::MergeArgs),
    /// Bring the base into the agent's branch; conflicts go to the agent
    UpdateBranch(review::BranchArgs),
    /// Run the checks again; a failure goes to the agent
    Recheck(review::BranchArgs),
    /// Leave a branch out of checks, reviews and merges
    SetAside(review::SetAsideArgs),
    /// Push the agent's branch to the remote
    Push(push::Args),
    /// List an issue's pull requests
    #[command(visible_alias = "prs")]
    PullRequests(pull_requests::Args),
    /// Get the agent's branch into this repository and switch to it
    Checkout(checkout::Args),
    /// Save the files of an issue that has no repository
    Download(download::Args),
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    match command {
        Command::List(args) => list::run(args, session).await,
        Command::Search(args) => search::run(args, session).await,
        Command::Count(args) => count::run(args, session).await,
        Command::Export(args) => export::run(args, session).await,
        Command::Get(args) => get::run(args, session).await,
        Command::Create(args) => edit::create(args, session).await,
        Command::Update(args) => edit::update(args, session).await,
        Command::Edit(issue) => editor::run(issue, session).await,
        Command::BulkUpdate(args) => edit::update_many(args, session).await,
        Command::Delete(issues) => trash::delete(issues, session).await,
        Command::Restore(args) => trash::restore(args, session).await,
        Command::Trash(args) => trash::list(args, session).await,
        Command::Assign(args) => assign::run(args, session).await,
        Command::Status(args) => edit::set_status(args, session).await,
        Command::Reorder(args) => reorder::run(args, session).await,
        Command::Children(args) => children::run(args, session).await,
        Command::Timeline(args) => timeline::run(args, session).await,
        Command::Comment(command) => comment::run(command, session).await,
        Command::Answer(args) => answer::answer(args, session).await,
        Command::Continue(args) => answer::continue_chain(args, session).await,
        Command::Label(command) => label::run(command, session).await,
        Command::Property(command) => property::run(command, session).await,
        Command::Metadata(command) => metadata::run(command, session).await,
        Command::Subscriber(command) => subscriber::run(command, session).await,
        Command::Watch(args) => watch::run(args, session).await,
        Command::Wait(args) => wait::run(args, session).await,
        Command::Runs(args) => runs::list(args, session).await,
        Command::Rerun(args) => runs::rerun(args, session).await,
        Command::RerunTask(args) => runs::retry(args, session).await,
        Command::RunDetails(args) => runs::details(args, session).await,
        Command::RunMessages(args) => runs::messages(args, session).await,
        Command::Causes(args) => runs::causes(args, session).await,
        Command::CancelTask(args) => runs::cancel(args, session).await,
        Command::Usage(args) => usage::run(args, session).await,
        Command::Check(command) => {
            check::run(command, session, async |issue: Target| Ok(check::List::Issue(issue.key))).await
        }
        Command::Proof(args) => proof::run(args, session).await,
        Command::Diff(args) => diff::run(args, session).await,
        Command::Approve(args) => review::give(Verdict::Approved, args, session).await,
        Command::RequestChanges(args) => review::give(Verdict::ChangesRequested, args, session).await,
        Command::Merge(args) => review::merge(args, session).await,
        Command::UpdateBranch(args) => review::update_from_base(args, session).await,
        Command::Recheck(args) => review::recheck(args, session).await,
        Command::SetAside(args) => review::set_aside(args, session).await,
        Command::Push(args) => push::run(args, session).await,
        Command::PullRequests(args) => pull_requests::run(args, session).await,
        Command::Checkout(args) => checkout::run(args, session).await,
        Command::Download(args) => download::run(args, session).await,
    }
}

#[derive(clap::Args)]
pub struct Target {
    /// The issue's key, such as ACME-7, or its id
    #[arg(value_name = "ISSUE", value_parser = parse_reference)]
    key: String,
}

#[derive(clap::Args)]
pub struct Targets {
    /// Up to 200 keys or ids
    #[arg(value_name = "ISSUE", required = true, value_parser = parse_reference)]
    keys: Vec<String>,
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
