//! The workspace's library of MCP servers. Admins keep it, as its commands run on members' machines.

pub mod attached;
mod config;
pub(crate) mod own;

use diesel::prelude::*;
use muster_api::{
    Action, LibraryServer, LibraryServerSettings, McpConfig, McpServerId, McpTransport, SubjectType,
    Timestamp, UserId, WorkspaceId,
};

use crate::error::Found;
use crate::events::Change;
use crate::store::schema::{agent_mcp_servers, mcp_servers};
use crate::{Actor, Db, Error, Key, Result, Tx, input};

const MAX_IN_LIBRARY: usize = 200;
/// For its own and for the library's, each.
const MAX_OF_AGENT: usize = 50;
const KEEPING: &str = "manage the MCP library";

#[derive(Debug, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = mcp_servers, treat_none_as_default_value = false)]
struct ServerRow {
    id: McpServerId,
    workspace_id: WorkspaceId,
    name: String,
    transport: McpTransport,
    shared: bool,
    created_by: UserId,
    created_at: Timestamp,
    updated_at: Timestamp,
    sealed_config: Vec<u8>,
}

impl ServerRow {
    fn open(&self, key: &Key) -> Result<McpConfig> {
        key.open_json(&self.sealed_config, self.id.0.as_bytes())
    }

    fn change(&self, action: Action) -> Change {
        Change::new(SubjectType::McpServer, self.id, action).with("name", &self.name)
    }

    fn view(self, db: &mut Db) -> Result<LibraryServer> {
        let Self { id, workspace_id, name, transport, shared, created_by, created_at, updated_at, .. } = self;
        let agent_count =
            agent_mcp_servers::table.filter(agent_mcp_servers::server_id.eq(id)).count().get_result(db)?;
        Ok(LibraryServer {
            id,
            workspace_id,
            name,
            transport,
            shared,
            agent_count,
            created_by,
            created_at,
            updated_at,
        })
    }
}

pub fn list(db: &mut Db, actor: &Actor) -> Result<Vec<LibraryServer>> {
    all(db, actor)?.into_iter().map(|row| row.view(db)).collect()
}

/// With `****` for each secret. The read is put on record, as an address can hold a key.
pub fn config(tx: &mut Tx, actor: &Actor, id: McpServerId) -> Result<McpConfig> {
    actor.require_admin(KEEPING)?;
    let row = load(tx.db, actor, id)?;
    row.change(Action::SecretsRead).for_admins().record(tx, actor)?;
    row.open(tx.key).map(config::masked)
}

pub fn create(tx: &mut Tx, actor: &Actor, settings: LibraryServerSettings) -> Result<LibraryServer> {
    let created_by = actor.require_admin(KEEPING)?;
    if settings.name.is_none() || settings.config.is_none() {
        return Err(Error::invalid("name and config are required"));
    }
    input::within("the number of MCP servers", all(tx.db, actor)?.len() + 1, 0..=MAX_IN_LIBRARY)?;
    let id = McpServerId::random();
    let mut row = ServerRow {
        id,
        workspace_id: actor.workspace(),
        name: String::new(),
        transport: McpTransport::Stdio,
        shared: false,
        created_by,
        created_at: tx.now,
        updated_at: tx.now,
        sealed_config: tx.key.seal_json(&McpConfig::default(), id.0.as_bytes())?,
    };
    apply(tx, actor, &mut row, settings)?;
    diesel::insert_into(mcp_servers::table).values(&row).execute(tx.db)?;
    row.change(Action::Created).record(tx, actor)?;
    row.view(tx.db)
}

pub fn update(
    tx: &mut Tx,
    actor: &Actor,
    id: McpServerId,
    settings: LibraryServerSettings,
) -> Result<LibraryServer> {
    actor.require_admin(KEEPING)?;
    let mut row = ServerRow { updated_at: tx.now, ..load(tx.db, actor, id)? };
    apply(tx, actor, &mut row, settings)?;
    diesel::update(mcp_servers::table.find(id)).set(&row).execute(tx.db)?;
    row.change(Action::Updated).record(tx, actor)?;
    row.view(tx.db)
}

/// Detaches it from every agent.
pub fn delete(tx: &mut Tx, actor: &Actor, id: McpServerId) -> Result<()> {
    actor.require_admin(KEEPING)?;
    let row = load(tx.db, actor, id)?;
    diesel::delete(mcp_servers::table.find(id)).execute(tx.db)?;
    row.change(Action::Deleted).record(tx, actor).map(drop)
}

fn apply(tx: &mut Tx, actor: &Actor, row: &mut ServerRow, settings: LibraryServerSettings) -> Result<()> {
    if let Some(name) = settings.name {
        row.name = config::checked_name(name.trim())?;
        let is_namesake =
            |other: &ServerRow| other.id != row.id && other.name.eq_ignore_ascii_case(&row.name);
        if all(tx.db, actor)?.iter().any(is_namesake) {
            return Err(Error::conflict(
                "name_in_use",
                format_args!("an MCP server named {} already exists", row.name),
            ));
        }
    }
    if let Some(config) = settings.config {
        let config = config::checked(config, || row.open(tx.key))?;
        row.transport = config::transport(&config);
        row.sealed_config = tx.key.seal_json(&config, row.id.0.as_bytes())?;
        row.change(Action::SecretsChanged).for_admins().record(tx, actor)?;
    }
    if let Some(shared) = settings.shared.filter(|shared| *shared != row.shared) {
        row.shared = shared;
        row.change(Action::AccessChanged).with("shared", shared).for_admins().record(tx, actor)?;
    }
    Ok(())
}

fn load(db: &mut Db, actor: &Actor, id: McpServerId) -> Result<ServerRow> {
    let row = mcp_servers::table.find(id).filter(mcp_servers::workspace_id.eq(actor.workspace()));
    row.get_result(db).or_not_found("MCP server")
}

fn all(db: &mut Db, actor: &Actor) -> Result<Vec<ServerRow>> {
    Ok(mcp_servers::table
        .filter(mcp_servers::workspace_id.eq(actor.workspace()))
        .order(mcp_servers::name)
        .load(db)?)
}
