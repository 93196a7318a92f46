//! `muster import multica`: reads a Multica workspace through its API, and sends it here as records.

mod automation;
mod courier;
mod files;
mod issues;
mod links;
mod multica;
mod people;
mod report;
mod runs;
mod setup;
mod shapes;

use anyhow::{Context, Result, bail, ensure};
use clap::Subcommand;
use muster_api::{FinishImport, ImportSource, Secret, StartImport, WorkspaceId};
use muster_client::Client;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use self::courier::Courier;
use self::multica::Multica;
use self::report::Report;
use crate::error::{Exit, Problem};
use crate::output::{self, TableByDefault, human};
use crate::settings::{Settings, connect, no_server, parse_url};
use crate::{env, resolve};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Copy a Multica workspace into this one. For owners
    ///
    /// Here --server-url is Multica's address. The copy goes to the Muster that you are signed in to, or that
    /// MUSTER_SERVER_URL and MUSTER_TOKEN name. It starts no run and tells nobody. Run it again to go on after
    /// an interruption, or to bring what has changed in Multica since.
    #[command(
        after_help = "Example:\n  muster import multica --server-url https://multica.example.com --token"
    )]
    Multica(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// A personal token of an owner or admin in Multica. Without a value it is asked for, or read from stdin
    #[arg(long, value_name = "TOKEN")]
    token: Option<Option<String>>,
    /// The Multica workspace, by name, slug or id, if the token has several
    #[arg(long, value_name = "WORKSPACE")]
    from: Option<String>,
    /// Someone's address in Multica, and the one that they have or will have here. Can be repeated
    #[arg(long = "person", value_name = "OLD=NEW", value_parser = people::parse_move)]
    people: Vec<people::Move>,
    /// Give new numbers to the issues whose numbers are taken here
    #[arg(long)]
    renumber: bool,
    /// Also copy the agents' variables and MCP servers, with the keys in them
    #[arg(long)]
    with_secrets: bool,
    /// Mail the invitations, as well as printing their links
    #[arg(long)]
    send_invitations: bool,
    /// How many issues to read from Multica at once
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u8).range(1..=64))]
    concurrency: u8,
    #[command(flatten)]
    output: TableByDefault,
}

/// What every part of an import works with.
struct Import {
    multica: Multica,
    muster: Client,
    report: Report,
}

pub async fn run(Command::Multica(mut args): Command, settings: &Settings) -> Result<()> {
    ensure!(!env::inside_run(), Problem::new("a run cannot import").exit(Exit::Denied));
    let source = settings.flags.server_url.clone().context(
        Problem::new("--server-url must give Multica's address")
            .hint("It is the `server_url` that `multica config show` prints."),
    )?;
    let (muster, own_token, workspace) = destination(settings, &source).await?;
    let token =
        Secret::from(args.token.take().flatten().map_or_else(super::login::ask_for_token, Ok)?.trim());
    ensure!(
        token.expose() != own_token.expose(),
        Problem::new("that token is Muster's, and --token takes Multica's")
            .hint("Make one in Multica's settings.")
            .exit(Exit::Denied)
    );
    let (multica, original) = Multica::connect(source, token, args.from.as_deref()).await?;
    let import = Import { multica, muster, report: Report::default() };

    let copied = import.copy(&args, workspace, original).await;
    if copied.is_ok() || import.report.has_begun() {
        import.report.print(args.output.is_json())?;
    }
    if copied.is_err() && import.report.has_begun() {
        output::warn("The import is not complete. The same command goes on with it.");
    }
    copied
}

/// `--server-url` and the `MULTICA_*` variables mean Multica here, so that neither server is shown the other's
/// token.
async fn destination(settings: &Settings, source: &Url) -> Result<(Client, Secret, WorkspaceId)> {
    let mut profile = settings.profile()?;
    if let Some(server) = env::SERVER_URL.own().as_deref().map(parse_url).transpose()? {
        profile = profile.for_server(Some(server));
    }
    let server = profile.server_url.ok_or_else(no_server)?;
    ensure!(
        server != *source,
        Problem::new(format!("{server} is the Muster to import into"))
            .hint("Give --server-url Multica's address.")
    );
    let Some(token) = env::TOKEN.own().map(|token| Secret::from(token.trim())).or(profile.token) else {
        bail!(
            Problem::new(format!("you are not signed in to Muster at {server}"))
                .hint(format!("Set MUSTER_TOKEN, or run `muster login --server-url {server}`."))
                .exit(Exit::Denied)
        );
    };
    let client = connect(server, token.clone())?;
    let named = settings.flags.workspace_id.clone().or_else(|| env::WORKSPACE_ID.own());
    let workspace = match (named, profile.workspace_id) {
        (Some(reference), _) => resolve::workspace(&client, &reference).await?,
        (None, Some(id)) => id,
        (None, None) => crate::session::only_workspace(&client).await?,
    };
    Ok((client.in_workspace(workspace), token, workspace))
}

impl Import {
    async fn copy(&self, args: &Args, workspace: WorkspaceId, original: shapes::Workspace) -> Result<()> {
        let people = self.people(workspace, &args.people).await?;
        let here = self.muster.workspace(workspace).await?;
        output::note(format!(
            "Copying {} at {} into {} at {}.",
            original.name,
            self.multica.server,
            here.name,
            self.muster.server()
        ));
        let headings = self.multica.headings(|count| self.report.listing(count)).await?;
        self.report.pause();
        let source = ImportSource {
            id: original.id,
            name: format!("{} at {}", original.name, self.multica.server),
            issue_prefix: original.issue_prefix,
            highest_number: headings.iter().map(|issue| issue.number).max().unwrap_or(0),
            description: original.description,
            context: original.context,
            repos: original.repos.into_iter().map(Into::into).collect(),
        };
        let started = self.muster.start_import(&StartImport { source, renumber: args.renumber }).await?;
        started.remarks.iter().for_each(|remark| self.report.note("workspace", remark));
        let mut courier = Courier::new(self, started.import_id);

        output::note("Copying people, fields, skills, agents, squads, projects and autopilots.");
        courier.send(people).await?;
        let statuses = self.fields(&mut courier).await?;
        let agents = self.team(&mut courier, args.with_secrets).await?;
        self.projects(&mut courier).await?;
        self.automation(&mut courier, &agents).await?;
        output::note(format!("Copying {}.", human::count(headings.len(), "issue")));
        self.issues(&mut courier, headings, &statuses, args.concurrency.into()).await?;
        self.survey().await;

        let finish = FinishImport { import_id: started.import_id, send_invitations: args.send_invitations };
        self.report.finish(self.muster.finish_import(&finish).await?, args.send_invitations);
        Ok(())
    }

    /// For what the import can do without: if Multica cannot give it, the report says so.
    fn spare<T>(&self, subject: &str, what: &str, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error) if error.is::<multica::Unavailable>() => {
                self.report.note(subject, format!("{what} was not brought: {error}"));
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    /// A list that other things refer to. Unless this Multica has no such list, the import cannot go on
    /// without it.
    async fn list<T: DeserializeOwned>(&self, subject: &str, path: &str) -> Result<Vec<T>> {
        match self.multica.entries(path).await {
            Err(error) if multica::is_not_found(&error) => Ok(Vec::new()),
            entries => self.understood(subject, entries.with_context(|| format!("cannot read /api/{path}"))?),
        }
    }

    async fn spare_list<T: DeserializeOwned>(&self, subject: &str, what: &str, path: &str) -> Result<Vec<T>> {
        let entries = self.spare(subject, what, self.multica.entries(path).await)?;
        self.understood(subject, entries.unwrap_or_default())
    }

    /// An entry that this version does not understand is reported, and the rest kept.
    fn understood<T: DeserializeOwned>(&self, subject: &str, entries: Vec<Value>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        for entry in entries {
            let name =
                ["name", "title", "id"].iter().find_map(|field| entry[field].as_str()).unwrap_or("an entry");
            let what = format!("{name:.100}");
            items.extend(self.spare(subject, &what, multica::shaped(entry))?);
        }
        Ok(items)
    }
}
