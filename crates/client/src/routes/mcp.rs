use muster_api::*;
use reqwest::Method;

use crate::{Client, Result};

impl Client {
    pub async fn mcp_servers(&self, workspace: WorkspaceId) -> Result<Vec<LibraryServer>> {
        self.get(&[&"workspaces", &workspace, &"mcp-servers"], &()).await
    }

    pub async fn create_mcp_server(
        &self,
        workspace: WorkspaceId,
        settings: &LibraryServerSettings,
    ) -> Result<LibraryServer> {
        self.create(&[&"workspaces", &workspace, &"mcp-servers"], settings).await
    }

    pub async fn update_mcp_server(
        &self,
        workspace: WorkspaceId,
        id: McpServerId,
        settings: &LibraryServerSettings,
    ) -> Result<LibraryServer> {
        self.call(Method::PUT, &[&"workspaces", &workspace, &"mcp-servers", &id], settings).await
    }

    pub async fn delete_mcp_server(&self, workspace: WorkspaceId, id: McpServerId) -> Result<()> {
        self.delete(&[&"workspaces", &workspace, &"mcp-servers", &id]).await
    }

    pub async fn mcp_config(&self, workspace: WorkspaceId, id: McpServerId) -> Result<McpConfig> {
        self.get(&[&"workspaces", &workspace, &"mcp-servers", &id, &"config"], &()).await
    }

    pub async fn agent_mcp_servers(&self, agent: AgentId) -> Result<Vec<AttachedServer>> {
        self.get(&[&"agents", &agent, &"mcp-servers"], &()).await
    }

    pub async fn attach_mcp_server(
        &self,
        agent: AgentId,
        server_id: McpServerId,
    ) -> Result<Vec<AttachedServer>> {
        self.call(Method::POST, &[&"agents", &agent, &"mcp-servers"], &AttachServer { server_id }).await
    }

    pub async fn detach_mcp_server(&self, agent: AgentId, id: McpServerId) -> Result<Vec<AttachedServer>> {
        self.call(Method::DELETE, &[&"agents", &agent, &"mcp-servers", &id], &()).await
    }

    pub async fn enable_mcp_server(
        &self,
        agent: AgentId,
        id: McpServerId,
        enabled: bool,
    ) -> Result<Vec<AttachedServer>> {
        self.call(
            Method::PUT,
            &[&"agents", &agent, &"mcp-servers", &id, &"enabled"],
            &EnableServer { enabled },
        )
        .await
    }
}
