use bytes::Bytes;
use futures_util::Stream;
use muster_api::*;
use reqwest::Method;

use crate::{Client, Result};

impl Client {
    pub async fn issues(&self, query: &IssueQuery) -> Result<IssueList> {
        self.get(&[&"issues"], query).await
    }

    pub async fn issue(&self, issue: &str) -> Result<Issue> {
        self.get(&[&"issues", &issue], &()).await
    }

    pub async fn create_issue(&self, issue: &CreateIssue) -> Result<Issue> {
        self.create(&[&"issues"], issue).await
    }

    pub async fn update_issue(&self, issue: &str, changes: &UpdateIssue) -> Result<Issue> {
        self.call(Method::PUT, &[&"issues", &issue], changes).await
    }

    pub async fn update_issues(&self, batch: &UpdateIssues) -> Result<IssueList> {
        self.call(Method::POST, &[&"issues", &"batch-update"], batch).await
    }

    pub async fn delete_issues(&self, selection: &IssueSelection) -> Result<()> {
        self.send(self.timed(Method::POST, &[&"issues", &"batch-delete"]).json(selection)).await.map(drop)
    }

    pub async fn restore_issues(&self, selection: &IssueSelection) -> Result<IssueList> {
        self.call(Method::POST, &[&"issues", &"batch-restore"], selection).await
    }

    pub async fn trash(&self, query: &TrashQuery) -> Result<Trash> {
        self.get(&[&"issues", &"trash"], query).await
    }

    pub async fn issue_groups(&self, by: Grouping, query: &IssueQuery) -> Result<IssueGroups> {
        self.get(&[&"issues", &"groups", &by], query).await
    }

    pub async fn export_issues(
        &self,
        query: &IssueQuery,
    ) -> Result<impl Stream<Item = Result<Bytes>> + use<>> {
        self.download(self.request(Method::GET, &[&"issues", &"export"]).query(query)).await
    }

    pub async fn pull_requests(&self, issue: &str) -> Result<PullRequestList> {
        self.get(&[&"issues", &issue, &"pull-requests"], &()).await
    }

    pub async fn children(&self, issue: &str) -> Result<IssueList> {
        self.get(&[&"issues", &issue, &"children"], &()).await
    }
}
