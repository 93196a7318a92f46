use muster_api::*;
use reqwest::Method;

use crate::{Client, Result};

impl Client {
    pub async fn workspaces(&self) -> Result<Vec<Workspace>> {
        self.get(&[&"workspaces"], &()).await
    }

    pub async fn workspace(&self, id: WorkspaceId) -> Result<Workspace> {
        self.get(&[&"workspaces", &id], &()).await
    }

    pub async fn create_workspace(&self, workspace: &CreateWorkspace) -> Result<Workspace> {
        self.call(Method::POST, &[&"workspaces"], workspace).await
    }

    pub async fn update_workspace(&self, id: WorkspaceId, changes: &UpdateWorkspace) -> Result<Workspace> {
        self.call(Method::PATCH, &[&"workspaces", &id], changes).await
    }

    pub async fn members(&self, workspace: WorkspaceId) -> Result<Vec<Member>> {
        self.get(&[&"workspaces", &workspace, &"members"], &()).await
    }
}
