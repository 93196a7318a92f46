use muster_api::*;
use reqwest::Method;

use crate::{Client, Result};

impl Client {
    pub async fn squads(&self, query: &SquadQuery) -> Result<Vec<Squad>> {
        self.get(&[&"squads"], query).await
    }

    pub async fn squad(&self, id: SquadId) -> Result<Squad> {
        self.get(&[&"squads", &id], &()).await
    }

    pub async fn create_squad(&self, settings: &SquadSettings) -> Result<Squad> {
        self.create(&[&"squads"], settings).await
    }

    pub async fn update_squad(&self, id: SquadId, settings: &SquadSettings) -> Result<Squad> {
        self.call(Method::PUT, &[&"squads", &id], settings).await
    }

    pub async fn archive_squad(&self, id: SquadId) -> Result<()> {
        self.delete(&[&"squads", &id]).await
    }

    pub async fn squad_members(&self, id: SquadId) -> Result<Vec<SquadMember>> {
        self.get(&[&"squads", &id, &"members"], &()).await
    }

    pub async fn add_squad_member(&self, id: SquadId, member: &SquadMembership) -> Result<SquadMember> {
        self.create(&[&"squads", &id, &"members"], member).await
    }

    pub async fn set_squad_role(&self, id: SquadId, member: &SquadMembership) -> Result<SquadMember> {
        self.call(Method::PATCH, &[&"squads", &id, &"members", &"role"], member).await
    }

    pub async fn remove_squad_member(&self, id: SquadId, member: &SquadMembership) -> Result<()> {
        self.send(self.timed(Method::DELETE, &[&"squads", &id, &"members"]).json(member)).await.map(drop)
    }

    /// With a leader's run's token, as are the next two.
    pub async fn delegate(&self, delegation: &Delegation) -> Result<Comment> {
        self.create(&[&"run", &"delegate"], delegation).await
    }

    pub async fn finish_leading(&self, finish: &FinishLeading) -> Result<Run> {
        self.call(Method::POST, &[&"run", &"finish"], finish).await
    }

    pub async fn record_evaluation(&self, issue: &str, evaluation: &Evaluation) -> Result<Evaluated> {
        self.create(&[&"issues", &issue, &"squad-evaluated"], evaluation).await
    }
}
