use muster_api::*;
use reqwest::Method;

use crate::{Client, Result};

impl Client {
    pub async fn autopilots(&self, query: &AutopilotQuery) -> Result<AutopilotList> {
        self.get(&[&"autopilots"], query).await
    }

    pub async fn autopilot(&self, id: AutopilotId) -> Result<AutopilotDetail> {
        self.get(&[&"autopilots", &id], &()).await
    }

    pub async fn create_autopilot(&self, autopilot: &CreateAutopilot) -> Result<Autopilot> {
        self.create(&[&"autopilots"], autopilot).await
    }

    pub async fn update_autopilot(&self, id: AutopilotId, changes: &UpdateAutopilot) -> Result<Autopilot> {
        self.call(Method::PATCH, &[&"autopilots", &id], changes).await
    }

    pub async fn archive_autopilot(&self, id: AutopilotId) -> Result<()> {
        self.delete(&[&"autopilots", &id]).await
    }

    pub async fn autopilot_templates(&self) -> Result<Vec<AutopilotTemplate>> {
        self.get(&[&"autopilot-templates"], &()).await
    }

    pub async fn fire(&self, id: AutopilotId, query: &FireQuery) -> Result<Firing> {
        self.reply(self.timed(Method::POST, &[&"autopilots", &id, &"trigger"]).query(query)).await
    }

    pub async fn firings(&self, id: AutopilotId, query: &FiringQuery) -> Result<FiringList> {
        self.get(&[&"autopilots", &id, &"runs"], query).await
    }

    pub async fn firing(&self, id: AutopilotId, firing: FiringId) -> Result<Firing> {
        self.get(&[&"autopilots", &id, &"runs", &firing], &()).await
    }

    pub async fn add_trigger(
        &self,
        id: AutopilotId,
        trigger: &CreateAutopilotTrigger,
    ) -> Result<AutopilotTrigger> {
        self.create(&[&"autopilots", &id, &"triggers"], trigger).await
    }

    pub async fn update_trigger(
        &self,
        id: AutopilotId,
        trigger: AutopilotTriggerId,
        changes: &UpdateAutopilotTrigger,
    ) -> Result<AutopilotTrigger> {
        self.call(Method::PATCH, &[&"autopilots", &id, &"triggers", &trigger], changes).await
    }

    pub async fn delete_trigger(&self, id: AutopilotId, trigger: AutopilotTriggerId) -> Result<()> {
        self.delete(&[&"autopilots", &id, &"triggers", &trigger]).await
    }

    pub async fn rotate_webhook(
        &self,
        id: AutopilotId,
        trigger: AutopilotTriggerId,
    ) -> Result<AutopilotTrigger> {
        self.call(Method::POST, &[&"autopilots", &id, &"triggers", &trigger, &"rotate-webhook-token"], &())
            .await
    }

    pub async fn preview_schedule(&self, query: &ScheduleQuery) -> Result<SchedulePreview> {
        self.get(&[&"schedule-preview"], query).await
    }

    pub async fn deliveries(&self, id: AutopilotId) -> Result<Vec<WebhookDelivery>> {
        Ok(self.get::<WebhookDeliveryList>(&[&"autopilots", &id, &"deliveries"], &()).await?.deliveries)
    }

    pub async fn replay_delivery(
        &self,
        id: AutopilotId,
        delivery: WebhookDeliveryId,
    ) -> Result<WebhookDelivery> {
        self.call(Method::POST, &[&"autopilots", &id, &"deliveries", &delivery, &"replay"], &()).await
    }
}
