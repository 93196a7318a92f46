use muster_api::*;
use reqwest::Method;

use crate::{Client, Result};

impl Client {
    pub async fn labels(&self) -> Result<Vec<Label>> {
        Ok(self.get::<LabelList>(&[&"labels"], &()).await?.labels)
    }

    pub async fn create_label(&self, label: &CreateLabel) -> Result<Label> {
        self.create(&[&"labels"], label).await
    }

    pub async fn update_label(&self, id: LabelId, changes: &UpdateLabel) -> Result<Label> {
        self.call(Method::PUT, &[&"labels", &id], changes).await
    }

    pub async fn delete_label(&self, id: LabelId) -> Result<()> {
        self.delete(&[&"labels", &id]).await
    }

    pub async fn properties(&self, query: &PropertyQuery) -> Result<Vec<Property>> {
        Ok(self.get::<PropertyList>(&[&"properties"], query).await?.properties)
    }

    pub async fn create_property(&self, property: &CreateProperty) -> Result<Property> {
        self.create(&[&"properties"], property).await
    }

    pub async fn update_property(&self, id: PropertyId, changes: &UpdateProperty) -> Result<Property> {
        self.call(Method::PATCH, &[&"properties", &id], changes).await
    }

    pub async fn statuses(&self) -> Result<Vec<Status>> {
        Ok(self.get::<StatusList>(&[&"issue-statuses"], &()).await?.statuses)
    }

    pub async fn create_status(&self, status: &CreateStatus) -> Result<Status> {
        self.create(&[&"issue-statuses"], status).await
    }

    pub async fn update_status(&self, key: &str, changes: &UpdateStatus) -> Result<Status> {
        self.call(Method::PATCH, &[&"issue-statuses", &key], changes).await
    }

    pub async fn delete_status(&self, key: &str, removal: &StatusRemoval) -> Result<()> {
        self.send(self.timed(Method::DELETE, &[&"issue-statuses", &key]).query(removal)).await.map(drop)
    }

    pub async fn views(&self) -> Result<Vec<View>> {
        Ok(self.get::<ViewList>(&[&"views"], &()).await?.views)
    }

    pub async fn create_view(&self, view: &CreateView) -> Result<View> {
        self.create(&[&"views"], view).await
    }

    pub async fn update_view(&self, id: ViewId, changes: &UpdateView) -> Result<View> {
        self.call(Method::PATCH, &[&"views", &id], changes).await
    }

    pub async fn delete_view(&self, id: ViewId) -> Result<()> {
        self.delete(&[&"views", &id]).await
    }
}
