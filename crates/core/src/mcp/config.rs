//! One MCP server's settings, wherever they are kept.

use muster_api::daemon::{McpServer, Transport};
use muster_api::{McpConfig, McpTransport, Secret};

use crate::agents::{self, env};
use crate::{Error, Result, input};

/// CLIs make tool names and configuration keys out of it.
pub(super) fn checked_name(name: &str) -> Result<String> {
    if (1..=64).contains(&name.len()) && name.chars().all(is_name_char) {
        return Ok(name.to_owned());
    }
    Err(Error::invalid(format_args!(
        "an MCP server's name is 1 to 64 letters, digits, hyphens and underscores, not {:?}",
        input::clip(name, 70)
    )))
}

/// `stored` gives the settings that these replace, for the values that are kept.
pub(super) fn checked(mut config: McpConfig, stored: impl Fn() -> Result<McpConfig>) -> Result<McpConfig> {
    let transport = transport(&config);
    let is_mixed = match transport {
        McpTransport::Stdio => config.command.is_none() || !config.headers.is_empty(),
        McpTransport::Http => config.command.is_some() || !config.args.is_empty() || !config.env.is_empty(),
    };
    if is_mixed || config.transport.is_some_and(|stated| stated != transport) {
        return Err(Error::invalid(
            "an MCP server has either a command, with args and env (type stdio), or a url, with headers (type http)",
        ));
    }
    config.command = config.command.map(|command| input::line("command", &command, 1_000)).transpose()?;
    config.url = config.url.map(|url| checked_url(&url)).transpose()?;
    config.args = agents::arguments("args", config.args)?.into_inner();
    if config.args.iter().any(|arg| arg.contains(Secret::REFERENCE)) {
        return Err(Error::invalid("args: every process on a machine can read them; put the secret in env"));
    }
    config.env.keys().try_for_each(|name| env::check_name("env", name))?;
    env::settle_values("env", &mut config.env, || Ok(stored()?.env))?;
    env::settle_values("headers", &mut config.headers, || Ok(stored()?.headers))?;
    for (name, value) in &config.headers {
        if !(1..=200).contains(&name.len())
            || !name.chars().all(is_name_char)
            || value.expose().contains(['\r', '\n'])
        {
            let name = input::clip(name, 40);
            return Err(Error::invalid(format_args!(
                "headers: {name:?} needs a header's name and a value of one line"
            )));
        }
    }
    Ok(McpConfig { transport: Some(transport), ..config })
}

pub(super) fn transport(config: &McpConfig) -> McpTransport {
    if config.url.is_some() { McpTransport::Http } else { McpTransport::Stdio }
}

pub(super) fn masked(mut config: McpConfig) -> McpConfig {
    config.env.values_mut().chain(config.headers.values_mut()).for_each(|value| *value = Secret::KEPT.into());
    config
}

pub(super) fn ordered(name: String, config: McpConfig) -> McpServer {
    let McpConfig { command, args, env, url, headers, .. } = config;
    let transport = match url {
        Some(url) => Transport::Http { url: url.into(), headers },
        None => Transport::Stdio { command: command.unwrap_or_default(), args, env },
    };
    McpServer { name, transport }
}

fn checked_url(url: &str) -> Result<String> {
    let url = input::line("url", url, input::URL_CHARS)?;
    if url::Url::parse(&url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
        return Ok(url);
    }
    Err(Error::invalid("url must be an http or https address"))
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}
