use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{McpServerId, Secret, Timestamp, UserId, WorkspaceId};

keyword! {
    pub enum McpTransport { Stdio, #[serde(alias = "streamable-http", alias = "streamable_http")] Http }
}

/// How to start or reach an MCP server: `command`, `args` and `env`, or `url` and `headers`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct McpConfig {
    /// Follows from the rest if absent.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub transport: Option<McpTransport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    #[serde(default, serialize_with = "Secret::reveal_map", skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, Secret>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(default, serialize_with = "Secret::reveal_map", skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, Secret>,
}

/// MCP servers by name, in the shape of an `.mcp.json` file.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct McpServers {
    #[serde(rename = "mcpServers", default)]
    pub servers: BTreeMap<String, McpConfig>,
}

/// An MCP server in the workspace's library.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct LibraryServer {
    pub id: McpServerId,
    pub workspace_id: WorkspaceId,
    pub name: String,
    pub transport: McpTransport,
    /// Any member may attach it to an agent, and so could read its secrets. Otherwise only admins may.
    pub shared: bool,
    pub agent_count: i64,
    pub created_by: UserId,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// What can be set on a server of the library. Adding one needs `name` and `config`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LibraryServerSettings {
    pub name: Option<String>,
    /// The value `****` keeps what a variable or header had.
    pub config: Option<McpConfig>,
    pub shared: Option<bool>,
}

/// A server of the library, as one agent has it.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct AttachedServer {
    pub id: McpServerId,
    pub name: String,
    pub transport: McpTransport,
    /// A disabled server stays attached, and is left out of runs.
    pub enabled: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AttachServer {
    pub server_id: McpServerId,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EnableServer {
    pub enabled: bool,
}
