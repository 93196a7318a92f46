use muster_api::*;
use reqwest::Method;

use crate::{Client, Result};

impl Client {
    pub async fn subscribers(&self, issue: &str) -> Result<Vec<Subscriber>> {
        self.get(&[&"issues", &issue, &"subscribers"], &()).await
    }

    pub async fn subscribe(&self, issue: &str, who: &SubscriberChoice) -> Result<Subscription> {
        self.call(Method::POST, &[&"issues", &issue, &"subscribe"], who).await
    }

    pub async fn unsubscribe(&self, issue: &str, who: &SubscriberChoice) -> Result<Subscription> {
        self.call(Method::POST, &[&"issues", &issue, &"unsubscribe"], who).await
    }

    pub async fn inbox(&self, query: &InboxQuery) -> Result<InboxList> {
        self.get(&[&"inbox"], query).await
    }

    pub async fn inbox_count(&self) -> Result<InboxCount> {
        self.get(&[&"inbox", &"count"], &()).await
    }

    pub async fn update_inbox(&self, changes: &UpdateInbox) -> Result<InboxCount> {
        self.call(Method::PATCH, &[&"inbox"], changes).await
    }

    pub async fn inbox_preferences(&self) -> Result<InboxPreferences> {
        self.get(&[&"inbox", &"preferences"], &()).await
    }

    pub async fn update_inbox_preferences(
        &self,
        changes: &UpdateInboxPreferences,
    ) -> Result<InboxPreferences> {
        self.call(Method::PATCH, &[&"inbox", &"preferences"], changes).await
    }
}
