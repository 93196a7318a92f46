use anyhow::{Result, ensure};
use clap::Subcommand;
use muster_api::{CheckOut, UpdateWorkspace, WorkspaceRepo};
use serde_json::json;

use crate::error::Problem;
use crate::output::{self, JsonByDefault, Table, TableByDefault};
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the workspace's repositories
    List {
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Add repositories, or describe ones that are there
    Add {
        #[command(flatten)]
        urls: Urls,
        /// What they hold
        #[arg(long, value_name = "TEXT")]
        description: Option<String>,
        #[command(flatten)]
        output: JsonByDefault,
    },
    /// Inside a run: get one of these or of the project's repositories, and print where it is
    Checkout {
        /// Its Git URL
        url: String,
        /// The branch, tag or commit that a new branch starts from
        #[arg(long = "ref", value_name = "REF")]
        base: Option<String>,
    },
    /// Take repositories off the list
    #[command(alias = "rm")]
    Remove {
        #[command(flatten)]
        urls: Urls,
        #[command(flatten)]
        output: JsonByDefault,
    },
}

#[derive(clap::Args)]
#[group(required = true)]
pub struct Urls {
    /// Git URLs
    #[arg(value_name = "URL")]
    urls: Vec<String>,
    /// A Git URL; may be repeated
    #[arg(long)]
    url: Vec<String>,
}

impl Urls {
    fn iter(&self) -> impl Iterator<Item = &str> {
        self.urls.iter().chain(&self.url).map(|url| url.trim())
    }
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let mut repos = session.client.workspace(session.workspace_id).await?.repos;
    let (change, changed, output) = match command {
        Command::Checkout { url, base } => {
            return output::print(session.client.check_out(&CheckOut { url, base }).await?.path);
        }
        Command::List { output } => return output.show(&repos, table(&repos)).await,
        Command::Add { urls, description, output } => {
            let known = repos.len();
            for url in urls.iter() {
                match repos.iter_mut().find(|repo| repo.url == url) {
                    Some(repo) => description.iter().for_each(|text| repo.description.clone_from(text)),
                    None => {
                        let description = description.clone().unwrap_or_default();
                        repos.push(WorkspaceRepo { url: url.to_owned(), description });
                    }
                }
            }
            ("added", repos[known..].to_vec(), output)
        }
        Command::Remove { urls, output } => {
            for url in urls.iter() {
                ensure!(
                    repos.iter().any(|repo| repo.url == url),
                    Problem::new(format!("the workspace has no repository {url}"))
                        .hint("See `muster repo list`.")
                );
            }
            ("removed", repos.extract_if(.., |repo| urls.iter().any(|url| url == repo.url)).collect(), output)
        }
    };
    let changes = UpdateWorkspace { repos: Some(repos), ..Default::default() };
    let repos = session.client.update_workspace(session.workspace_id, &changes).await?.repos;
    output
        .show(
            &json!({ "workspace_id": session.workspace_id, change: changed, "repos": repos }),
            table(&repos),
        )
        .await
}

async fn table(repos: &[WorkspaceRepo]) -> Result<()> {
    let mut table = Table::new(["URL", "DESCRIPTION"]);
    repos.iter().for_each(|repo| table.row([repo.url.clone(), repo.description.clone()]));
    table.print_or("The workspace has no repositories. Add one with `muster repo add URL`.")
}
