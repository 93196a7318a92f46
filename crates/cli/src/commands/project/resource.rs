use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use muster_api::{CreateResource, DaemonId, Resource, ResourceRef, ResourceType, UpdateResource};

use super::repository;
use crate::error::Problem;
use crate::flags::{clearable, one_of};
use crate::output::{self, IdStyle, JsonByDefault, Table, TableByDefault};
use crate::resolve::{pick, pick_exactly};
use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    /// List a project's repositories
    List {
        /// The project's title or id
        project: String,
        #[command(flatten)]
        ids: IdStyle,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Link a repository
    Add(AddArgs),
    /// Change a linked repository
    Update(UpdateArgs),
    /// Unlink a repository
    Remove {
        /// The project's title or id
        project: String,
        /// The resource's id or whole URL
        resource: String,
        #[command(flatten)]
        _output: TableByDefault,
    },
}

#[derive(clap::Args)]
struct Location {
    /// A Git URL, or the path of a repository on this computer
    #[arg(long, visible_alias = "repo", value_name = "URL_OR_PATH")]
    url: Option<String>,
    /// The branch, tag or commit that work starts from; or the whole resource_ref as JSON
    #[arg(long = "ref", value_name = "REF")]
    base: Option<String>,
    /// The default branch, for when no daemon can look it up
    #[arg(long, value_name = "BRANCH")]
    default_branch_hint: Option<String>,
    /// The computer that has the path, if not this one
    #[arg(long, value_name = "ID")]
    daemon_id: Option<DaemonId>,
}

impl Location {
    fn apply(self, mut place: ResourceRef, session: &Session<'_>) -> Result<ResourceRef> {
        let (json, base) = match self.base {
            Some(json) if json.trim_start().starts_with('{') => (Some(json), None),
            base => (None, base),
        };
        if let Some(json) = json {
            place = serde_json::from_str(&json).context("--ref is not a valid resource_ref")?;
        }
        match (self.url, self.daemon_id) {
            (Some(url), None) => {
                place = ResourceRef { base: place.base, ..repository::locate(&url, session)? }
            }
            (Some(url), Some(_)) => place = ResourceRef { base: place.base, url, ..ResourceRef::default() },
            (None, _) => {}
        }
        Ok(ResourceRef {
            url: place.url,
            base: clearable(base).unwrap_or(place.base),
            default_branch_hint: clearable(self.default_branch_hint).unwrap_or(place.default_branch_hint),
            daemon_id: self.daemon_id.or(place.daemon_id),
        })
    }
}

#[derive(clap::Args)]
pub struct AddArgs {
    /// The project's title or id
    project: String,
    /// The kind of resource; github_repo is a Git repository on any host, or at a path
    #[arg(long = "type", value_name = "TYPE", default_value = "github_repo")]
    #[arg(value_parser = one_of::<ResourceType>(ResourceType::NAMES))]
    kind: ResourceType,
    #[command(flatten)]
    location: Location,
    /// A name to show for it
    #[arg(long)]
    label: Option<String>,
    #[command(flatten)]
    output: JsonByDefault,
}

#[derive(clap::Args)]
pub struct UpdateArgs {
    /// The project's title or id
    project: String,
    /// The resource's id or URL
    resource: String,
    #[command(flatten)]
    location: Location,
    /// A name to show for it
    #[arg(long)]
    label: Option<String>,
    /// Remove that name
    #[arg(long, conflicts_with = "label")]
    clear_label: bool,
    /// Its place in the list, lowest first
    #[arg(long, allow_negative_numbers = true)]
    position: Option<i32>,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    match command {
        Command::List { project, ids, output } => {
            let resources = client.resources(session.project_id(&project).await?).await?.resources;
            output.show(&resources, table(&resources, ids)).await
        }
        Command::Add(args) => add(args, session).await,
        Command::Update(args) => update(args, session).await,
        Command::Remove { project, resource, .. } => {
            let project = session.project_id(&project).await?;
            let resource = pick_exactly(&resource, client.resources(project).await?.resources)?;
            client.remove_resource(project, resource.id).await?;
            output::note(format!("Unlinked {}.", resource.resource_ref.url));
            Ok(())
        }
    }
}

async fn add(args: AddArgs, session: &Session<'_>) -> Result<()> {
    let resource_ref = args.location.apply(ResourceRef::default(), session)?;
    ensure!(
        !resource_ref.url.is_empty(),
        Problem::new("no repository is given").hint("Pass --url URL_OR_PATH.")
    );
    let new = CreateResource { resource_type: args.kind, resource_ref, label: args.label };
    let resource = session.client.add_resource(session.project_id(&args.project).await?, &new).await?;
    show(&resource, args.output).await?;
    repository::report(&resource);
    Ok(())
}

async fn update(args: UpdateArgs, session: &Session<'_>) -> Result<()> {
    let project = session.project_id(&args.project).await?;
    let resource = pick(&args.resource, session.client.resources(project).await?.resources)?;
    let place = args.location.apply(resource.resource_ref.clone(), session)?;
    let changes = UpdateResource {
        resource_ref: Some(place).filter(|place| *place != resource.resource_ref),
        label: if args.clear_label { Some(None) } else { clearable(args.label) },
        position: args.position,
    };
    let resource = session.client.update_resource(project, resource.id, &changes).await?;
    show(&resource, args.output).await?;
    if changes.resource_ref.is_some() {
        repository::report(&resource);
    }
    Ok(())
}

async fn show(resource: &Resource, output: JsonByDefault) -> Result<()> {
    output.show(resource, table(std::slice::from_ref(resource), IdStyle::default())).await
}

async fn table(resources: &[Resource], ids: IdStyle) -> Result<()> {
    let mut table = Table::new(["ID", "REPOSITORY", "STARTS FROM", "LABEL", "PROBLEM"]);
    for Resource { id, resource_ref, label, link_error, .. } in resources.iter().cloned() {
        let base = resource_ref.base.or(resource_ref.default_branch_hint).unwrap_or_default();
        table.row([
            ids.of(id),
            resource_ref.url,
            base,
            label.unwrap_or_default(),
            link_error.unwrap_or_default(),
        ]);
    }
    table.print_or("No repository is linked, so runs get a plain directory.")
}
