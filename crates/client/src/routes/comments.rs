use muster_api::*;
use reqwest::Method;

use crate::{Client, Page, Result};

impl Client {
    pub async fn timeline(&self, issue: &str) -> Result<Page<TimelineEntry>> {
        self.timeline_where(issue, &TimelineQuery::default()).await
    }

    pub async fn timeline_where(&self, issue: &str, query: &TimelineQuery) -> Result<Page<TimelineEntry>> {
        self.page(&[&"issues", &issue, &"timeline"], query, "X-Timeline-Truncated").await
    }

    pub async fn comments(&self, issue: &str) -> Result<CommentPage> {
        self.comments_where(issue, &CommentQuery::default()).await
    }

    pub async fn comments_where(&self, issue: &str, query: &CommentQuery) -> Result<CommentPage> {
        let response =
            self.send(self.timed(Method::GET, &[&"issues", &issue, &"comments"]).query(query)).await?;
        let header = |name: &str| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
        let before_id = header("X-Multica-Next-Before-Id").and_then(|id| id.parse().ok());
        let earlier = header("X-Multica-Next-Before").zip(before_id);
        let truncated = header("X-Comments-Truncated").is_some();
        Ok(CommentPage { items: self.parse(response).await?, truncated, earlier })
    }

    pub async fn comment(&self, id: CommentId) -> Result<Comment> {
        self.get(&[&"comments", &id], &()).await
    }

    pub async fn update_comment(&self, id: CommentId, changes: &UpdateComment) -> Result<Comment> {
        self.call(Method::PUT, &[&"comments", &id], changes).await
    }

    pub async fn react(&self, id: CommentId, emoji: &str) -> Result<Comment> {
        self.call(Method::POST, &[&"comments", &id, &"reactions"], &AddReaction { emoji: emoji.to_owned() })
            .await
    }

    pub async fn unreact(&self, id: CommentId, emoji: &str) -> Result<Comment> {
        self.call(Method::DELETE, &[&"comments", &id, &"reactions", &emoji], &()).await
    }

    pub async fn resolve_comment(&self, id: CommentId) -> Result<Comment> {
        self.call(Method::POST, &[&"comments", &id, &"resolve"], &()).await
    }

    pub async fn unresolve_comment(&self, id: CommentId) -> Result<Comment> {
        self.call(Method::DELETE, &[&"comments", &id, &"resolve"], &()).await
    }

    pub async fn delete_comment(&self, id: CommentId) -> Result<()> {
        self.delete(&[&"comments", &id]).await
    }

    pub async fn add_comment(&self, issue: &str, comment: &CreateComment) -> Result<Comment> {
        self.create(&[&"issues", &issue, &"comments"], comment).await
    }
}
