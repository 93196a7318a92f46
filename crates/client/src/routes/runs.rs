use bytes::Bytes;
use futures_util::Stream;
use muster_api::*;
use reqwest::Method;

use crate::{Client, Page, Result, Socket};

impl Client {
    pub async fn runs(&self, query: &RunQuery) -> Result<Page<Run>> {
        self.page(&[&"tasks"], query, "X-Tasks-Truncated").await
    }

    pub async fn run(&self, id: RunId) -> Result<Run> {
        self.get(&[&"tasks", &id], &()).await
    }

    pub async fn issue_runs(&self, issue: &str) -> Result<Vec<Run>> {
        self.get(&[&"issues", &issue, &"task-runs"], &()).await
    }

    pub async fn issue_usage(&self, issue: &str) -> Result<IssueUsage> {
        self.get(&[&"issues", &issue, &"usage"], &()).await
    }

    pub async fn rerun(&self, issue: &str) -> Result<Run> {
        self.call(Method::POST, &[&"issues", &issue, &"rerun"], &()).await
    }

    pub async fn retry_run(&self, id: RunId, how: RetryRun) -> Result<Run> {
        self.call(Method::POST, &[&"tasks", &id, &"rerun"], &how).await
    }

    pub async fn cancel_run(&self, id: RunId) -> Result<Run> {
        self.call(Method::POST, &[&"tasks", &id, &"cancel"], &()).await
    }

    pub async fn messages(&self, run: RunId, query: &MessageQuery) -> Result<Page<Message>> {
        self.page(&[&"tasks", &run, &"messages"], query, "X-Messages-Truncated").await
    }

    /// Stays open after the run ends, as a cancelled run's last steps arrive late.
    pub async fn follow_run(&self, run: RunId, query: &MessageQuery) -> Result<Socket<TranscriptFrame>> {
        Socket::open(self, &[&"tasks", &run, &"stream"], query).await
    }

    /// With a run's token.
    pub async fn ask(&self, question: &Ask) -> Result<Comment> {
        self.call(Method::POST, &[&"run", &"ask"], question).await
    }

    /// With a run's token.
    pub async fn declare_blocked(&self, reason: &RunStatement) -> Result<Comment> {
        self.call(Method::POST, &[&"run", &"blocked"], reason).await
    }

    /// With a run's token. It waits for as long as the repository takes to fetch.
    pub async fn check_out(&self, wanted: &CheckOut) -> Result<CheckedOut> {
        self.reply(self.request(Method::POST, &[&"run", &"checkouts"]).json(wanted)).await
    }

    pub async fn branch(&self, issue: &str, query: &BranchQuery) -> Result<Branch> {
        self.get(&[&"issues", &issue, &"branch"], query).await
    }

    pub async fn push_branch(&self, issue: &str, query: &BranchQuery) -> Result<Branch> {
        let request = self.request(Method::POST, &[&"issues", &issue, &"branch", &"push"]).query(query);
        self.parse(self.send(request).await?).await
    }

    /// A Git bundle of the branch's own commits, relayed from the machine that has them.
    pub async fn bundle(
        &self,
        issue: &str,
        query: &BranchQuery,
    ) -> Result<impl Stream<Item = Result<Bytes>> + use<>> {
        self.download(self.request(Method::GET, &[&"issues", &issue, &"branch", &"bundle"]).query(query))
            .await
    }

    pub async fn output(
        &self,
        run: RunId,
        query: &OutputQuery,
    ) -> Result<impl Stream<Item = Result<Bytes>> + use<>> {
        self.download(self.request(Method::GET, &[&"tasks", &run, &"output"]).query(query)).await
    }
}
