//! Acting as a GitHub App: its key signs a short-lived token, which buys one for an installation.

use std::time::Duration;

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use muster_api::hosting::{Trouble, TroubleKind};
use muster_api::{Secret, Timestamp};
use rustls_pki_types::PrivateKeyDer;
use rustls_pki_types::pem::PemObject;
use serde::Deserialize;
use serde_json::json;

use super::rest::{Rest, away, unless};
use super::{Ignored, Result};

/// GitHub allows ten minutes in all, by its own clock.
const CLOCK_DRIFT: Duration = Duration::from_secs(60);
const LIFE: Duration = Duration::from_secs(8 * 60);
const WITHDRAWN: &[TroubleKind] = &[TroubleKind::Rejected, TroubleKind::Forbidden, TroubleKind::NotFound];

pub fn jwt(app_id: &str, private_key: &Secret, now: Timestamp) -> Result<Secret> {
    let key = match PrivateKeyDer::from_pem_slice(private_key.expose().as_bytes()) {
        Ok(PrivateKeyDer::Pkcs1(key)) => RsaKeyPair::from_der(key.secret_pkcs1_der()).ok(),
        Ok(PrivateKeyDer::Pkcs8(key)) => RsaKeyPair::from_pkcs8(key.secret_pkcs8_der()).ok(),
        _ => None,
    };
    let key =
        key.ok_or_else(|| away("private_key is not the text of the .pem file that GitHub gave the app"))?;
    let seconds = |time: Timestamp| jiff::Timestamp::from(time).as_second();
    let claims = json!({"iss": app_id, "iat": seconds(now - CLOCK_DRIFT), "exp": seconds(now + LIFE)});
    let signed = [json!({"alg": "RS256", "typ": "JWT"}), claims]
        .map(|it| URL_SAFE_NO_PAD.encode(it.to_string()))
        .join(".");
    let mut signature = vec![0; key.public_modulus_len()];
    key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature).map_err(away)?;
    Ok(format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature)).into())
}

pub async fn account(app: &Rest) -> Result<String> {
    #[derive(Deserialize)]
    struct App {
        slug: String,
    }
    Ok(format!("{}[bot]", app.get::<App>(&["app"], &[]).await?.slug))
}

/// The API with a token that is good for this one repository.
pub async fn installed_on(app: &Rest, app_id: &str, repository: &str) -> Result<Rest> {
    #[derive(Deserialize)]
    struct Installation {
        id: i64,
    }
    #[derive(Deserialize)]
    struct Issued {
        token: Secret,
    }
    let (owner, name) = repository.split_once('/').unwrap_or_default();
    let purpose = format!("{app_id} {repository}");
    // The app may have been removed since, and perhaps installed again.
    if let Some(known) = app.memory.token(&purpose).map(|token| app.with_token(token))
        && unless(WITHDRAWN, known.get::<Ignored>(&["repos", owner, name], &[]).await)?.is_some()
    {
        return Ok(known);
    }
    let found = app.get::<Installation>(&["repos", owner, name, "installation"], &[]).await;
    let installation = unless(&[TroubleKind::NotFound], found)?.ok_or_else(|| {
        Trouble::new(TroubleKind::Forbidden, format_args!("the app is not installed on {repository}"))
    })?;
    let place = ["app", "installations", &installation.id.to_string(), "access_tokens"];
    let Issued { token } = app.post(&place, &json!({"repositories": [name]})).await?;
    app.memory.keep_token(purpose, token.clone());
    Ok(app.with_token(token))
}
