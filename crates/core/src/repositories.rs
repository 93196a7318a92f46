//! A project's repositories and local directories. Linking one takes three steps, as a command does no network:
//! [`check`] it, have a daemon try it, then [`add`] what was [`Tried`].

use std::collections::HashMap;

use diesel::prelude::*;
use muster_api::daemon::{Reply, Request};
use muster_api::{
    Action, CreateResource, MachineId, ProjectId, Resource, ResourceId, ResourceList, ResourceRef,
    ResourceType, SubjectType, Timestamp, UpdateResource, UserId, WorkspaceId,
};
use url::Url;

use crate::error::Found;
use crate::events::Change;
use crate::input::{self, set};
use crate::machines::{self, MachineRow};
use crate::store::Json;
use crate::store::schema::resources;
use crate::{Actor, Db, Error, Result, Tx, projects, workspaces};

const MAX_PER_PROJECT: usize = 20;

#[derive(Debug, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = resources, treat_none_as_default_value = false, treat_none_as_null = true)]
struct ResourceRow {
    id: ResourceId,
    workspace_id: WorkspaceId,
    project_id: ProjectId,
    resource_type: ResourceType,
    resource_ref: Json<ResourceRef>,
    label: Option<String>,
    position: i32,
    link_error: Option<String>,
    created_by: UserId,
    created_at: Timestamp,
}

impl From<ResourceRow> for Resource {
    fn from(row: ResourceRow) -> Self {
        Self {
            id: row.id,
            workspace_id: row.workspace_id,
            project_id: row.project_id,
            resource_type: row.resource_type,
            resource_ref: row.resource_ref.into_inner(),
            label: row.label,
            position: row.position,
            link_error: row.link_error,
            created_by: row.created_by,
            created_at: row.created_at,
        }
    }
}

/// A repository that the actor may link.
#[derive(Debug)]
pub struct Checked {
    repository: ResourceRef,
    machine: Option<MachineId>,
}

/// A checked repository, with what a daemon made of it.
#[derive(Debug)]
pub struct Tried {
    repository: ResourceRef,
    error: Option<String>,
}

impl Checked {
    /// Whom to ask, and what. `None` if the actor has no machine online.
    pub fn probe(&self) -> Option<(MachineId, Request)> {
        let ResourceRef { url, base, .. } = self.repository.clone();
        let request = match self.repository.directory_mode() {
            Some(mode) => Request::ProbeDirectory { path: url, mode },
            None => Request::Probe { url, base },
        };
        Some((self.machine?, request))
    }

    /// Takes the daemon's answer. A path must work, as only one machine can have it;
    /// a URL that this machine cannot reach may still be open to another.
    pub fn tried(mut self, answer: Option<Result<Reply, String>>) -> Result<Tried> {
        let error = match answer {
            None => None,
            Some(Ok(Reply::Reachable { default_branch })) => {
                self.repository.default_branch_hint = Some(input::clip(&default_branch, 255));
                None
            }
            // Two ways to one directory must not let two runs into it.
            Some(Ok(Reply::Directory { path })) => {
                self.repository.url = input::line("local_path", &path, input::URL_CHARS)?;
                None
            }
            Some(Ok(_)) => Some("the machine answered something else".to_owned()),
            Some(Err(error)) => Some(input::clip(&error, 2_000)),
        };
        match error {
            Some(error) if self.repository.daemon_id.is_some() => {
                Err(Error::invalid(format_args!("cannot link {}: {error}", self.repository.url)))
            }
            error => Ok(Tried { repository: self.repository, error }),
        }
    }
}

pub fn check(db: &mut Db, actor: &Actor, mut repository: ResourceRef) -> Result<Checked> {
    let person = actor.require_person()?;
    repository.base = base_ref(repository.base)?;
    repository.default_branch_hint =
        input::optional_line("default_branch_hint", repository.default_branch_hint, 255)?;
    repository.label = input::optional_line("resource_ref.label", repository.label, input::NAME_CHARS)?;
    if let Some(path) = &repository.local_path {
        let path = local_path(&input::line("local_path", path, input::URL_CHARS)?);
        repository.url = path.ok_or_else(|| Error::invalid("local_path must be an absolute path"))?;
        repository.local_path = Some(repository.url.clone());
        if repository.base.is_some() {
            return Err(Error::invalid("a local directory has no ref, as runs start from what is in it"));
        }
    } else if repository.execution_mode.is_some() {
        return Err(Error::invalid("execution_mode is for a local directory, which needs local_path"));
    }
    // Git runs with a machine's credentials, so only its owner's links are tried on it.
    let mut own = machines::all(db, actor)?;
    own.retain(|machine| machine.owner_id == person && !machine.removed);
    let url = input::line("url", &repository.url, input::URL_CHARS)?;
    let machine = if let Some(path) = local_path(&url) {
        let machine = machine_with_path(own, &repository)?;
        (repository.url, repository.daemon_id) = (path, Some(machine.daemon_id));
        Some(machine)
    } else {
        let preferred = repository.daemon_id.take();
        repository.url = remote_url(&url)?;
        own.into_iter()
            .filter(MachineRow::is_online)
            .max_by_key(|machine| Some(machine.daemon_id) == preferred)
    };
    Ok(Checked { repository, machine: machine.map(|machine| machine.id) })
}

pub(crate) fn base_ref(base: Option<String>) -> Result<Option<String>> {
    let base = input::optional_line("ref", base, 255)?;
    if base.as_ref().is_some_and(|base| base.starts_with('-') || base.contains(char::is_whitespace)) {
        return Err(Error::invalid("ref must be the name of a branch, a tag or a commit"));
    }
    Ok(base)
}

fn require_kind(kind: ResourceType, tried: &Tried) -> Result<()> {
    match kind {
        _ if kind == tried.repository.kind() => Ok(()),
        ResourceType::GithubRepo => Err(Error::invalid("a github_repo has a url and no local_path")),
        ResourceType::LocalDirectory => Err(Error::invalid("a local_directory needs local_path")),
    }
}

fn machine_with_path(mut own: Vec<MachineRow>, repository: &ResourceRef) -> Result<MachineRow> {
    own.retain(|machine| repository.daemon_id.is_none_or(|named| named == machine.daemon_id));
    match own.pop() {
        None => Err(Error::forbidden("a path must be on a connected machine that you own")
            .hint("Link the repository's URL, or connect this computer with `muster daemon start`.")),
        Some(_) if !own.is_empty() => {
            Err(Error::invalid("you have several machines; daemon_id must say which has the path"))
        }
        Some(machine) => machine.require_online().map(|()| machine),
    }
}

fn local_path(url: &str) -> Option<String> {
    let path = match Url::parse(url) {
        Ok(url) if url.scheme() == "file" => url.to_file_path().ok()?.to_str()?.to_owned(),
        _ => url.to_owned(),
    };
    let on_drive =
        matches!(path.as_bytes(), [letter, b':', b'\\' | b'/', ..] if letter.is_ascii_alphabetic());
    (!path.contains('\0') && (path.starts_with('/') || on_drive)).then_some(path)
}

/// Accepts only what git will take as the address of another computer.
pub(crate) fn remote_url(url: &str) -> Result<String> {
    let url = input::line("url", url, input::URL_CHARS)?;
    let plain_host = |host: &str| !host.is_empty() && !host.starts_with('-');
    let acceptable = if url.contains("://") {
        let parsed =
            Url::parse(&url).ok().filter(|url| matches!(url.scheme(), "https" | "http" | "ssh" | "git"));
        // A token is often given as the user's name.
        if parsed.as_ref().is_some_and(|url| url.password().is_some() || url.username().len() >= 32) {
            return Err(Error::invalid("url must not hold a password or token, as every member can read it")
                .hint("The daemon uses its machine's own Git credentials."));
        }
        parsed.is_some_and(|url| url.host_str().is_some_and(plain_host) && !url.username().starts_with('-'))
    } else {
        url.split_once(':').is_some_and(|(host, path)| {
            host.split('@').all(plain_host)
                && !host.contains('/')
                && !path.is_empty()
                && !path.starts_with([':', '-'])
        })
    };
    if !acceptable || url.contains(|c: char| c.is_whitespace() || c.is_control()) {
        return Err(Error::invalid("url must be a Git URL or an absolute path").hint(
            "For example https://example.com/team/shop.git, git@example.com:team/shop.git or /srv/shop.",
        ));
    }
    Ok(url)
}

pub fn require_room_for(resources: usize) -> Result<()> {
    input::within("the number of resources", resources, 0..=MAX_PER_PROJECT).map(drop)
}

pub fn list(db: &mut Db, actor: &Actor, project: ProjectId) -> Result<ResourceList> {
    let resources = projects::get(db, actor, project)?.resources;
    Ok(ResourceList { total: resources.len() as i64, resources })
}

pub fn add(
    tx: &mut Tx,
    actor: &Actor,
    project: ProjectId,
    new: CreateResource,
    tried: Tried,
) -> Result<Resource> {
    let created_by = actor.require_person()?;
    require_kind(new.resource_type, &tried)?;
    let existing = list(tx.db, actor, project)?.resources;
    require_room_for(existing.len() + 1)?;
    let place = |repository: &ResourceRef| (repository.url.clone(), repository.daemon_id);
    if existing.iter().any(|other| place(&other.resource_ref) == place(&tried.repository)) {
        return Err(Error::conflict("resource_exists", "the project already has this repository"));
    }
    let row = ResourceRow {
        id: ResourceId::random(),
        workspace_id: actor.workspace(),
        project_id: project,
        resource_type: new.resource_type,
        resource_ref: Json::new(tried.repository),
        label: input::optional_line("label", new.label, input::NAME_CHARS)?,
        position: existing.last().map_or(0, |last| last.position.saturating_add(1)),
        link_error: tried.error,
        created_by,
        created_at: tx.now,
    };
    diesel::insert_into(resources::table).values(&row).execute(tx.db)?;
    announce(tx, actor, project)?;
    Ok(row.into())
}

/// `tried` is the new `resource_ref` of `changes`, if it has one.
pub fn update(
    tx: &mut Tx,
    actor: &Actor,
    (project, id): (ProjectId, ResourceId),
    changes: UpdateResource,
    tried: Option<Tried>,
) -> Result<Resource> {
    actor.require_person()?;
    let mut row = load(tx.db, actor, project, id)?;
    set(&mut row.label, changes.label, |label| input::optional_line("label", label, input::NAME_CHARS))?;
    set(&mut row.position, changes.position, Ok)?;
    if let Some(tried) = tried {
        require_kind(row.resource_type, &tried)?;
        (row.resource_ref, row.link_error) = (Json::new(tried.repository), tried.error);
    }
    diesel::update(resources::table.find(id)).set(&row).execute(tx.db)?;
    announce(tx, actor, project)?;
    Ok(row.into())
}

pub fn remove(tx: &mut Tx, actor: &Actor, (project, id): (ProjectId, ResourceId)) -> Result<()> {
    actor.require_person()?;
    load(tx.db, actor, project, id)?;
    diesel::delete(resources::table.find(id)).execute(tx.db)?;
    announce(tx, actor, project)
}

/// Those that a run may have: the project's, then the workspace's.
pub(crate) fn within_reach(
    db: &mut Db,
    actor: &Actor,
    project: Option<ProjectId>,
) -> Result<Vec<ResourceRef>> {
    let linked = project.map(|project| list(db, actor, project)).transpose()?;
    let linked = linked.into_iter().flat_map(|list| list.resources).map(|resource| resource.resource_ref);
    let listed = workspaces::get(db, actor)?.repos.into_iter();
    Ok(linked.chain(listed.map(|listed| ResourceRef { url: listed.url, ..ResourceRef::default() })).collect())
}

/// Each project's resources, in order.
pub(crate) fn by_project(db: &mut Db, actor: &Actor) -> Result<HashMap<ProjectId, Vec<Resource>>> {
    let rows: Vec<ResourceRow> = resources::table
        .filter(resources::workspace_id.eq(actor.workspace()))
        .order((resources::position, resources::created_at))
        .load(db)?;
    let mut projects = HashMap::<ProjectId, Vec<Resource>>::new();
    for row in rows {
        projects.entry(row.project_id).or_default().push(row.into());
    }
    Ok(projects)
}

fn load(db: &mut Db, actor: &Actor, project: ProjectId, id: ResourceId) -> Result<ResourceRow> {
    let own = resources::project_id.eq(project).and(resources::workspace_id.eq(actor.workspace()));
    resources::table.find(id).filter(own).get_result(db).or_not_found("resource")
}

fn announce(tx: &mut Tx, actor: &Actor, project: ProjectId) -> Result<()> {
    // A run may have been waiting for the repository to be somewhere it can reach.
    machines::nudge_all(tx, actor)?;
    Change::new(SubjectType::Project, project, Action::Updated).record(tx, actor).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepts_the_usual_remotes() {
        for url in [
            "https://example.com/a/b.git",
            "git@example.com:a/b.git",
            "ssh://git@example.com:2222/a",
            "git://h/a",
        ] {
            assert_eq!(remote_url(&format!(" {url}\n")).unwrap(), url);
        }
    }

    #[test]
    fn refuses_what_would_run_a_program_read_the_disk_or_show_a_password() {
        for url in [
            "ext::sh -c id",
            "ext::id",
            "--upload-pack=id:x",
            "git@-oProxyCommand=id:x",
            "ssh://-oProxyCommand=id/x",
            "file:///etc",
            "../other",
            "./a:b",
            "https://me:hunter2@example.com/a",
        ] {
            assert!(remote_url(url).is_err(), "{url}");
        }
    }

    #[test]
    fn a_file_url_is_a_path() {
        assert_eq!(local_path("FILE:///srv/my%20shop").as_deref(), Some("/srv/my shop"));
        assert_eq!(local_path("git@example.com:a/b"), None);
    }
}
