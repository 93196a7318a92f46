//! Runs Mailpit and an OpenID Connect provider for the browser tests, until stdin closes.

use muster_testkit::services::{Mailpit, OidcProvider};

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let (mailpit, provider) = (Mailpit::start().await, OidcProvider::start().await);
    let env = serde_json::json!({
        "MUSTER_SMTP_URL": mailpit.smtp_url,
        "MUSTER_MAIL_FROM": "muster@example.com",
        "MUSTER_OIDC_ISSUER": provider.issuer,
        "MUSTER_OIDC_CLIENT_ID": OidcProvider::CLIENT_ID,
        "MUSTER_OIDC_CLIENT_SECRET": OidcProvider::CLIENT_SECRET,
    });
    println!("{}", serde_json::json!({ "env": env, "mailpit": mailpit.api_url }));
    tokio::io::copy(&mut tokio::io::stdin(), &mut tokio::io::sink()).await.map(drop)
}
