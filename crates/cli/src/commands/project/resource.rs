use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use muster_api::{
    CreateResource, DaemonId, DirectoryMode, Resource, ResourceRef, ResourceType, UpdateResource,
};

use super::repository;
use crate::error::Problem;
use crate::flags::{clearable, one_of};
use crate::output::{self, IdStyle, JsonByDefault, Table, TableByDefault};
use crate::resolve::{pick, pick_exactly};
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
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
    /// Link a repository or a local directory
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
    /// A directory for runs to work in or start from. On this computer, linking it also allows it
    #[arg(long, value_name = "DIR", conflicts_with = "url")]
    local_path: Option<String>,
    /// For a directory: in_place edits it; worktree starts a branch from what is in it [default: in_place]
    #[arg(long, value_name = "MODE", value_parser = one_of::<DirectoryMode>(DirectoryMode::NAMES))]
    execution_mode: Option<DirectoryMode>,
    /// For a directory: a name to keep with its path
    #[arg(long, value_name = "TEXT")]
    ref_label: Option<String>,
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
        let mut daemon_id = self.daemon_id.or(place.daemon_id);
        if let Some(path) = self.local_path {
            daemon_id = daemon_id.or(session.this_computer());
            let is_here = daemon_id.is_some() && daemon_id == session.this_computer();
            place.url = if is_here { repository::allow(&path, session)? } else { path };
            place.local_path = Some(place.url.clone());
        }
        Ok(ResourceRef {
            url: place.url,
            base: clearable(base).unwrap_or(place.base),
            default_branch_hint: clearable(self.default_branch_hint).unwrap_or(place.default_branch_hint),
            daemon_id,
            local_path: place.local_path,
            label: clearable(self.ref_label).unwrap_or(place.label),
            execution_mode: self.execution_mode.or(place.execution_mode),
        })
    }
}

#[derive(clap::Args)]
pub struct AddArgs {
    /// The project's title or id
    project: String,
    /// The kind of resource; github_repo is a Git repository on any host, or at a path [default: by the flags]
    #[arg(long = "type", value_name = "TYPE")]
    #[arg(value_parser = one_of::<ResourceType>(ResourceType::NAMES))]
    kind: Option<ResourceType>,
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
        !resource_ref.url.is_empty() || resource_ref.local_path.is_some(),
        Problem::new("no repository is given").hint("Pass --url URL_OR_PATH, or --local-path DIR.")
    );
    let resource_type = args.kind.unwrap_or(resource_ref.kind());
    let new = CreateResource { resource_type, resource_ref, label: args.label };
    let resource = session.client.add_resource(session.project_id(&args.project).await?, &new).await?;
    show(&resource, args.output).await?;
    repository::report(&resource);
    if resource.position > 0 && resource.resource_type == ResourceType::LocalDirectory {
        output::hint(
            "Runs start in a project's first resource; `project resource update --position` reorders them.",
        );
    }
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
        let mode = resource_ref.directory_mode().map(|mode| format!("its files ({mode})"));
        let base = mode.or(resource_ref.base).or(resource_ref.default_branch_hint).unwrap_or_default();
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
