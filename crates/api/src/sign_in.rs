//! The ways to sign in.

use serde::{Deserialize, Serialize, Serializer};
use utoipa::ToSchema;

use crate::{Secret, Timestamp, TokenId};

keyword! {
    pub enum SignInMethod { Password, Email, Oidc, Link, Invitation }
}

/// What this server offers besides passwords.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SignInMethods {
    /// Whether it can send mail.
    pub email: bool,
    /// The name of its OpenID Connect provider.
    pub oidc: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PasswordSignIn {
    pub email: String,
    #[serde(serialize_with = "Secret::reveal")]
    pub password: Secret,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SetPassword {
    /// Not needed if there is none, or within 15 minutes of signing in by email or a provider.
    #[serde(default, serialize_with = "reveal_if_any")]
    pub current_password: Option<Secret>,
    /// 10 to 256 characters.
    #[serde(serialize_with = "Secret::reveal")]
    pub new_password: Secret,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RequestCode {
    pub email: String,
}

/// Ties the second step of a sign-in to the browser that took the first, which keeps it.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Challenge {
    #[serde(serialize_with = "Secret::reveal")]
    pub challenge: Secret,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AnswerChallenge {
    #[serde(serialize_with = "Secret::reveal")]
    pub challenge: Secret,
    /// The digits in the email.
    #[serde(serialize_with = "Secret::reveal")]
    pub code: Secret,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct OidcStart {
    /// Where to send the browser. It comes back to `/sign-in/oidc`.
    pub url: String,
    #[serde(serialize_with = "Secret::reveal")]
    pub challenge: Secret,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OidcFinish {
    #[serde(serialize_with = "Secret::reveal")]
    pub challenge: Secret,
    #[serde(serialize_with = "Secret::reveal")]
    pub code: Secret,
    pub state: String,
}

/// Shows that its holder has an email address. It is good once, for 15 minutes.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AddressProof {
    #[serde(serialize_with = "Secret::reveal")]
    pub proof: Secret,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ProofSignIn {
    #[serde(serialize_with = "Secret::reveal")]
    pub proof: Secret,
    /// After 409 `address_unconfirmed`: the password of the account that has the address.
    #[serde(default, serialize_with = "reveal_if_any")]
    pub password: Option<Secret>,
    /// After 409 `address_unconfirmed`: that account is someone else's.
    #[serde(default)]
    pub new_account: bool,
}

/// A browser that is signed in.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct BrowserSession {
    pub id: TokenId,
    pub user_agent: String,
    /// Where it signed in from.
    pub ip: String,
    pub method: SignInMethod,
    /// Whether it is the one that asked.
    pub current: bool,
    pub created_at: Timestamp,
}

fn reveal_if_any<S: Serializer>(secret: &Option<Secret>, serializer: S) -> Result<S::Ok, S::Error> {
    secret.as_ref().map(Secret::expose).serialize(serializer)
}
