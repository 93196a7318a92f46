use muster_api::*;
use reqwest::Method;

use crate::{Client, Result};

impl Client {
    pub async fn saved_actions(&self) -> Result<Vec<SavedAction>> {
        Ok(self.get::<SavedActionList>(&[&"saved-actions"], &()).await?.actions)
    }

    pub async fn create_saved_action(&self, action: &CreateSavedAction) -> Result<SavedAction> {
        self.create(&[&"saved-actions"], action).await
    }

    pub async fn update_saved_action(
        &self,
        id: SavedActionId,
        changes: &UpdateSavedAction,
    ) -> Result<SavedAction> {
        self.call(Method::PATCH, &[&"saved-actions", &id], changes).await
    }

    pub async fn delete_saved_action(&self, id: SavedActionId) -> Result<()> {
        self.delete(&[&"saved-actions", &id]).await
    }

    pub async fn run_saved_action(&self, issue: &str, action_id: SavedActionId) -> Result<Run> {
        self.call(Method::POST, &[&"issues", &issue, &"actions"], &RunSavedAction { action_id }).await
    }
}
