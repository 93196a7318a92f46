//! The user's Codex settings and login, for a private home.

use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::Value;

use crate::loan::{named_lines, named_strings, read, unusable};
use crate::{LentLogin, Loan, Login, text};

/// These trust other directories, or name places and programs that a run cannot reach.
const UNUSED_SETTINGS: [&str; 5] =
    ["projects", "notify", "sqlite_home", "log_dir", "cli_auth_credentials_store"];
const FILE_SETTINGS: [&str; 2] = ["model_instructions_file", "model_catalog_json"];

pub fn loan(config: &Path) -> io::Result<Loan> {
    let path = config.join("config.toml");
    let mut table: toml::Table = read(&path)?
        .unwrap_or_default()
        .parse()
        .map_err(|error: toml::de::Error| unusable(&path, error.message()))?;
    table.retain(|key, _| !UNUSED_SETTINGS.contains(&key));
    let mut loan = Loan::default();
    for key in FILE_SETTINGS {
        if let Some(toml::Value::String(file)) = table.get_mut(key) {
            let absolute = file
                .strip_prefix("~/")
                .zip(std::env::home_dir())
                .map_or_else(|| config.join(&file), |(rest, home)| home.join(rest));
            *file = absolute.to_string_lossy().into_owned();
            loan.readable.push(absolute);
        }
    }

    let settings = serde_json::to_value(&table)?;
    let profile = &settings["profiles"][text(&settings, "profile")];
    let provider = &settings["model_providers"]
        [profile["model_provider"].as_str().unwrap_or(text(&settings, "model_provider"))];
    loan.variables.extend(provider["env_key"].as_str().map(str::to_owned));
    loan.variables
        .extend(named_strings(&provider["env_http_headers"]).into_iter().map(|(_, variable)| variable));
    // `env_key` names a secret and is none.
    loan.settings = [provider, &settings["mcp_servers"]].into_iter().flat_map(named_strings).collect();
    loan.settings.retain(|(key, _)| key != "env_key" && !key.ends_with("_env_var"));
    loan.settings.extend(
        ["openai_base_url", "chatgpt_base_url"].map(|key| (key.to_owned(), text(&settings, key).to_owned())),
    );
    if provider.is_null() || provider["requires_openai_auth"] == true {
        loan.login = Some(Login {
            original: config.join("auth.json"),
            copy: ".codex/auth.json".into(),
            refresh_window: Duration::from_mins(10),
            strip,
        });
    }

    loan.files.push((".codex/config.toml".into(), table.to_string()));
    if let Some(variables) = read(&config.join(".env"))? {
        loan.settings.extend(named_lines(&variables));
        loan.files.push((".codex/.env".into(), variables));
    }
    Ok(loan)
}

fn strip(mut auth: Value) -> Option<LentLogin> {
    if let Some(refresh_token) = auth.pointer_mut("/tokens/refresh_token") {
        *refresh_token = "".into();
    }
    let secrets = ["/OPENAI_API_KEY", "/tokens/access_token", "/tokens/id_token"];
    Some(LentLogin {
        expires: expiry(text(&auth["tokens"], "access_token")),
        secrets: secrets.iter().filter_map(|path| Some(auth.pointer(path)?.as_str()?.to_owned())).collect(),
        content: auth.to_string(),
    })
}

/// Of a JSON Web Token.
fn expiry(token: &str) -> Option<SystemTime> {
    let claims: Value =
        serde_json::from_slice(&URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?).ok()?;
    UNIX_EPOCH.checked_add(Duration::from_secs(claims["exp"].as_u64()?))
}
