//! The ID tokens of providers that depart from the usual.

use muster_api::OidcFinish;
use muster_integrations::oidc::Provider;
use muster_testkit::services::OidcProvider;
use url::Url;

#[tokio::test]
async fn each_vendors_way_to_vouch_for_an_address_is_understood() {
    let service = OidcProvider::start().await;
    let (id, secret) = (OidcProvider::CLIENT_ID.to_owned(), Some(OidcProvider::CLIENT_SECRET.into()));
    let provider = Provider::new(&service.issuer, id, secret, None).unwrap();
    let back: Url = "http://127.0.0.1/sign-in/oidc".parse().unwrap();
    let sign_in = async |email: &str| {
        let start = provider.start(back.clone()).await.unwrap();
        let query = service.sign_in(&start.url, email).await;
        let (code, state) = (query["code"].as_str().into(), query["state"].clone());
        let answer = OidcFinish { challenge: start.challenge, code, state };
        provider
            .finish(back.clone(), &answer)
            .await
            .map(|person| person.email)
            .map_err(|it| format!("{it:#}"))
    };
    for vendor in ["okta", "entra", "auth0", "zitadel"] {
        let (ada, other) = (format!("ada@{vendor}.test"), format!("unverified@{vendor}.test"));
        assert_eq!(sign_in(&ada).await, Ok(ada));
        assert_eq!(sign_in(&other).await, Err(format!("it has not verified {other}")));
    }
    assert_eq!(sign_in("ada@elsewhere.test").await.unwrap_err(), "its ID token was issued to another client");
}
