use muster_api::*;
use reqwest::Method;

use crate::{Client, Page, Result};

impl Client {
    pub async fn chats(&self) -> Result<Vec<Chat>> {
        Ok(self.get::<ChatList>(&[&"chats"], &()).await?.chats)
    }

    pub async fn chat(&self, id: ChatId) -> Result<Chat> {
        self.get(&[&"chats", &id], &()).await
    }

    pub async fn create_chat(&self, chat: &CreateChat) -> Result<Chat> {
        self.create(&[&"chats"], chat).await
    }

    pub async fn update_chat(&self, id: ChatId, changes: &UpdateChat) -> Result<Chat> {
        self.call(Method::PATCH, &[&"chats", &id], changes).await
    }

    pub async fn delete_chat(&self, id: ChatId) -> Result<()> {
        self.delete(&[&"chats", &id]).await
    }

    pub async fn chat_messages(&self, id: ChatId, query: &ChatMessageQuery) -> Result<Page<ChatMessage>> {
        self.page(&[&"chats", &id, &"messages"], query, "X-Messages-Truncated").await
    }

    pub async fn send_to_chat(&self, id: ChatId, message: &SendChatMessage) -> Result<ChatMessage> {
        self.create(&[&"chats", &id, &"messages"], message).await
    }

    pub async fn stop_chat(&self, id: ChatId) -> Result<Chat> {
        self.call(Method::POST, &[&"chats", &id, &"stop"], &()).await
    }

    pub async fn resume_chat(&self, id: ChatId) -> Result<Chat> {
        self.call(Method::POST, &[&"chats", &id, &"resume"], &()).await
    }

    pub async fn chat_to_issue(&self, id: ChatId, wanted: &ChatToIssue) -> Result<Issue> {
        self.create(&[&"chats", &id, &"issue"], wanted).await
    }

    /// With the token of a chat's run.
    pub async fn chat_history(&self, query: &ChatHistoryQuery) -> Result<ChatHistory> {
        self.get(&[&"chat", &"history"], query).await
    }

    /// With the token of a chat's run.
    pub async fn chat_thread(&self, query: &ChatHistoryQuery) -> Result<ChatHistory> {
        self.get(&[&"chat", &"thread"], query).await
    }
}
