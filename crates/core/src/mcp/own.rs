//! The MCP servers that one agent has for itself, in its `mcp_config`.

use muster_api::McpServers;

use super::{MAX_OF_AGENT, config};
use crate::agents::AgentRow;
use crate::{Key, Result, input};

pub(crate) fn replace(key: &Key, agent: &mut AgentRow, mut own: McpServers) -> Result<()> {
    agent.mcp_count =
        input::within("the number of servers in mcp_config", own.servers.len(), 0..=MAX_OF_AGENT)? as i32;
    for (name, server) in &mut own.servers {
        config::checked_name(name)?;
        let stored = || Ok(open(key, agent)?.servers.remove(name).unwrap_or_default());
        *server = config::checked(std::mem::take(server), stored)?;
    }
    agent.sealed_mcp =
        (agent.mcp_count > 0).then(|| key.seal_json(&own, agent.id.0.as_bytes())).transpose()?;
    Ok(())
}

/// Nothing if the key is lost, so that the agent can still be seen and repaired.
pub(crate) fn masked(key: &Key, agent: &AgentRow) -> Option<McpServers> {
    let servers = open(key, agent).ok().filter(|own| !own.servers.is_empty())?.servers;
    Some(McpServers {
        servers: servers.into_iter().map(|(name, server)| (name, config::masked(server))).collect(),
    })
}

pub(super) fn open(key: &Key, agent: &AgentRow) -> Result<McpServers> {
    let sealed = agent.sealed_mcp.as_ref();
    sealed.map_or(Ok(McpServers::default()), |sealed| key.open_json(sealed, agent.id.0.as_bytes()))
}
