//! Bringing a workspace in from elsewhere.
//!
//! A record is replayed through the ordinary commands, in its author's name and at its own time. Issues,
//! comments and runs are written directly, as their commands would wake agents and fill inboxes. Every
//! event is [marked](crate::events::EventRow::is_imported), so nothing that follows the log takes it for news.

mod batch;
mod fields;
mod files;
mod links;
pub(crate) mod people;
mod projects;
pub(crate) mod repeat;
mod replay;
mod team;
mod unwritten;

use diesel::prelude::*;
use muster_api::{
    Action, AnyId, FinishImport, FinishedImport, ImportBatch, ImportFate, ImportItem, ImportKind,
    ImportLookup, ImportReceipt, ImportRecord, ImportSource, MAX_IMPORT_RECORDS, RequestId, Role,
    StartImport, StartedImport, SubjectType, UpdateWorkspace, UserId, WorkspaceId,
};

use self::repeat::{Brought, Earlier};
pub(crate) use self::replay::Replay;
pub(crate) use self::team::absent_runtime;
use crate::events::Change;
use crate::sign_in::Site;
use crate::store::schema::{imported, imports};
use crate::{Actor, Db, Error, Result, Tx, comments, input, issues, runs, workspaces};

#[derive(Queryable, Insertable)]
#[diesel(table_name = imports, treat_none_as_default_value = false)]
struct ImportRow {
    workspace_id: WorkspaceId,
    id: RequestId,
    started_by: UserId,
    source_name: String,
    renumber: bool,
}

impl ImportRow {
    fn audit(&self, tx: &mut Tx, actor: &Actor, action: Action) -> Result<()> {
        let change = Change::new(SubjectType::Workspace, self.workspace_id, action);
        change.with("name", &self.source_name).for_admins().record(tx, actor).map(drop)
    }
}

/// Ends any import that is under way in the workspace.
pub fn start(
    tx: &mut Tx,
    actor: &Actor,
    StartImport { source, renumber }: StartImport,
) -> Result<StartedImport> {
    let row = ImportRow {
        workspace_id: actor.workspace(),
        id: RequestId::random(),
        started_by: require_owner(actor)?,
        source_name: input::clip(&source.name, 500),
        renumber,
    };
    let earlier = repeat::find(tx.db, actor, ImportKind::Workspace, source.id)?;
    let counters = tx.counters(actor.workspace())?;
    let has_had_issues = counters.last_issue > 0;
    if has_had_issues && earlier.is_none() && !renumber {
        return Err(Error::conflict(
            "keys_in_use",
            "this workspace has issues, so some keys could not be kept",
        )
        .hint(
            "Import into a new one, from `muster workspace create`, or pass --renumber to give the issues \
                 whose numbers are taken new ones.",
        ));
    }
    counters.last_issue = counters.last_issue.max(source.highest_number.into());
    diesel::delete(imports::table.find(actor.workspace())).execute(tx.db)?;
    diesel::insert_into(imports::table).values(&row).execute(tx.db)?;
    row.audit(tx, actor, Action::ImportStarted)?;

    let mut replay = Replay::new(actor, renumber);
    replay.turn_to(source.id);
    match earlier {
        Some(earlier) => replay.remarks = earlier.remarks(),
        None => {
            adopt_settings(tx, &mut replay, source, has_had_issues)?;
            replay.remember(ImportKind::Workspace, &Brought::new(actor.workspace()));
            replay.write(tx)?;
        }
    }
    Ok(StartedImport { import_id: row.id, remarks: replay.remarks })
}

/// A receipt for each record, in order. One that is refused changes nothing and stops no other.
pub fn add(tx: &mut Tx, actor: &Actor, batch: ImportBatch) -> Result<Vec<ImportReceipt>> {
    let import = under_way(tx.db, actor, batch.import_id)?;
    input::at_most("records in one batch", batch.records.len(), MAX_IMPORT_RECORDS)?;
    batch::add(tx, Replay::new(actor, import.renumber), batch.records)
}

/// Those of the source's ids that have been brought.
pub fn known(db: &mut Db, actor: &Actor, lookup: &ImportLookup) -> Result<Vec<AnyId>> {
    require_owner(actor)?;
    input::at_most("ids in one lookup", lookup.ids.len(), MAX_IMPORT_RECORDS)?;
    brought_among(db, actor, lookup.kind, &lookup.ids)
}

fn brought_among(db: &mut Db, actor: &Actor, kind: ImportKind, ids: &[AnyId]) -> Result<Vec<AnyId>> {
    Ok(imported::table
        .filter(imported::workspace_id.eq(actor.workspace()).and(imported::kind.eq(kind)))
        .filter(imported::source_id.eq_any(ids))
        .select(imported::source_id)
        .load(db)?)
}

/// People are invited last, so that they find their work complete and no link is lost to a cut-off import.
pub fn finish(tx: &mut Tx, actor: &Actor, site: &Site, finish: &FinishImport) -> Result<FinishedImport> {
    let import = under_way(tx.db, actor, finish.import_id)?;
    diesel::delete(imports::table.find(actor.workspace())).execute(tx.db)?;
    import.audit(tx, actor, Action::ImportFinished)?;
    people::invite(tx, actor, site, finish.send_invitations)
}

fn bring(
    tx: &mut Tx,
    replay: &mut Replay,
    record: ImportRecord,
    earlier: Option<Earlier>,
) -> Result<ImportFate> {
    let kind = record.item.kind();
    let follows_source =
        matches!(kind, ImportKind::Person | ImportKind::Property | ImportKind::Issue | ImportKind::Comment);
    if let Some(earlier) = earlier.as_ref().filter(|_| !follows_source) {
        replay.remarks = earlier.remarks();
        return Ok(ImportFate::Present);
    }
    replay.is_repeat = earlier.is_some();
    replay.go_back(tx, record.author, record.created_at)?;
    let brought = match record.item {
        ImportItem::Person(person) => people::bring(tx, replay, &person, earlier.as_ref()),
        ImportItem::Label(label) => fields::label(tx, replay, label),
        ImportItem::Status(status) => fields::status(tx, replay, status),
        ImportItem::Property(property) => fields::property(tx, replay, property, earlier.as_ref()),
        ImportItem::Skill(skill) => team::skill(tx, replay, skill),
        ImportItem::Agent(agent) => team::agent(tx, replay, agent),
        ImportItem::Secrets(secrets) => team::secrets(tx, replay, secrets),
        ImportItem::Squad(squad) => team::squad(tx, replay, squad),
        ImportItem::SavedAction(action) => team::saved_action(tx, replay, action),
        ImportItem::Project(project) => projects::project(tx, replay, project),
        ImportItem::Autopilot(autopilot) => projects::autopilot(tx, replay, autopilot),
        ImportItem::Firing(firing) => projects::firing(tx, replay, firing),
        ImportItem::Issue(issue) => issues::imported::issue(tx, replay, &issue, earlier.as_ref()),
        ImportItem::Activity(activity) => issues::imported::activity(tx, replay, activity),
        ImportItem::Comment(comment) => comments::imported::comment(tx, replay, &comment, earlier.as_ref()),
        ImportItem::File(file) => files::file(tx, replay, &file),
        ImportItem::Run(run) => runs::imported::run(tx, replay, run),
    }?;
    let Some(brought) = brought else {
        replay.remarks = earlier.map(|earlier| earlier.remarks()).unwrap_or_default();
        return Ok(ImportFate::Present);
    };
    if let Some(earlier) = earlier {
        // What was left out has just been tried again. What was changed still is.
        let mut lasting = earlier.remarks();
        lasting.retain(|remark| !repeat::is_omission(remark) && !replay.remarks.contains(remark));
        replay.remarks.splice(..0, lasting);
        diesel::delete(imported::table.find((replay.importer.workspace(), kind, record.id)))
            .execute(tx.db)?;
    }
    replay.remember(kind, &brought);
    Ok(brought.fate)
}

fn adopt_settings(
    tx: &mut Tx,
    replay: &mut Replay,
    source: ImportSource,
    has_had_issues: bool,
) -> Result<()> {
    let (actor, blank) = (replay.importer.clone(), UpdateWorkspace::default);
    let workspace = workspaces::get(tx.db, &actor)?;
    let issue_prefix = Some(source.issue_prefix).filter(|_| !has_had_issues);
    let description = source.description.filter(|_| workspace.description.is_empty());
    let context = source.context.filter(|_| workspace.context.is_empty());
    for (what, changes) in [
        ("its issue prefix", UpdateWorkspace { issue_prefix, ..blank() }),
        ("its description", UpdateWorkspace { description, ..blank() }),
        ("its context", UpdateWorkspace { context, ..blank() }),
    ] {
        replay.attempt(tx, what, |tx| workspaces::update(tx, &actor, changes))?;
    }
    let mut repos = workspace.repos;
    for repo in source.repos {
        if repos.iter().all(|known| known.url != repo.url) {
            let changes = UpdateWorkspace { repos: Some([&repos[..], &[repo]].concat()), ..blank() };
            let updated = replay.attempt(tx, "a repository", |tx| workspaces::update(tx, &actor, changes))?;
            repos = updated.map_or(repos, |workspace| workspace.repos);
        }
    }
    Ok(())
}

fn under_way(db: &mut Db, actor: &Actor, id: RequestId) -> Result<ImportRow> {
    let owner = require_owner(actor)?;
    let row: Option<ImportRow> = imports::table.find(actor.workspace()).get_result(db).optional()?;
    row.filter(|row| (row.id, row.started_by) == (id, owner)).ok_or_else(|| {
        Error::conflict("import_ended", "import_id: this import has finished, or another has been started")
    })
}

pub fn require_owner(actor: &Actor) -> Result<UserId> {
    let person = actor.require_person()?;
    if actor.role() < Role::Owner {
        return Err(Error::forbidden(
            "only the workspace's owners may import, as it writes in others' names",
        ));
    }
    Ok(person)
}
