//! A method per route. An `issue` is an id or a key.

use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use muster_api::daemon::{Enrolment, FromDaemon, Join, ToDaemon};
use muster_api::*;
use reqwest::Method;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Client, Error, Path, Result, Socket};

/// A list that the server may have cut.
#[derive(Debug)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub truncated: bool,
}

/// Accounts and workspaces.
impl Client {
    pub async fn me(&self) -> Result<User> {
        self.get(&[&"me"], &()).await
    }

    pub async fn update_me(&self, changes: &UpdateUser) -> Result<User> {
        self.call(Method::PATCH, &[&"me"], changes).await
    }

    pub async fn create_sign_in_link(&self) -> Result<SignInLink> {
        self.call(Method::POST, &[&"auth", &"links"], &()).await
    }

    pub async fn redeem_sign_in_link(&self, link: &RedeemSignInLink) -> Result<Session> {
        self.call(Method::POST, &[&"auth", &"session"], link).await
    }

    pub async fn tokens(&self) -> Result<Vec<Token>> {
        self.get(&[&"tokens"], &()).await
    }

    pub async fn create_token(&self, token: &CreateToken) -> Result<IssuedToken> {
        self.call(Method::POST, &[&"tokens"], token).await
    }

    pub async fn revoke_token(&self, id: TokenId) -> Result<()> {
        self.delete(&[&"tokens", &id]).await
    }

    pub async fn workspaces(&self) -> Result<Vec<Workspace>> {
        self.get(&[&"workspaces"], &()).await
    }

    pub async fn workspace(&self, id: WorkspaceId) -> Result<Workspace> {
        self.get(&[&"workspaces", &id], &()).await
    }

    pub async fn create_workspace(&self, workspace: &CreateWorkspace) -> Result<Workspace> {
        self.call(Method::POST, &[&"workspaces"], workspace).await
    }

    pub async fn update_workspace(&self, id: WorkspaceId, changes: &UpdateWorkspace) -> Result<Workspace> {
        self.call(Method::PATCH, &[&"workspaces", &id], changes).await
    }

    pub async fn members(&self, workspace: WorkspaceId) -> Result<Vec<Member>> {
        self.get(&[&"workspaces", &workspace, &"members"], &()).await
    }

    pub async fn events(&self, query: &EventQuery) -> Result<EventPage> {
        self.get(&[&"events"], query).await
    }

    pub async fn follow_events(&self, query: &EventQuery) -> Result<Socket<LiveFrame>> {
        Socket::open(self, &[&"events", &"stream"], query).await
    }
}

/// Projects.
impl Client {
    pub async fn projects(&self, query: &ProjectQuery) -> Result<ProjectList> {
        self.get(&[&"projects"], query).await
    }

    pub async fn project(&self, id: ProjectId) -> Result<Project> {
        self.get(&[&"projects", &id], &()).await
    }

    pub async fn create_project(&self, project: &CreateProject) -> Result<Project> {
        self.call(Method::POST, &[&"projects"], project).await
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
        self.call(Method::POST, &[&"projects", &project, &"resources"], resource).await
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

/// Machines, runtimes and agents.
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

    pub async fn agents(&self, query: &AgentQuery) -> Result<Vec<Agent>> {
        self.get(&[&"agents"], query).await
    }

    pub async fn agent(&self, id: AgentId) -> Result<Agent> {
        self.get(&[&"agents", &id], &()).await
    }

    pub async fn create_agent(&self, settings: &AgentSettings) -> Result<Agent> {
        self.call(Method::POST, &[&"agents"], settings).await
    }

    pub async fn update_agent(&self, id: AgentId, settings: &AgentSettings) -> Result<Agent> {
        self.call(Method::PUT, &[&"agents", &id], settings).await
    }

    pub async fn archive_agent(&self, id: AgentId) -> Result<Agent> {
        self.call(Method::POST, &[&"agents", &id, &"archive"], &()).await
    }

    pub async fn restore_agent(&self, id: AgentId) -> Result<Agent> {
        self.call(Method::POST, &[&"agents", &id, &"restore"], &()).await
    }

    pub async fn agent_runs(&self, id: AgentId) -> Result<Page<Run>> {
        self.page(&[&"agents", &id, &"tasks"], &(), "X-Tasks-Truncated").await
    }

    pub async fn agent_env(&self, id: AgentId) -> Result<AgentEnv> {
        self.get(&[&"agents", &id, &"env"], &()).await
    }

    pub async fn set_agent_env(&self, id: AgentId, env: &SetAgentEnv) -> Result<AgentEnv> {
        self.call(Method::PUT, &[&"agents", &id, &"env"], env).await
    }
}

/// Issues and comments.
impl Client {
    pub async fn issues(&self, query: &IssueQuery) -> Result<IssueList> {
        self.get(&[&"issues"], query).await
    }

    pub async fn issue(&self, issue: &str) -> Result<Issue> {
        self.get(&[&"issues", &issue], &()).await
    }

    pub async fn create_issue(&self, issue: &CreateIssue) -> Result<Issue> {
        self.call(Method::POST, &[&"issues"], issue).await
    }

    pub async fn update_issue(&self, issue: &str, changes: &UpdateIssue) -> Result<Issue> {
        self.call(Method::PUT, &[&"issues", &issue], changes).await
    }

    pub async fn children(&self, issue: &str) -> Result<IssueList> {
        self.get(&[&"issues", &issue, &"children"], &()).await
    }

    pub async fn timeline(&self, issue: &str) -> Result<Page<TimelineEntry>> {
        self.page(&[&"issues", &issue, &"timeline"], &(), "X-Timeline-Truncated").await
    }

    pub async fn comments(&self, issue: &str) -> Result<CommentPage> {
        self.comments_where(issue, &CommentQuery::default()).await
    }

    pub async fn comments_where(&self, issue: &str, query: &CommentQuery) -> Result<CommentPage> {
        let response =
            self.send(self.timed(Method::GET, &[&"issues", &issue, &"comments"]).query(query)).await?;
        let header = |name: &str| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
        let before_id = header("X-Multica-Next-Before-Id").and_then(|id| id.parse().ok());
        let earlier = header("X-Multica-Next-Before").zip(before_id);
        let truncated = header("X-Comments-Truncated").is_some();
        Ok(CommentPage { items: self.parse(response).await?, truncated, earlier })
    }

    pub async fn resolve_comment(&self, id: CommentId) -> Result<Comment> {
        self.call(Method::POST, &[&"comments", &id, &"resolve"], &()).await
    }

    pub async fn unresolve_comment(&self, id: CommentId) -> Result<Comment> {
        self.call(Method::DELETE, &[&"comments", &id, &"resolve"], &()).await
    }

    pub async fn delete_comment(&self, id: CommentId) -> Result<()> {
        self.delete(&[&"comments", &id]).await
    }

    pub async fn add_comment(&self, issue: &str, comment: &CreateComment) -> Result<Comment> {
        self.call(Method::POST, &[&"issues", &issue, &"comments"], comment).await
    }
}

/// Runs and what they leave.
impl Client {
    pub async fn runs(&self, query: &RunQuery) -> Result<Page<Run>> {
        self.page(&[&"tasks"], query, "X-Tasks-Truncated").await
    }

    pub async fn run(&self, id: RunId) -> Result<Run> {
        self.get(&[&"tasks", &id], &()).await
    }

    pub async fn issue_runs(&self, issue: &str) -> Result<Vec<Run>> {
        self.get(&[&"issues", &issue, &"task-runs"], &()).await
    }

    pub async fn issue_usage(&self, issue: &str) -> Result<IssueUsage> {
        self.get(&[&"issues", &issue, &"usage"], &()).await
    }

    pub async fn rerun(&self, issue: &str) -> Result<Run> {
        self.call(Method::POST, &[&"issues", &issue, &"rerun"], &()).await
    }

    pub async fn cancel_run(&self, id: RunId) -> Result<Run> {
        self.call(Method::POST, &[&"tasks", &id, &"cancel"], &()).await
    }

    pub async fn messages(&self, run: RunId, query: &MessageQuery) -> Result<Page<Message>> {
        self.page(&[&"tasks", &run, &"messages"], query, "X-Messages-Truncated").await
    }

    /// Stays open after the run ends, as a cancelled run's last steps arrive late.
    pub async fn follow_run(&self, run: RunId, query: &MessageQuery) -> Result<Socket<TranscriptFrame>> {
        Socket::open(self, &[&"tasks", &run, &"stream"], query).await
    }

    /// With a run's token.
    pub async fn ask(&self, question: &RunStatement) -> Result<Comment> {
        self.call(Method::POST, &[&"run", &"ask"], question).await
    }

    /// With a run's token.
    pub async fn declare_blocked(&self, reason: &RunStatement) -> Result<Comment> {
        self.call(Method::POST, &[&"run", &"blocked"], reason).await
    }

    pub async fn branch(&self, issue: &str, query: &BranchQuery) -> Result<Branch> {
        self.get(&[&"issues", &issue, &"branch"], query).await
    }

    pub async fn push_branch(&self, issue: &str, query: &BranchQuery) -> Result<Branch> {
        let request = self.request(Method::POST, &[&"issues", &issue, &"branch", &"push"]).query(query);
        self.parse(self.send(request).await?).await
    }

    /// A Git bundle of the branch's own commits, relayed from the machine that has them.
    pub async fn bundle(
        &self,
        issue: &str,
        query: &BranchQuery,
    ) -> Result<impl Stream<Item = Result<Bytes>> + use<>> {
        self.download(self.request(Method::GET, &[&"issues", &issue, &"branch", &"bundle"]).query(query))
            .await
    }

    pub async fn output(
        &self,
        run: RunId,
        query: &OutputQuery,
    ) -> Result<impl Stream<Item = Result<Bytes>> + use<>> {
        self.download(self.request(Method::GET, &[&"tasks", &run, &"output"]).query(query)).await
    }
}

impl Client {
    async fn page<T: DeserializeOwned>(
        &self,
        path: Path<'_>,
        query: &impl Serialize,
        flag: &str,
    ) -> Result<Page<T>> {
        let response = self.send(self.timed(Method::GET, path).query(query)).await?;
        let truncated = response.headers().contains_key(flag);
        Ok(Page { items: self.parse(response).await?, truncated })
    }

    async fn download(
        &self,
        request: reqwest::RequestBuilder,
    ) -> Result<impl Stream<Item = Result<Bytes>> + use<>> {
        let server = self.server.clone();
        Ok(self.send(request).await?.bytes_stream().map_err(move |source| Error::network(&server, source)))
    }
}
