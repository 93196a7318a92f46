use bytes::Bytes;
use futures_util::Stream;
use muster_api::*;
use reqwest::Method;

use crate::{Client, Result};

impl Client {
    pub async fn project_checks(&self, project: ProjectId) -> Result<Vec<Check>> {
        self.get(&[&"projects", &project, &"checks"], &()).await
    }

    pub async fn add_project_check(&self, project: ProjectId, check: &CheckSettings) -> Result<Check> {
        self.create(&[&"projects", &project, &"checks"], check).await
    }

    /// Its project's, then its own.
    pub async fn issue_checks(&self, issue: &str) -> Result<Vec<Check>> {
        self.get(&[&"issues", &issue, &"checks"], &()).await
    }

    pub async fn add_issue_check(&self, issue: &str, check: &CheckSettings) -> Result<Check> {
        self.create(&[&"issues", &issue, &"checks"], check).await
    }

    pub async fn update_check(&self, id: CheckId, changes: &CheckSettings) -> Result<Check> {
        self.call(Method::PATCH, &[&"checks", &id], changes).await
    }

    pub async fn remove_check(&self, id: CheckId) -> Result<()> {
        self.delete(&[&"checks", &id]).await
    }

    pub async fn review_settings(&self, project: ProjectId) -> Result<ReviewSettings> {
        self.get(&[&"projects", &project, &"review-settings"], &()).await
    }

    pub async fn update_review_settings(
        &self,
        project: ProjectId,
        changes: &UpdateReviewSettings,
    ) -> Result<ReviewSettings> {
        self.call(Method::PATCH, &[&"projects", &project, &"review-settings"], changes).await
    }

    pub async fn proof(&self, issue: &str) -> Result<Proof> {
        self.get(&[&"issues", &issue, &"proof"], &()).await
    }

    pub async fn diff(&self, issue: &str, query: &DiffQuery) -> Result<Diff> {
        self.get(&[&"issues", &issue, &"diff"], query).await
    }

    pub async fn patch(
        &self,
        issue: &str,
        query: &DiffQuery,
    ) -> Result<impl Stream<Item = Result<Bytes>> + use<>> {
        self.download(self.request(Method::GET, &[&"issues", &issue, &"patch"]).query(query)).await
    }

    pub async fn review(&self, issue: &str, review: &CreateReview) -> Result<Reviewed> {
        self.create(&[&"issues", &issue, &"reviews"], review).await
    }

    pub async fn merge(&self, issue: &str, wish: &MergeBranches) -> Result<Merged> {
        self.call(Method::POST, &[&"issues", &issue, &"merge"], wish).await
    }

    pub async fn update_branch(
        &self,
        issue: &str,
        query: &BranchQuery,
        changes: &UpdateBranch,
    ) -> Result<Proof> {
        let request = self.timed(Method::PATCH, &[&"issues", &issue, &"branch"]).query(query);
        self.reply(self.with_body(request, changes)?).await
    }

    pub async fn update_from_base(&self, issue: &str, query: &BranchQuery) -> Result<Run> {
        self.reply(self.timed(Method::POST, &[&"issues", &issue, &"branch", &"update"]).query(query)).await
    }

    pub async fn check_branch(&self, issue: &str, query: &BranchQuery) -> Result<Run> {
        self.reply(self.timed(Method::POST, &[&"issues", &issue, &"branch", &"check"]).query(query)).await
    }
}
