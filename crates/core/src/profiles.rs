//! Runtimes that a workspace defines for itself. The server only proposes them: a daemon offers one
//! once its machine's owner has accepted the command and arguments.

use diesel::prelude::*;
use muster_api::{
    Action, PROTOCOL_FAMILIES, Profile, ProfileId, ProfileList, ProfileSettings, SubjectType, Timestamp,
    UserId, WorkspaceId,
};

use crate::error::Found;
use crate::events::Change;
use crate::input::{self, set};
use crate::store::Json;
use crate::store::schema::profiles;
use crate::{Actor, Db, Error, Result, Tx, agents, machines, runtimes};

const MAX_IN_WORKSPACE: usize = 100;
const KEEPING: &str = "manage runtime profiles";

#[derive(Debug, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = profiles, treat_none_as_default_value = false)]
struct ProfileRow {
    id: ProfileId,
    workspace_id: WorkspaceId,
    display_name: String,
    protocol_family: String,
    command_name: String,
    description: String,
    fixed_args: Json<Vec<String>>,
    enabled: bool,
    created_by: UserId,
    created_at: Timestamp,
    updated_at: Timestamp,
}

impl From<ProfileRow> for Profile {
    fn from(row: ProfileRow) -> Self {
        Self {
            id: row.id,
            workspace_id: row.workspace_id,
            display_name: row.display_name,
            protocol_family: row.protocol_family,
            command_name: row.command_name,
            description: row.description,
            fixed_args: row.fixed_args.into_inner(),
            enabled: row.enabled,
            created_by: row.created_by,
            created_at: row.created_at,
            updated_at: row.updated_at,
        }
    }
}

pub fn list(db: &mut Db, actor: &Actor) -> Result<ProfileList> {
    let protocol_families = PROTOCOL_FAMILIES.iter().map(ToString::to_string).collect();
    Ok(ProfileList { runtime_profiles: all(db, actor)?, protocol_families })
}

pub fn create(tx: &mut Tx, actor: &Actor, settings: ProfileSettings) -> Result<Profile> {
    let created_by = actor.require_admin(KEEPING)?;
    let (Some(_), Some(family), Some(_)) =
        (&settings.display_name, &settings.protocol_family, &settings.command_name)
    else {
        return Err(Error::invalid("display_name, protocol_family and command_name are required"));
    };
    if !PROTOCOL_FAMILIES.contains(&family.as_str()) {
        let (known, family) = (PROTOCOL_FAMILIES.join(", "), input::clip(family, 40));
        return Err(Error::invalid(format_args!("protocol_family must be one of {known}, not {family:?}")));
    }
    input::within("the number of runtime profiles", all(tx.db, actor)?.len() + 1, 0..=MAX_IN_WORKSPACE)?;
    let mut row = ProfileRow {
        id: ProfileId::random(),
        workspace_id: actor.workspace(),
        display_name: String::new(),
        protocol_family: family.clone(),
        command_name: String::new(),
        description: String::new(),
        fixed_args: Json::new(Vec::new()),
        enabled: true,
        created_by,
        created_at: tx.now,
        updated_at: tx.now,
    };
    apply(tx.db, actor, &mut row, settings)?;
    diesel::insert_into(profiles::table).values(&row).execute(tx.db)?;
    announce(tx, actor, row, Action::Created)
}

pub fn update(tx: &mut Tx, actor: &Actor, id: ProfileId, settings: ProfileSettings) -> Result<Profile> {
    let mut row = ProfileRow { updated_at: tx.now, ..managed(tx.db, actor, id)? };
    apply(tx.db, actor, &mut row, settings)?;
    diesel::update(profiles::table.find(id)).set(&row).execute(tx.db)?;
    announce(tx, actor, row, Action::Updated)
}

/// Deletes its runtimes too. Refused while an agent uses one.
pub fn delete(tx: &mut Tx, actor: &Actor, id: ProfileId) -> Result<()> {
    let row = managed(tx.db, actor, id)?;
    for placed in runtimes::all(tx.db, actor)? {
        if placed.runtime.profile_id == Some(id) && !placed.is_gone() {
            runtimes::discard(tx, actor, &placed, &[])?;
        }
    }
    diesel::delete(profiles::table.find(id)).execute(tx.db)?;
    announce(tx, actor, row, Action::Deleted).map(drop)
}

pub(crate) fn enabled(db: &mut Db, actor: &Actor) -> Result<Vec<Profile>> {
    Ok(all(db, actor)?.into_iter().filter(|profile| profile.enabled).collect())
}

fn apply(db: &mut Db, actor: &Actor, row: &mut ProfileRow, settings: ProfileSettings) -> Result<()> {
    if settings.protocol_family.is_some_and(|family| family != row.protocol_family) {
        return Err(Error::invalid("protocol_family cannot be changed").hint("Create another profile."));
    }
    set(&mut row.display_name, settings.display_name, |name| {
        input::line("display_name", &name, input::NAME_CHARS)
    })?;
    let name = row.display_name.to_lowercase();
    if all(db, actor)?.iter().any(|other| other.id != row.id && other.display_name.to_lowercase() == name) {
        return Err(Error::conflict(
            "name_in_use",
            format_args!("a profile named {} already exists", row.display_name),
        ));
    }
    set(&mut row.command_name, settings.command_name, |command| {
        let command = input::line("command_name", &command, 1_000)?;
        if command.contains(char::is_whitespace) && !command.starts_with('/') {
            return Err(Error::invalid("command_name is one program; its arguments go in fixed_args"));
        }
        Ok(command)
    })?;
    set(&mut row.description, settings.description, |text| input::text("description", text, 255))?;
    set(&mut row.fixed_args, settings.fixed_args, |args| agents::arguments("fixed_args", args))?;
    set(&mut row.enabled, settings.enabled, Ok)
}

fn announce(tx: &mut Tx, actor: &Actor, row: ProfileRow, action: Action) -> Result<Profile> {
    Change::new(SubjectType::Profile, row.id, action).with("name", &row.display_name).record(tx, actor)?;
    machines::nudge_all(tx, actor)?;
    Ok(row.into())
}

fn managed(db: &mut Db, actor: &Actor, id: ProfileId) -> Result<ProfileRow> {
    actor.require_admin(KEEPING)?;
    let row = profiles::table.find(id).filter(profiles::workspace_id.eq(actor.workspace()));
    row.get_result(db).or_not_found("runtime profile")
}

fn all(db: &mut Db, actor: &Actor) -> Result<Vec<Profile>> {
    let rows =
        profiles::table.filter(profiles::workspace_id.eq(actor.workspace())).order(profiles::created_at);
    Ok(rows.load::<ProfileRow>(db)?.into_iter().map(Profile::from).collect())
}
