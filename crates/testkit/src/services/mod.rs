//! Real outside services on loopback, pinned and installed on first use.

mod mailpit;
mod oidc;

pub use self::mailpit::{Mail, Mailpit};
pub use self::oidc::OidcProvider;

pub(crate) fn http() -> reqwest::Client {
    let direct = reqwest::Client::builder().no_proxy().tls_certs_only([]);
    direct.redirect(reqwest::redirect::Policy::none()).build().unwrap()
}
