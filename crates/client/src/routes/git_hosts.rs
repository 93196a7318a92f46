use muster_api::*;
use reqwest::Method;

use crate::{Client, Result};

impl Client {
    pub async fn git_hosts(&self) -> Result<Vec<GitHost>> {
        self.get(&[&"git-hosts"], &()).await
    }

    pub async fn create_git_host(&self, host: &CreateGitHost) -> Result<GitHostWithSecret> {
        self.create(&[&"git-hosts"], host).await
    }

    pub async fn update_git_host(&self, id: GitHostId, changes: &UpdateGitHost) -> Result<GitHost> {
        self.call(Method::PATCH, &[&"git-hosts", &id], changes).await
    }

    pub async fn delete_git_host(&self, id: GitHostId) -> Result<()> {
        self.delete(&[&"git-hosts", &id]).await
    }

    pub async fn rotate_git_host_secret(&self, id: GitHostId) -> Result<GitHostWithSecret> {
        self.call(Method::POST, &[&"git-hosts", &id, &"rotate-webhook-secret"], &()).await
    }

    /// Returns once the host has been asked.
    pub async fn sync_git_host(&self, id: GitHostId) -> Result<GitHost> {
        self.reply(self.request(Method::POST, &[&"git-hosts", &id, &"sync"])).await
    }

    pub async fn pull_request_settings(&self, project: ProjectId) -> Result<PullRequestSettings> {
        self.get(&[&"projects", &project, &"pull-request-settings"], &()).await
    }

    pub async fn update_pull_request_settings(
        &self,
        project: ProjectId,
        changes: &UpdatePullRequestSettings,
    ) -> Result<PullRequestSettings> {
        self.call(Method::PATCH, &[&"projects", &project, &"pull-request-settings"], changes).await
    }
}
