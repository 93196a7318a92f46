//! The team that tries Muster: its owner's computer, a spare one, and a repository on Gitea.

use std::fs::File;

use muster_api::*;
use muster_testkit::forges::{Forge, Gitea};
use muster_testkit::{AgentCli, Computer, Model, NOBODY, Output, Repo, Service, is_root, write};
use serde::de::DeserializeOwned;

use crate::flow::MUSTER;

/// The repository's `AGENTS.md`, with marks that a careless copy would change.
pub const RULES: &str = "# Rules\n\n- Money is in whole cents — never a `float`.  \n\t- Keep <b> & \"«§4»\".";

pub struct Acme {
    _daemon: Service,
    _up: Service,
    /// Claude Code, on the owner's computer.
    pub builder: Teammate,
    /// Codex, on the spare computer.
    pub fixer: Teammate,
    pub gitea: Gitea,
}

/// An agent, with the computer that it works on and the clone that a person keeps there.
pub struct Teammate {
    pub name: &'static str,
    pub model: Model,
    pub computer: Computer,
    pub working_copy: Repo,
    cli: AgentCli,
}

impl Teammate {
    fn new(name: &'static str, cli: AgentCli, mut computer: Computer, gitea: &Gitea) -> Self {
        let (model, working_copy) = (Model::start(), Repo::clone_of(&gitea.git_url()));
        computer.home.install(cli, &model);
        write(&computer.home.path().join(".gitconfig"), &gitea.git_config());
        write(&working_copy.path().join("price"), "an edit that is not committed\n");
        Self { name, model, computer, working_copy, cli }
    }

    pub fn branch(&self, issue: &str) -> String {
        format!("agent/{}/{issue}", self.name).to_lowercase()
    }

    /// What the commands of its latest conversation printed.
    pub fn last_results(&self) -> String {
        self.model.turns().pop().unwrap().tool_results().concat()
    }
}

impl Acme {
    pub async fn sets_up() -> Self {
        let gitea = Gitea::with_files(&[("AGENTS.md", RULES), ("price", "1\n")]).await;
        let builder = Teammate::new("Builder", AgentCli::Claude, Computer::new(MUSTER), &gitea);
        let mut fixer = Teammate::new("Fixer", AgentCli::Codex, Computer::unprivileged(MUSTER), &gitea);
        fixer.working_copy = fixer.working_copy.unprivileged();

        let up = builder.computer.up(&["--allow-git-host", "127.0.0.1"]).await;
        let daemon = join(&fixer.computer, &builder.computer.run(&["machine", "add"]).await);
        let acme = Self { _daemon: daemon, _up: up, builder, fixer, gitea };

        acme.muster(&["project", "create", "--title", "Shop", "--repo", &acme.gitea.git_url()]).await;
        acme.connect_gitea().await;
        for Teammate { name, cli, .. } in acme.agents() {
            acme.builder.computer.team().runtime(cli.name()).await;
            acme.muster(&["agent", "create", "--name", name, "--runtime", cli.name()]).await;
        }
        acme
    }

    async fn connect_gitea(&self) {
        let GitCredentials::Token { token } = self.gitea.connection().credentials else { unreachable!() };
        let (owner, url) = (&self.builder.computer, &self.gitea.url);
        let file = owner.home.path().join("token");
        write(&file, token.expose());
        let mut add = owner.command(&["git-host", "add", "gitea", "--url", url]);
        add.stdin(File::open(file).unwrap());
        let added = Output::of(add).await;
        assert_eq!(added.code, Some(0), "{added:?}");
    }

    pub fn agents(&self) -> [&Teammate; 2] {
        [&self.builder, &self.fixer]
    }

    /// Runs a command as the owner.
    pub async fn muster(&self, arguments: &[&str]) -> String {
        self.builder.computer.run(arguments).await
    }

    pub async fn json<T: DeserializeOwned>(&self, arguments: &[&str]) -> T {
        self.builder.computer.json(arguments).await
    }

    /// Invites a person, and gives their computer, signed in.
    pub async fn hire(&self, name: &str, role: &str) -> Computer {
        let address = format!("{}@example.com", name.to_lowercase());
        let link = self.muster(&["workspace", "member", "invite", &address, "--role", role]).await;

        // What they do in a browser: follow the link and make a token.
        let code = link.trim().split_once("/invite#").unwrap().1.into();
        let form = SignUp { code, name: name.into(), password: "a long enough password".into() };
        let browser = self.builder.computer.client();
        let session = browser.sign_up(&form).await.unwrap().token;
        let (browser, wish) =
            (browser.with_token(session), CreateToken { name: "CLI".into(), expires_in_days: None });
        let token = browser.create_token(&wish).await.unwrap().token;

        let computer = Computer::new(MUSTER);
        computer.run(&["login", "--server-url", browser.server().as_str(), "--token", token.expose()]).await;
        computer
    }

    /// Creates an issue, and gives its key.
    pub async fn assign(&self, title: &str, to: &str) -> String {
        let create = ["issue", "create", "--title", title, "--project", "Shop", "--assignee", to];
        self.json::<Issue>(&create).await.identifier
    }

    /// Watches the issue's latest run to its end, which must be a good one.
    pub async fn finished(&self, issue: &str) -> Run {
        self.muster(&["issue", "watch", issue]).await;
        self.runs(issue).await.remove(0)
    }

    /// Newest first.
    pub async fn runs(&self, issue: &str) -> Vec<Run> {
        self.json(&["issue", "runs", issue]).await
    }

    pub async fn status(&self, issue: &str) -> String {
        self.json::<Issue>(&["issue", "get", issue]).await.status
    }

    /// The issue's only one, once Muster has asked Gitea.
    pub async fn pull_request(&self, issue: &str) -> PullRequest {
        self.muster(&["git-host", "sync"]).await;
        let mut list: PullRequestList = self.json(&["issue", "pull-requests", issue]).await;
        assert_eq!(list.pull_requests.len(), 1, "{list:#?}");
        list.pull_requests.remove(0)
    }

    /// The files that any commit of a pushed branch touches.
    pub fn changes_on_gitea(&self, branch: &str) -> Vec<String> {
        let range = format!("main..origin/{branch}");
        let log = Repo::clone_of(&self.gitea.git_url()).git(&["log", "--format=", "--name-only", &range]);
        log.lines().map(str::to_owned).collect()
    }

    /// What the models say that they have been asked for.
    pub fn tokens_served(&self) -> Tokens {
        let mut sum = Tokens::default();
        self.agents().iter().for_each(|agent| sum += agent.cli.tokens(agent.model.turns().len()));
        sum
    }
}

/// Pastes the command that `muster machine add` printed, as another user.
fn join(computer: &Computer, printed: &str) -> Service {
    let pasted = printed.split_whitespace().skip(1).chain(["--foreground", "--device-name", "spare"]);
    let arguments = Vec::from_iter(pasted);
    if is_root() {
        return computer.spawn(&arguments);
    }
    // Only root can become another user, except in a namespace of one's own.
    let unshare = || {
        let mut unshare = computer.home.command("unshare");
        unshare.args([format!("--map-user={NOBODY}"), format!("--map-group={NOBODY}")]);
        unshare
    };
    muster_testkit::stdout_of(unshare().arg("true")).expect("this test needs root or user namespaces");
    Service::spawn(unshare().arg(MUSTER).args(arguments), computer.home.root().join("daemon.log"))
}
