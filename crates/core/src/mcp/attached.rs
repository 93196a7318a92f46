//! Which of the library's servers an agent has.

use diesel::prelude::*;
use muster_api::daemon::McpServer;
use muster_api::{Action, AgentId, AttachedServer, McpServerId};

use super::{MAX_OF_AGENT, ServerRow, config, load, own};
use crate::agents::{self, AgentRow};
use crate::store::schema::{agent_mcp_servers as links, mcp_servers};
use crate::{Actor, Db, Error, Result, Tx, input};

pub fn list(db: &mut Db, actor: &Actor, agent: AgentId) -> Result<Vec<AttachedServer>> {
    agents::load(db, actor, agent)?;
    let view =
        |(ServerRow { id, name, transport, .. }, enabled)| AttachedServer { id, name, transport, enabled };
    Ok(rows(db, agent)?.into_iter().map(view).collect())
}

/// Attaching one that the agent has changes nothing.
pub fn add(tx: &mut Tx, actor: &Actor, agent: AgentId, id: McpServerId) -> Result<Vec<AttachedServer>> {
    agents::managed(tx.db, actor, agent)?;
    let server = load(tx.db, actor, id).map_err(|error| error.in_field("server_id"))?;
    let had = rows(tx.db, agent)?;
    if had.iter().all(|(known, _)| known.id != id) {
        if !server.shared {
            actor.require_admin("attach an MCP server that is not shared")?;
        }
        input::within("the number of an agent's MCP servers", had.len() + 1, 0..=MAX_OF_AGENT)?;
        let link = (links::agent_id.eq(agent), links::server_id.eq(id), links::enabled.eq(true));
        diesel::insert_into(links::table).values(link).execute(tx.db)?;
        server.change(Action::AccessChanged).with("agent_id", agent).for_admins().record(tx, actor)?;
        server.change(Action::Updated).record(tx, actor)?;
    }
    list(tx.db, actor, agent)
}

pub fn remove(tx: &mut Tx, actor: &Actor, agent: AgentId, id: McpServerId) -> Result<Vec<AttachedServer>> {
    amend(tx, actor, agent, id, |db| diesel::delete(links::table.find((agent, id))).execute(db))
}

pub fn enable(
    tx: &mut Tx,
    actor: &Actor,
    agent: AgentId,
    id: McpServerId,
    enabled: bool,
) -> Result<Vec<AttachedServer>> {
    amend(tx, actor, agent, id, |db| {
        diesel::update(links::table.find((agent, id))).set(links::enabled.eq(enabled)).execute(db)
    })
}

/// The agent's enabled servers. One of its own wins over the library's of that name.
pub(crate) fn for_order(tx: &mut Tx, agent: &AgentRow) -> Result<Vec<McpServer>> {
    let mut servers = own::open(tx.key, agent)?.servers;
    for (server, enabled) in rows(tx.db, agent.id)? {
        if enabled && !servers.contains_key(&server.name) {
            servers.insert(server.name.clone(), server.open(tx.key)?);
        }
    }
    Ok(servers.into_iter().map(|(name, server)| config::ordered(name, server)).collect())
}

fn amend(
    tx: &mut Tx,
    actor: &Actor,
    agent: AgentId,
    id: McpServerId,
    change: impl FnOnce(&mut Db) -> QueryResult<usize>,
) -> Result<Vec<AttachedServer>> {
    agents::managed(tx.db, actor, agent)?;
    let server = load(tx.db, actor, id)?;
    if change(tx.db)? == 0 {
        return Err(Error::not_found("the agent's MCP server"));
    }
    server.change(Action::Updated).record(tx, actor)?;
    list(tx.db, actor, agent)
}

fn rows(db: &mut Db, agent: AgentId) -> Result<Vec<(ServerRow, bool)>> {
    Ok(links::table
        .inner_join(mcp_servers::table.on(mcp_servers::id.eq(links::server_id)))
        .filter(links::agent_id.eq(agent))
        .order(mcp_servers::name)
        .select((mcp_servers::all_columns, links::enabled))
        .load(db)?)
}
