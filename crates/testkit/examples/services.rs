//! Runs Mailpit and an OpenID Connect provider for the browser tests, until stdin closes.
//! With the argument `gitea`, it runs that instead.

use muster_testkit::forges::Gitea;
use muster_testkit::services::{Mailpit, OidcProvider};

#[tokio::main]
async fn main() -> std::io::Result<()> {
    if std::env::args().nth(1).as_deref() == Some("gitea") {
        let gitea = Gitea::start().await;
        return serve(
            serde_json::json!({ "url": gitea.url, "token": gitea.admin_token, "user": Gitea::ADMIN }),
        )
        .await;
    }
    let (mailpit, provider) = (Mailpit::start().await, OidcProvider::start().await);
    let env = serde_json::json!({
        "MUSTER_SMTP_URL": mailpit.smtp_url,
        "MUSTER_MAIL_FROM": "muster@example.com",
        "MUSTER_OIDC_ISSUER": provider.issuer,
        "MUSTER_OIDC_CLIENT_ID": OidcProvider::CLIENT_ID,
        "MUSTER_OIDC_CLIENT_SECRET": OidcProvider::CLIENT_SECRET,
    });
    serve(serde_json::json!({ "env": env, "mailpit": mailpit.api_url })).await
}

async fn serve(addresses: serde_json::Value) -> std::io::Result<()> {
    println!("{addresses}");
    tokio::io::copy(&mut tokio::io::stdin(), &mut tokio::io::sink()).await.map(drop)
}
