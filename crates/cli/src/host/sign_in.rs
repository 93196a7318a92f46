//! The ways in that the operator has set up. They hold secrets, so they are not flags.

use anyhow::{Context, Result, ensure};
use ipnet::IpNet;
use muster_server::{Provider, Smtp};

use crate::env::{self, Variable};

#[derive(Default)]
pub struct SignIn {
    pub smtp: Option<Smtp>,
    pub oidc: Option<Provider>,
    pub open_domains: Vec<String>,
    pub trusted_proxies: Vec<IpNet>,
}

impl SignIn {
    pub fn from_environment() -> Result<Self> {
        let smtp =
            env::SMTP_URL.secret()?.map(|url| Smtp::new(&url, &needed(&env::MAIL_FROM, &env::SMTP_URL)?));
        let oidc = env::OIDC_ISSUER.get().map(|issuer| {
            let client_id = needed(&env::OIDC_CLIENT_ID, &env::OIDC_ISSUER)?;
            Provider::new(&issuer, client_id, env::OIDC_CLIENT_SECRET.secret()?, env::OIDC_NAME.get())
        });
        let ways = Self {
            smtp: smtp.transpose().context("cannot set up mail")?,
            oidc: oidc.transpose().context("cannot set up OpenID Connect")?,
            open_domains: env::SIGN_UP_DOMAINS.list(parse_domain)?,
            trusted_proxies: env::TRUSTED_PROXIES.list(parse_network)?,
        };
        ensure!(
            ways.open_domains.is_empty() || ways.smtp.is_some() || ways.oidc.is_some(),
            "{} needs {} or {}, by which people prove their address",
            env::SIGN_UP_DOMAINS.name,
            env::SMTP_URL.name,
            env::OIDC_ISSUER.name
        );
        Ok(ways)
    }
}

fn needed(variable: &Variable, by: &Variable) -> Result<String> {
    variable.get().with_context(|| format!("{} needs {}", by.name, variable.name))
}

fn parse_domain(text: &str) -> Result<String> {
    let domain = text.trim_start_matches('@').to_lowercase();
    let plain = !domain.is_empty() && domain.chars().all(|c| c.is_alphanumeric() || "-.".contains(c));
    ensure!(plain, "`{text}` is not a domain such as example.com");
    Ok(domain)
}

fn parse_network(text: &str) -> Result<IpNet> {
    let network = text.parse().ok().or_else(|| text.parse::<std::net::IpAddr>().ok().map(IpNet::from));
    network.with_context(|| format!("`{text}` is not an address or a network such as 10.0.0.0/8"))
}
