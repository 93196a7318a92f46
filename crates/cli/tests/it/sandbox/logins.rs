//! The user's CLI works in a run as they set it up.

use std::path::PathBuf;

use muster_testkit::{AgentCli, Gate, Model, Output, Step, write};
use serde_json::json;

use super::issuer::{Issuer, access_token, refresh_token, token};
use super::{Desk, works};

const LONG_AGO: i64 = 1_700_000_000;

struct Subscriber {
    desk: Desk,
    cli: AgentCli,
    model: Model,
    issuer: Issuer,
}

impl Subscriber {
    /// Signed in with a file whose access token has expired.
    fn new(cli: AgentCli) -> Self {
        let (mut desk, model) = (Desk::new(), Model::start());
        let certificate = desk.path("issuer.pem");
        let issuer = Issuer::start(&certificate);
        let home = &mut desk.computer.home;
        home.install(cli, &model);
        for (name, value) in [
            ("ANTHROPIC_API_KEY", ""),
            ("OPENAI_API_KEY", ""),
            ("HTTPS_PROXY", &issuer.url),
            ("NO_PROXY", "127.0.0.1"),
            ("NODE_EXTRA_CA_CERTS", certificate.to_str().unwrap()),
            ("CODEX_REFRESH_TOKEN_URL_OVERRIDE", &issuer.url),
        ] {
            home.set_env(name, value);
        }
        if cli == AgentCli::Codex {
            let config = std::fs::read_to_string(desk.path(".codex/config.toml")).unwrap();
            let config = config.replace("env_key = \"OPENAI_API_KEY\"", "requires_openai_auth = true");
            desk.put(".codex/config.toml", &format!("chatgpt_base_url = \"{}\"\n{config}", issuer.url));
        }
        let subscriber = Self { desk, cli, model, issuer };
        subscriber.sign_in(&token("expired", LONG_AGO), LONG_AGO);
        subscriber
    }

    fn login_file(&self) -> &'static str {
        match self.cli {
            AgentCli::Claude => ".claude/.credentials.json",
            _ => ".codex/auth.json",
        }
    }

    fn sign_in(&self, access: &str, expires: i64) -> PathBuf {
        let refresh = refresh_token(0);
        let login = match self.cli {
            AgentCli::Claude => json!({"claudeAiOauth": {
                "accessToken": access, "refreshToken": refresh, "expiresAt": expires * 1000,
                "scopes": ["user:inference", "user:profile"], "subscriptionType": "max",
            }}),
            _ => json!({
                "auth_mode": "chatgpt", "last_refresh": jiff::Timestamp::now(),
                "tokens": {
                    "id_token": access, "access_token": access, "refresh_token": refresh,
                    "account_id": "account",
                },
            }),
        };
        self.desk.put(self.login_file(), &login.to_string())
    }

    fn tokens_sent_to_the_model(&self) -> Vec<String> {
        let turns = self.model.turns().into_iter();
        turns.map(|turn| turn.headers["authorization"].to_str().unwrap().replace("Bearer ", "")).collect()
    }
}

async fn three_runs_get_through_an_expired_token(cli: AgentCli) {
    let user = Subscriber::new(cli);
    let all_running = Gate::default();
    let show_login = Step::shell(format!("cat ~/{}", user.login_file()));
    user.model.script("Look around", [Step::hold(&all_running), show_login, Step::say("Seen.")]);
    user.model.script("Still there", [Step::say("Still here.")]);
    let _up = user.desk.computer.up(&[]).await;
    let team = user.desk.computer.team();
    let agent = team.agent("Builder", cli.name()).await;
    let assign = |title| team.assign(title, &agent, None);
    let keys = tokio::join!(assign("Look around 1"), assign("Look around 2"), assign("Look around 3"));
    muster_testkit::eventually("three requests", async || (user.model.turns().len() == 3).then_some(()))
        .await;
    all_running.open();

    // Codex refreshes once on finding the token expired, and once more for being asked to.
    let refreshes = if cli == AgentCli::Codex { 2 } else { 1 };
    for key in <[String; 3]>::from(keys) {
        let run = team.completed(&key, 1).await;
        let shown: String = team.steps(&run).await.into_iter().filter_map(|step| step.output).collect();
        assert!(shown.contains("[REDACTED]") && !shown.contains(&access_token(refreshes)), "{shown}");
    }
    let seen_by_runs = user.model.turns();
    assert!(seen_by_runs.iter().any(|turn| turn.contains(&access_token(refreshes))));
    assert!(seen_by_runs.iter().all(|turn| !turn.contains("made-up-refresh-token")));

    let own = works(Output::of(user.desk.computer.home.bare(cli, "Still there")).await);
    assert!(own.contains("Still here."), "{own}");
    assert_eq!(user.issuer.presented(), (0..refreshes).map(refresh_token).collect::<Vec<_>>());
    assert_eq!(user.tokens_sent_to_the_model(), vec![access_token(refreshes); 7]);
    assert!(
        std::fs::read_to_string(user.desk.path(user.login_file()))
            .unwrap()
            .contains(&refresh_token(refreshes))
    );
}

#[tokio::test]
async fn three_runs_of_claude_get_through_an_expired_token() {
    three_runs_get_through_an_expired_token(AgentCli::Claude).await;
}

#[tokio::test]
async fn three_runs_of_codex_get_through_an_expired_token() {
    three_runs_get_through_an_expired_token(AgentCli::Codex).await;
}

#[tokio::test]
async fn a_turn_whose_token_is_rejected_goes_on_with_a_new_one() {
    let user = Subscriber::new(AgentCli::Codex);
    user.sign_in(&access_token(0), 0);
    user.model.script("Look around", [Step::shell("true"), Step::error(401)]);
    user.model.script("Go on.", [Step::say("Went on.")]);
    let _up = user.desk.computer.up(&[]).await;
    let team = user.desk.computer.team();
    let key = team.assign("Look around", &team.agent("Builder", "codex").await, None).await;

    let run = team.completed(&key, 1).await;
    assert_eq!(run.usage[0].tokens, AgentCli::Codex.tokens(2));
    assert_eq!(user.tokens_sent_to_the_model().pop().unwrap(), access_token(1));
    assert!(user.model.turns().pop().unwrap().contains("Look around"));
}

#[tokio::test]
async fn settings_skills_and_keys_come_from_the_users_configuration() {
    for cli in AgentCli::CLAUDE_AND_CODEX {
        let (mut desk, model) = (Desk::new(), Model::start());
        model.script("", [Step::say("Yes.")]);
        desk.computer.home.install(cli, &model);
        let skill = desk
            .put("dotfiles/pricing/SKILL.md", "---\nname: own-pricing\ndescription: Prices.\n---\nRound.\n");
        let config = desk.path(&format!(".{}", cli.name()));
        std::fs::create_dir_all(config.join("skills")).unwrap();
        std::os::unix::fs::symlink(skill.parent().unwrap(), config.join("skills/own-pricing")).unwrap();
        let arguments: &[&str] = match cli {
            AgentCli::Claude => {
                write(&config.join("CLAUDE.md"), "My own rule.");
                desk.put(".vault/key", "key-from-the-settings\n");
                let settings =
                    json!({"apiKeyHelper": "cat ~/.vault/key", "env": {"ANTHROPIC_BASE_URL": model.url()}});
                write(&config.join("settings.json"), &format!("\u{feff}{settings}"));
                desk.computer.home.set_env("ANTHROPIC_API_KEY", "");
                desk.computer.home.set_env("ANTHROPIC_BASE_URL", format!("{}/wrong", model.url()));
                &["claude", "-p", "Hello"]
            }
            _ => {
                write(&config.join("AGENTS.md"), "My own rule.");
                let settings = std::fs::read_to_string(config.join("config.toml")).unwrap();
                write(&config.join("config.toml"), &settings.replace("OPENAI_API_KEY", "GATEWAY_KEY"));
                desk.computer.home.set_env("GATEWAY_KEY", "key-from-the-settings");
                &["codex", "exec", "--skip-git-repo-check", "Hello"]
            }
        };
        let mut command = desk.computer.command(&[&["sandbox", "run", "--strict", "--"], arguments].concat());
        command.current_dir(desk.path("shop"));
        works(Output::of(command).await);

        let request = model.turns().remove(0);
        assert!(!request.path.contains("wrong"));
        assert_eq!(request.headers["authorization"], "Bearer key-from-the-settings");
        assert!(request.contains("My own rule.") && request.contains("own-pricing"), "{cli:?}");
    }
}

#[tokio::test]
async fn a_token_that_runs_out_during_a_turn_is_replaced_in_the_runs_home() {
    let user = Subscriber::new(AgentCli::Claude);
    user.sign_in(&access_token(0), 4_000_000_000);
    let begun = Gate::default();
    let wait = format!("until grep -q {} ~/{}; do sleep 0.1; done", access_token(1), user.login_file());
    user.model.script("Look around", [Step::hold(&begun), Step::shell(wait), Step::say("Seen.")]);
    let _up = user.desk.computer.up(&[]).await;
    let team = user.desk.computer.team();
    let key = team.assign("Look around", &team.agent("Builder", "claude").await, None).await;
    begun.reached().await;
    user.sign_in(&access_token(0), LONG_AGO);
    begun.open();

    team.completed(&key, 1).await;
    assert_eq!(user.tokens_sent_to_the_model(), [access_token(0), access_token(1)]);
}
