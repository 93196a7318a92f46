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
        self.call(Method::POST, &[&"issues"], issue).await
    }

    pub async fn update_issue(&self, issue: &str, changes: &UpdateIssue) -> Result<Issue> {
        self.call(Method::PUT, &[&"issues", &issue], changes).await
    }

    pub async fn children(&self, issue: &str) -> Result<IssueList> {
        self.get(&[&"issues", &issue, &"children"], &()).await
    }
}
