//! The settings and login of a CLI whose row says all that is needed, for a private home.

use std::io;
use std::time::Duration;

use serde_json::Value;

use crate::loan::{named_lines, named_strings, read};
use crate::{Account, Cli, LentLogin, Loan, Login};

const VENDOR_VARIABLES: &str = "\
    ANTHROPIC_API_KEY ANTHROPIC_BASE_URL OPENAI_API_KEY OPENAI_BASE_URL AZURE_OPENAI_* GEMINI_API_KEY \
    GOOGLE_GENERATIVE_AI_API_KEY OPENROUTER_API_KEY DEEPSEEK_API_KEY XAI_API_KEY GROQ_API_KEY MISTRAL_API_KEY \
    CEREBRAS_API_KEY TOGETHER_API_KEY FIREWORKS_API_KEY MOONSHOT_API_KEY KIMI_API_KEY MINIMAX_API_KEY \
    ZAI_API_KEY DASHSCOPE_API_KEY";

pub fn loan(cli: &Cli, account: Account<'_>) -> io::Result<Loan> {
    let mut loan = Loan::default();
    if cli.is_vendor_neutral {
        loan.variables.extend(VENDOR_VARIABLES.split_whitespace().map(str::to_owned));
    }
    for (place, original) in cli.copied.iter().map(|path| cli.locate(account, path)) {
        let Some(text) = read(&original)? else { continue };
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        loan.variables.extend(words.filter(|word| word.ends_with("_API_KEY")).map(str::to_owned));
        match serde_json::from_str(&text) {
            Ok(json) => loan.settings.extend(named_strings(&json)),
            Err(_) => loan.settings.extend(named_lines(&text)),
        }
        loan.files.push((place, text));
    }
    // Such a value names a secret and is none.
    loan.settings.retain(|(_, value)| !value.contains("_API_KEY"));

    if let Some((copy, original)) = cli.login.map(|path| cli.locate(account, path)) {
        let saved = read(&original).ok().flatten().and_then(|text| serde_json::from_str(&text).ok());
        if saved.as_ref().map_or_else(|| original.exists(), is_refreshed) {
            loan.withheld = Some(original.clone());
        }
        loan.login = Some(Login { original, copy, refresh_window: Duration::ZERO, strip: only_keys });
    }
    Ok(loan)
}

/// Nothing can make these CLIs refresh a login outside a turn, so only what never expires is lent.
fn only_keys(mut logins: Value) -> Option<LentLogin> {
    let by_provider = logins.as_object_mut().filter(|fields| fields.values().all(Value::is_object))?;
    by_provider.retain(|_, login| !is_refreshed(login));
    let secrets = named_strings(&logins).into_iter().filter(|(name, _)| name == "key" || name == "token");
    Some(LentLogin {
        secrets: secrets.map(|(_, key)| key).collect(),
        expires: None,
        content: logins.to_string(),
    })
}

fn is_refreshed(login: &Value) -> bool {
    named_strings(login).iter().any(|(name, _)| name.starts_with("refresh"))
}
