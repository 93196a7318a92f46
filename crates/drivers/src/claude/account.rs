//! The user's Claude Code settings and login, for a private home.

use std::io;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Map, Value, json};

use crate::loan::{named_strings, read, unusable};
use crate::{Account, LentLogin, Loan, Login, text};

/// The rest of `.claude.json` is the user's history, and servers with their secrets.
const ACCOUNT_KEYS: [&str; 5] =
    ["primaryApiKey", "customApiKeyResponses", "oauthAccount", "userID", "hasCompletedOnboarding"];
/// Hooks do not run, and Claude Code's own sandbox cannot start inside another.
const UNUSED_SETTINGS: [&str; 3] = ["hooks", "statusLine", "sandbox"];
/// A variable that chooses a cloud as the provider, and the variables that the cloud needs.
const CLOUDS: [(&str, &[&str]); 3] = [
    ("CLAUDE_CODE_USE_BEDROCK", &["AWS_*"]),
    ("CLAUDE_CODE_USE_VERTEX", &["CLOUD_ML_REGION", "VERTEX_*", "GOOGLE_*", "GCLOUD_PROJECT"]),
    ("CLAUDE_CODE_USE_FOUNDRY", &["AZURE_*"]),
];
const INSTEAD_OF_LOGIN: [&str; 3] = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"];

pub fn loan(account: Account<'_>, config: &Path) -> io::Result<Loan> {
    let mut loan = Loan::default();
    let mut settings = object(&config.join("settings.json"))?;
    settings.retain(|key, _| !UNUSED_SETTINGS.contains(&key.as_str()));
    if let Some(Value::String(helper)) = settings.get_mut("apiKeyHelper") {
        let command = std::mem::replace(helper, "cat \"$HOME/.claude/lent-key\"".to_owned());
        loan.key_command = Some((command, ".claude/lent-key".into()));
    }
    let moved = account.env.get("CLAUDE_CONFIG_DIR").is_some_and(|path| !path.is_empty());
    let mut state = object(&if moved { config } else { account.home }.join(".claude.json"))?;
    state.retain(|key, _| ACCOUNT_KEYS.contains(&key.as_str()));

    let (settings, state) = (Value::Object(settings), Value::Object(state));
    let is_set = |name: &str| {
        let value = settings["env"][name].as_str().or(account.env.get(name).map(String::as_str));
        !matches!(value, None | Some("" | "0" | "false"))
    };
    let clouds = CLOUDS.iter().filter(|(switch, _)| is_set(switch));
    loan.variables =
        clouds.flat_map(|(_, variables)| variables.iter().map(|&name| name.to_owned())).collect();
    if loan.variables.is_empty() && loan.key_command.is_none() && !INSTEAD_OF_LOGIN.into_iter().any(is_set) {
        loan.login = Some(Login {
            original: config.join(".credentials.json"),
            copy: ".claude/.credentials.json".into(),
            // It refreshes only in the last five minutes.
            refresh_window: Duration::from_secs(280),
            strip,
        });
    }
    loan.settings = named_strings(&settings["env"]);
    loan.settings.push(("API_KEY".to_owned(), text(&state, "primaryApiKey").to_owned()));
    loan.files = vec![
        (".claude/settings.json".into(), settings.to_string()),
        (".claude.json".into(), state.to_string()),
    ];
    Ok(loan)
}

fn strip(mut credentials: Value) -> Option<LentLogin> {
    let mut login = credentials.get_mut("claudeAiOauth")?.take();
    let access_token = login["accessToken"].as_str()?.to_owned();
    login["refreshToken"] = Value::Null;
    Some(LentLogin {
        expires: login["expiresAt"]
            .as_u64()
            .and_then(|millis| UNIX_EPOCH.checked_add(Duration::from_millis(millis))),
        secrets: vec![access_token],
        content: json!({"claudeAiOauth": login}).to_string(),
    })
}

fn object(path: &Path) -> io::Result<Map<String, Value>> {
    let text = read(path)?.filter(|text| !text.trim().is_empty());
    text.map_or(Ok(Map::new()), |text| serde_json::from_str(&text).map_err(|error| unusable(path, error)))
}
