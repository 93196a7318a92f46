use muster_api::*;
use reqwest::Method;

use crate::{Client, Result};

impl Client {
    pub async fn projects(&self, query: &ProjectQuery) -> Result<ProjectList> {
        self.get(&[&"projects"], query).await
    }

    pub async fn project(&self, id: ProjectId) -> Result<Project> {
        self.get(&[&"projects", &id], &()).await
    }

    pub async fn create_project(&self, project: &CreateProject) -> Result<Project> {
        self.create(&[&"projects"], project).await
    }

    pub async fn update_project(&self, id: ProjectId, changes: &UpdateProject) -> Result<Project> {
        self.call(Method::PUT, &[&"projects", &id], changes).await
    }

    pub async fn delete_project(&self, id: ProjectId) -> Result<()> {
        self.delete(&[&"projects", &id]).await
    }

    pub async fn resources(&self, project: ProjectId) -> Result<ResourceList> {
        self.get(&[&"projects", &project, &"resources"], &()).await
    }

    pub async fn add_resource(&self, project: ProjectId, resource: &CreateResource) -> Result<Resource> {
        self.create(&[&"projects", &project, &"resources"], resource).await
    }

    pub async fn update_resource(
        &self,
        project: ProjectId,
        id: ResourceId,
        to: &UpdateResource,
    ) -> Result<Resource> {
        self.call(Method::PUT, &[&"projects", &project, &"resources", &id], to).await
    }

    pub async fn remove_resource(&self, project: ProjectId, id: ResourceId) -> Result<()> {
        self.delete(&[&"projects", &project, &"resources", &id]).await
    }
}
