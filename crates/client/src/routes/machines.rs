use muster_api::daemon::{Enrolment, FromDaemon, Join, ToDaemon};
use muster_api::*;
use reqwest::Method;

use crate::{Client, Result, Socket};

impl Client {
    pub async fn machines(&self) -> Result<Vec<Machine>> {
        self.get(&[&"machines"], &()).await
    }

    pub async fn remove_machine(&self, id: MachineId) -> Result<()> {
        self.delete(&[&"machines", &id]).await
    }

    pub async fn create_join_token(&self) -> Result<JoinToken> {
        self.call(Method::POST, &[&"join-tokens"], &()).await
    }

    pub async fn join(&self, join: &Join) -> Result<Enrolment> {
        self.call(Method::POST, &[&"daemon", &"join"], join).await
    }

    pub async fn link(&self) -> Result<Socket<ToDaemon, FromDaemon>> {
        Socket::open(self, &[&"daemon", &"link"], &()).await
    }

    pub async fn runtimes(&self) -> Result<Vec<Runtime>> {
        self.get(&[&"runtimes"], &()).await
    }

    pub async fn update_runtime(&self, id: RuntimeId, changes: &UpdateRuntime) -> Result<Runtime> {
        self.call(Method::PATCH, &[&"runtimes", &id], changes).await
    }
}
