use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use muster_api::{
    AnyId, CreateGitHost, GitCredentials, GitHost, GitHostWithSecret, GitProvider, UpdateGitHost,
};

use crate::error::Problem;
use crate::flags::one_of;
use crate::output::{self, Details, Table, TableByDefault, human};
use crate::resolve::{Named, pick, pick_exactly};
use crate::session::Session;
use crate::text_flags;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the connections, and how each of their repositories is doing
    List(TableByDefault),
    /// Connect a host, with a token that is read from stdin or as a GitHub App
    Add {
        /// What kind of host it is
        #[arg(value_parser = one_of::<GitProvider>(GitProvider::NAMES))]
        provider: GitProvider,
        /// Its address; github.com or gitlab.com if not given
        #[arg(long)]
        url: Option<String>,
        #[command(flatten)]
        credentials: Credentials,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Replace a connection's token, which is read from stdin, or its app
    Update {
        /// Its provider, address or id
        host: String,
        #[command(flatten)]
        credentials: Credentials,
    },
    /// Ask the hosts now, and fail if a repository cannot be read
    Sync {
        /// Its provider, address or id; all of them if not given
        host: Option<String>,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Replace the secret of a host's webhooks, and print the new one
    RotateSecret {
        /// Its provider, address or id
        host: String,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Remove a connection, and its pull requests from their issues
    Remove {
        /// Its provider, whole address or id
        host: String,
    },
}

#[derive(Args)]
pub struct Credentials {
    /// A GitHub App's id, in place of a token
    #[arg(long, value_name = "ID", requires = "private_key")]
    app_id: Option<String>,
    /// The app's .pem file
    #[arg(long, value_name = "FILE", requires = "app_id")]
    private_key: Option<PathBuf>,
}

impl Credentials {
    /// A token is never a flag, as any process can read another's command line.
    fn read(self) -> Result<GitCredentials> {
        if let Some((app_id, path)) = self.app_id.zip(self.private_key) {
            let key = text_flags::read_file(&path)?;
            return Ok(GitCredentials::App { app_id, private_key: key.into() });
        }
        let token = if io::stdin().is_terminal() {
            rpassword::prompt_password("Token: ")?
        } else {
            text_flags::read_stdin()?
        };
        Ok(GitCredentials::Token { token: token.into() })
    }
}

/// Known by its address with or without the scheme, and by its provider if no other has that.
#[derive(Clone)]
struct Listed {
    host: GitHost,
    has_provider_to_itself: bool,
}

impl Named for Listed {
    const KIND: &str = "Git host";
    const LIST: &str = "`muster git-host list`";

    fn id(&self) -> AnyId {
        self.host.id.into()
    }

    fn name(&self) -> &str {
        bare(&self.host.url)
    }

    fn handle(&self) -> Option<&str> {
        self.has_provider_to_itself.then(|| self.host.provider.as_str())
    }
}

fn bare(url: &str) -> &str {
    url.split_once("://").map_or(url, |(_, rest)| rest).trim_end_matches('/')
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    let hosts = client.git_hosts().await?;
    let listed = |host: &GitHost| Listed {
        host: host.clone(),
        has_provider_to_itself: hosts.iter().filter(|other| other.provider == host.provider).count() == 1,
    };
    let all = || hosts.iter().map(listed).collect();
    let find = |name: &str| pick(bare(name), all()).map(|found| found.host);
    match command {
        Command::List(output) => output.show(&hosts, async { table(&hosts) }).await,
        Command::Add { provider, url, credentials, output } => {
            let added = client
                .create_git_host(&CreateGitHost { provider, url, credentials: credentials.read()? })
                .await?;
            output.show(&added, async { webhook(&added) }).await
        }
        Command::Update { host, credentials } => {
            let host = client
                .update_git_host(find(&host)?.id, &UpdateGitHost { credentials: credentials.read()? })
                .await?;
            output::note(format!("Muster is now {} at {}.", host.account, host.url));
            Ok(())
        }
        Command::Sync { host, output } => {
            let mut synced = Vec::new();
            for host in host.map_or_else(|| Ok(hosts.clone()), |name| find(&name).map(|host| vec![host]))? {
                synced.push(client.sync_git_host(host.id).await?);
            }
            output.show(&synced, async { table(&synced) }).await?;
            let problem =
                synced.iter().flat_map(|host| &host.repositories).find_map(|it| it.problem.as_ref());
            ensure!(problem.is_none(), Problem::new(problem.cloned().unwrap_or_default()));
            Ok(())
        }
        Command::RotateSecret { host, output } => {
            let rotated = client.rotate_git_host_secret(find(&host)?.id).await?;
            output.show(&rotated, async { webhook(&rotated) }).await
        }
        Command::Remove { host } => {
            let host = pick_exactly(bare(&host), all())?.host;
            client.delete_git_host(host.id).await?;
            output::note(format!("Removed {}.", host.url));
            Ok(())
        }
    }
}

pub async fn mention_a_missing_host(session: &Session<'_>) {
    if session.client.git_hosts().await.is_ok_and(|hosts| hosts.is_empty()) {
        output::hint("Muster sees and opens pull requests only after `muster git-host add`.");
    }
}

fn table(hosts: &[GitHost]) -> Result<()> {
    let mut table = Table::new(["HOST", "ACCOUNT", "REPOSITORY", "READ", "LAST WEBHOOK", "PROBLEM"]);
    for host in hosts {
        let webhook = host.last_webhook_at.map_or("never".to_owned(), human::when);
        let mut row = |path: &str, read: String, problem: &str| {
            table.row([&host.url, &host.account, path, &read, &webhook, problem].map(str::to_owned));
        };
        for repository in &host.repositories {
            let read = repository.synced_at.map_or("not yet".to_owned(), human::when);
            row(&repository.path, read, repository.problem.as_deref().unwrap_or_default());
        }
        if host.repositories.is_empty() {
            row("", String::new(), "No project has a repository there");
        }
    }
    table.print_or("No Git hosts. Connect one with `muster git-host add github`.")
}

fn webhook(GitHostWithSecret { host, webhook_secret }: &GitHostWithSecret) -> Result<()> {
    let repositories: Vec<_> = host.repositories.iter().map(|it| it.path.as_str()).collect();
    Details::default()
        .field("Host", &host.url)
        .field("Account", &host.account)
        .field(
            "Repositories",
            if repositories.is_empty() {
                "none of any project yet".to_owned()
            } else {
                repositories.join(", ")
            },
        )
        .field("Webhook URL", &host.webhook_url)
        .field("Webhook secret", webhook_secret.expose())
        .print()?;
    output::note(
        "Muster asks the host every minute. A webhook makes that instant; its secret is shown only now.",
    );
    Ok(())
}
