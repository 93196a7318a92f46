use muster_api::*;
use reqwest::Method;

use crate::{Client, Page, Result};

impl Client {
    pub async fn agents(&self, query: &AgentQuery) -> Result<Vec<Agent>> {
        self.get(&[&"agents"], query).await
    }

    pub async fn agent(&self, id: AgentId) -> Result<Agent> {
        self.get(&[&"agents", &id], &()).await
    }

    pub async fn agent_templates(&self) -> Result<Vec<AgentTemplate>> {
        self.get(&[&"agent-templates"], &()).await
    }

    pub async fn create_agent(&self, settings: &AgentSettings) -> Result<Agent> {
        self.create(&[&"agents"], settings).await
    }

    pub async fn update_agent(&self, id: AgentId, settings: &AgentSettings) -> Result<Agent> {
        self.call(Method::PUT, &[&"agents", &id], settings).await
    }

    pub async fn archive_agent(&self, id: AgentId) -> Result<Agent> {
        self.call(Method::POST, &[&"agents", &id, &"archive"], &()).await
    }

    pub async fn restore_agent(&self, id: AgentId) -> Result<Agent> {
        self.call(Method::POST, &[&"agents", &id, &"restore"], &()).await
    }

    pub async fn agent_runs(&self, id: AgentId) -> Result<Page<Run>> {
        self.page(&[&"agents", &id, &"tasks"], &(), "X-Tasks-Truncated").await
    }

    pub async fn agent_env(&self, id: AgentId) -> Result<AgentEnv> {
        self.get(&[&"agents", &id, &"env"], &()).await
    }

    pub async fn set_agent_env(&self, id: AgentId, env: &SetAgentEnv) -> Result<AgentEnv> {
        self.call(Method::PUT, &[&"agents", &id, &"env"], env).await
    }
}
