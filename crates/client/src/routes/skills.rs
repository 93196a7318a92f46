use muster_api::*;
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder};

use crate::{Client, Error, Page, Result};

impl Client {
    pub async fn skills(&self) -> Result<Vec<SkillSummary>> {
        self.get(&[&"skills"], &()).await
    }

    pub async fn skill(&self, id: SkillId) -> Result<Skill> {
        self.get(&[&"skills", &id], &()).await
    }

    pub async fn create_skill(&self, settings: &SkillSettings) -> Result<Skill> {
        self.create(&[&"skills"], settings).await
    }

    pub async fn update_skill(&self, id: SkillId, settings: &SkillSettings) -> Result<Skill> {
        self.call(Method::PUT, &[&"skills", &id], settings).await
    }

    pub async fn delete_skill(&self, id: SkillId) -> Result<()> {
        self.delete(&[&"skills", &id]).await
    }

    pub async fn skill_files(&self, id: SkillId) -> Result<Vec<SkillFile>> {
        self.get(&[&"skills", &id, &"files"], &()).await
    }

    pub async fn put_skill_file(&self, id: SkillId, file: &PutSkillFile) -> Result<SkillFile> {
        self.call(Method::PUT, &[&"skills", &id, &"files"], file).await
    }

    pub async fn delete_skill_file(&self, id: SkillId, file: SkillFileId) -> Result<()> {
        self.delete(&[&"skills", &id, &"files", &file]).await
    }

    pub async fn skill_versions(&self, id: SkillId) -> Result<Page<SkillVersion>> {
        self.page(&[&"skills", &id, &"versions"], &(), "X-Versions-Truncated").await
    }

    pub async fn skill_diff(&self, id: SkillId, query: &SkillDiffQuery) -> Result<SkillDiff> {
        self.get(&[&"skills", &id, &"diff"], query).await
    }

    pub async fn roll_back_skill(&self, id: SkillId, version: i32) -> Result<Skill> {
        self.call(Method::POST, &[&"skills", &id, &"rollback"], &RollBackSkill { version }).await
    }

    pub async fn import_skill(&self, import: &ImportSkill) -> Result<ImportOutcome> {
        self.import(|request| request.json(import)).await
    }

    /// `options` says which skill to take and what to do on a conflict.
    pub async fn upload_skill(
        &self,
        name: &str,
        bytes: Vec<u8>,
        options: &ImportSkill,
    ) -> Result<ImportOutcome> {
        let form = Form::new()
            .text("skill", options.skill.clone().unwrap_or_default())
            .text("on_conflict", options.on_conflict.unwrap_or_default().as_str())
            .part("file", Part::bytes(bytes).file_name(name.to_owned()));
        self.import(|request| request.multipart(form)).await
    }

    /// An outcome is not an error here, whatever its status.
    async fn import(
        &self,
        with_body: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<ImportOutcome> {
        let lost = |source| Error::network(&self.server, source);
        let response =
            with_body(self.timed(Method::POST, &[&"skills", &"import"])).send().await.map_err(lost)?;
        if !matches!(response.status().as_u16(), 200 | 201 | 400 | 403 | 409) {
            return Err(Error::refusal(response).await);
        }
        let (status, body) = (response.status().as_u16(), response.bytes().await.map_err(lost)?);
        serde_json::from_slice(&body)
            .or_else(|_| Err(Error::Refused { status, body: serde_json::from_slice(&body)? }))
    }

    pub async fn refresh_skill(&self, id: SkillId, refresh: &RefreshSkill) -> Result<Skill> {
        self.call(Method::POST, &[&"skills", &id, &"refresh"], refresh).await
    }

    pub async fn preview_skill_refresh(&self, id: SkillId) -> Result<RefreshPreview> {
        self.call(Method::POST, &[&"skills", &id, &"refresh", &"preview"], &()).await
    }

    pub async fn search_skills(&self, text: &str) -> Result<Vec<CatalogueSkill>> {
        self.get(&[&"skills", &"search"], &CatalogueQuery { q: text.to_owned() }).await
    }

    pub async fn machine_skills(&self, id: MachineId) -> Result<Vec<MachineSkill>> {
        self.get(&[&"machines", &id, &"skills"], &()).await
    }

    pub async fn agent_skills(&self, id: AgentId) -> Result<Vec<AttachedSkill>> {
        self.get(&[&"agents", &id, &"skills"], &()).await
    }

    pub async fn set_agent_skills(&self, id: AgentId, skill_ids: Vec<SkillId>) -> Result<Vec<AttachedSkill>> {
        self.call(Method::PUT, &[&"agents", &id, &"skills"], &SkillIds { skill_ids }).await
    }

    pub async fn add_agent_skills(&self, id: AgentId, skill_ids: Vec<SkillId>) -> Result<Vec<AttachedSkill>> {
        self.call(Method::POST, &[&"agents", &id, &"skills", &"add"], &SkillIds { skill_ids }).await
    }

    pub async fn remove_agent_skill(&self, id: AgentId, skill: SkillId) -> Result<Vec<AttachedSkill>> {
        self.call(Method::DELETE, &[&"agents", &id, &"skills", &skill], &()).await
    }

    pub async fn enable_agent_skill(
        &self,
        id: AgentId,
        skill: SkillId,
        enabled: bool,
    ) -> Result<Vec<AttachedSkill>> {
        self.call(Method::PUT, &[&"agents", &id, &"skills", &skill, &"enabled"], &EnableSkill { enabled })
            .await
    }

    /// Needs a daemon's credential.
    pub async fn ordered_skill(&self, skill: &OrderedSkill) -> Result<Vec<PackedFile>> {
        self.get(&[&"daemon", &"skills", &skill.id, &skill.version], &()).await
    }
}
