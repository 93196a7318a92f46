use muster_api::*;
use reqwest::Method;

use crate::{Client, Result};

impl Client {
    pub async fn preview_comment(&self, issue: &str, comment: &CreateComment) -> Result<Vec<Wake>> {
        self.call(Method::POST, &[&"issues", &issue, &"comments", &"preview"], comment).await
    }

    pub async fn answer(&self, question: CommentId, text: &str) -> Result<Comment> {
        self.create(&[&"comments", &question, &"answer"], &Answer { text: text.to_owned() }).await
    }

    pub async fn approve_plan(&self, plan: CommentId) -> Result<Comment> {
        self.call(Method::POST, &[&"comments", &plan, &"approve"], &()).await
    }

    pub async fn chain(&self, run: RunId) -> Result<Vec<Run>> {
        self.get(&[&"tasks", &run, &"chain"], &()).await
    }

    pub async fn continue_chain(&self, run: RunId) -> Result<Run> {
        self.call(Method::POST, &[&"tasks", &run, &"continue"], &()).await
    }

    pub async fn dependencies(&self, issue: &str) -> Result<IssueDependencies> {
        self.get(&[&"issues", &issue, &"dependencies"], &()).await
    }
}
