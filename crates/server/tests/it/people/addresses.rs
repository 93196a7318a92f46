//! Proving an address, with a real mail server and a real OpenID Connect provider.

use muster_server::{Provider, Smtp};
use muster_testkit::limit;
use muster_testkit::services::{Mail, Mailpit, OidcProvider};

use super::*;

on_both_databases!(
    a_mailed_code_or_link_signs_in_once,
    a_proof_does_not_lead_into_an_account_made_in_wait,
    an_open_domain_needs_a_proven_address,
    mail_waits_for_its_server,
    a_provider_signs_in_verified_people,
);

const ADA: &str = "ada@example.com";

async fn with_mail(world: &World, smtp_url: &str) -> World {
    let smtp = Smtp::new(&smtp_url.into(), "Muster <muster@example.com>").unwrap();
    world.with(|config| (config.smtp, config.open_domains) = (Some(smtp), vec!["open.example".into()])).await
}

fn link_in(mail: &Mail) -> Secret {
    code_of(&mail.text.lines().find(|line| line.starts_with("http")).unwrap().into())
}

fn code_in(mail: &Mail) -> &str {
    mail.text.split(['.', ' ']).find(|word| word.parse::<u32>().is_ok()).unwrap()
}

impl Browser<'_> {
    async fn ask_for_code(&self, email: &str) -> (u16, Value) {
        self.post("/api/auth/codes", json!({ "email": email })).await
    }

    async fn answer(&self, asked: &Value, code: &str) -> (u16, Value) {
        self.post("/api/auth/codes/check", json!({ "challenge": asked["challenge"], "code": code })).await
    }

    async fn mailed_proof(&self, mailpit: &Mailpit, email: &str) -> String {
        self.ask_for_code(email).await;
        link_in(&mailpit.take(email).await).expose().to_owned()
    }

    async fn redeem(&self, proof: &str) -> (u16, Value) {
        self.post("/api/auth/proof", json!({ "proof": proof })).await
    }
}

async fn a_mailed_code_or_link_signs_in_once(world: World) {
    assert_eq!(Browser::new(&world).ask_for_code(ADA).await.1["code"], "no_mail");
    let mailpit = Mailpit::start().await;
    let world = with_mail(&world, &mailpit.smtp_url).await;
    let browser = Browser::new(&world);
    invite(&world.owner, ADA, Role::Member).await.unwrap();
    let invitation = mailpit.take(ADA).await;
    assert_eq!(invitation.subject, "Owner invited you to the Muster workspace");
    let ada = sign_up(&world, &link_in(&invitation), PASSWORD).await.unwrap().user;
    assert!(ada.email_verified);

    assert_eq!(browser.ask_for_code("nobody@example.com").await.0, 201);
    let (asked, mail) = (browser.ask_for_code(ADA).await.1, mailpit.take(ADA).await);
    assert!(mailpit.unread("nobody@example.com").await.is_empty());
    assert_eq!(browser.answer(&json!({ "challenge": "another" }), code_in(&mail)).await.0, 400);
    let proof = browser.answer(&asked, &format!(" {}\n", code_in(&mail))).await.1;
    let signed_in = session(browser.post("/api/auth/proof", proof.clone()).await);
    assert_eq!(signed_in.user.id, ada.id);
    assert_eq!(browser.post("/api/auth/proof", proof).await.0, 400);
    assert_eq!(browser.answer(&asked, code_in(&mail)).await.0, 400);
    assert_eq!(browser.redeem(link_in(&mail).expose()).await.0, 400);
    let forgotten = json!({ "new_password": "a new one, without the old" });
    let hers = browser.clone().signed_in(&signed_in.token);
    assert_eq!(hers.send(Method::PUT, "/api/me/password", forgotten).await.0, 204);

    let (asked, mail) = (browser.ask_for_code(ADA).await.1, mailpit.take(ADA).await);
    for _ in 0..limit("Answers to one code") {
        assert_eq!(browser.answer(&asked, "1").await.0, 400);
    }
    assert_eq!(browser.answer(&asked, code_in(&mail)).await.0, 429);
    let most = limit("Emailed codes for one address from one source");
    for n in 2..=most {
        assert_eq!(browser.ask_for_code(ADA).await.0, if n < most { 201 } else { 429 });
    }
    assert_eq!(session(browser.redeem(link_in(&mail).expose()).await).user.id, ada.id);

    let code = invite(&neighbour(&world).await, ADA, Role::Member).await.unwrap();
    assert_eq!(refusal(sign_up(&world, &code, "the neighbour's choice").await), 409);
}

async fn a_proof_does_not_lead_into_an_account_made_in_wait(world: World) {
    let code = invite(&neighbour(&world).await, ADA, Role::Member).await.unwrap();
    let in_wait = sign_up(&world, &code, "the neighbour's choice").await.unwrap();
    let bo = world.client(&world.person("bo", Some(Role::Member)).await);
    invite(&world.owner, ADA, Role::Admin).await.unwrap();
    let mailpit = Mailpit::start().await;
    let world = with_mail(&world, &mailpit.smtp_url).await;
    let browser = Browser::new(&world);

    let proof = browser.mailed_proof(&mailpit, ADA).await;
    assert_eq!(browser.redeem(&proof).await.1["code"], "address_unconfirmed");
    let ada = session(browser.post("/api/auth/proof", json!({ "proof": proof, "new_account": true })).await);
    assert_ne!(ada.user.id, in_wait.user.id);
    assert_eq!(browser.clone().signed_in(&in_wait.token).get("/api/invitations").await, json!([]));
    let received = browser.clone().signed_in(&ada.token).get("/api/invitations").await;
    let invitation = AcceptInvitation::Id(received[0]["id"].as_str().unwrap().parse().unwrap());
    assert_eq!(refusal(world.client(&in_wait.token).accept_invitation(&invitation).await), 404);
    assert_eq!(world.client(&ada.token).accept_invitation(&invitation).await.unwrap().id, world.workspace);

    let proof = browser.mailed_proof(&mailpit, "bo@example.com").await;
    assert_eq!(browser.post("/api/auth/proof", json!({ "proof": proof, "new_account": true })).await.0, 403);
    assert_eq!(
        browser.post("/api/auth/proof", json!({ "proof": proof, "password": "not his" })).await.0,
        400
    );
    session(browser.post("/api/auth/proof", json!({ "proof": proof, "password": PASSWORD })).await);
    assert!(bo.me().await.unwrap().email_verified);
    let moved = UpdateUser { email: Some("else@example.com".into()), ..Default::default() };
    assert!(!bo.update_me(&moved).await.unwrap().email_verified);

    let owner = browser.clone().signed_in(&world.token);
    let asked = owner.post("/api/me/email/codes", json!({ "email": "else@example.com" })).await.1;
    let proof = owner.answer(&asked, code_in(&mailpit.take("else@example.com").await)).await.1;
    let me = owner.send(Method::PUT, "/api/me/email", proof).await.1;
    assert_eq!((&me["email"], &me["email_verified"]), (&json!("else@example.com"), &json!(true)));
}

async fn an_open_domain_needs_a_proven_address(world: World) {
    let mailpit = Mailpit::start().await;
    let world = with_mail(&world, &mailpit.smtp_url).await;
    let browser = Browser::new(&world);
    assert_eq!(browser.try_password("cy@open.example", PASSWORD).await.0, 401);
    browser.ask_for_code("cy@not.open.example").await;
    let cy = session(browser.redeem(&browser.mailed_proof(&mailpit, "cy@open.example").await).await);
    assert_eq!((&*cy.user.name, cy.user.email_verified), ("cy", true));
    assert!(world.client(&cy.token).workspaces().await.unwrap().is_empty());
    let moved = UpdateUser { email: Some("cy@example.com".into()), ..Default::default() };
    assert_eq!(refusal(world.client(&cy.token).update_me(&moved).await), 409, "there would be no way in");
    assert!(mailpit.unread("cy@not.open.example").await.is_empty());
}

async fn mail_waits_for_its_server(world: World) {
    let broken = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = broken.local_addr().unwrap();
    let url = format!("smtp://{address}");
    let (world, _replica) = (with_mail(&world, &url).await, with_mail(&world, &url).await);
    invite(&world.owner, ADA, Role::Member).await.unwrap();
    drop((broken.accept().await.unwrap(), broken));

    let mailpit = Mailpit::start_on(address.port()).await;
    sign_up(&world, &link_in(&mailpit.take(ADA).await), PASSWORD).await.unwrap();
    Browser::new(&world).ask_for_code(ADA).await;
    assert_eq!(mailpit.take(ADA).await.subject, "Sign in to Muster", "the invitation came once");
}

#[tokio::test]
async fn nobody_sends_mail_without_end() {
    let mailpit = Mailpit::start().await;
    let world = with_mail(&World::sqlite().await, &mailpit.smtp_url).await;
    for _ in 0..limit("Mailed invitations from one person") {
        invite(&world.owner, ADA, Role::Member).await.unwrap();
    }
    assert_eq!(refusal(invite(&world.owner, ADA, Role::Member).await), 429);
    let most = limit("Emailed codes for one address");
    for n in 0..=most {
        let browser = Browser::new(&world).with("x-forwarded-for", format!("192.0.2.{n}"));
        assert_eq!(browser.ask_for_code(ADA).await.0, if n < most { 201 } else { 429 });
    }
    let most = limit("Emailed codes from one source");
    for n in 0..=most {
        let status = Browser::new(&world).ask_for_code(&format!("{n}@example.com")).await.0;
        assert_eq!(status, if n < most { 201 } else { 429 });
    }
}

#[tokio::test]
async fn calls_to_the_provider_are_limited() {
    let provider = OidcProvider::start().await;
    let oidc = Provider::new(&provider.issuer, OidcProvider::CLIENT_ID.into(), None, None).unwrap();
    let world = World::sqlite().await.with(|config| config.oidc = Some(oidc)).await;
    let answer = json!({ "challenge": "", "code": "", "state": "" });
    let most = limit("Calls to the sign-in provider from one source");
    for n in 0..=most {
        let status = Browser::new(&world).post("/api/auth/oidc/finish", answer.clone()).await.0;
        assert_eq!(status, if n < most { 400 } else { 429 });
    }
}

async fn a_provider_signs_in_verified_people(world: World) {
    let provider = OidcProvider::start().await;
    let (id, secret) = (OidcProvider::CLIENT_ID.to_owned(), Some(OidcProvider::CLIENT_SECRET.into()));
    let oidc = Provider::new(&provider.issuer, id, secret, Some("Acme ID".into())).unwrap();
    let world = world.with(|config| config.oidc = Some(oidc)).await;
    let browser = Browser::new(&world);
    assert_eq!(browser.get("/api/auth/methods").await, json!({ "email": false, "oidc": "Acme ID" }));
    let return_from = async |email| {
        let start = browser.post("/api/auth/oidc", json!({})).await.1;
        let back = provider.sign_in(start["url"].as_str().unwrap(), email).await;
        json!({ "challenge": start["challenge"], "code": back["code"], "state": back["state"] })
    };
    let finish = async |answer: &Value| browser.post("/api/auth/oidc/finish", answer.clone()).await;

    let (status, refused) = finish(&return_from("unverified@example.com").await).await;
    assert!(status == 400 && refused["error"].as_str().unwrap().contains("has not verified"), "{refused}");
    for (part, name) in ["state", "nonce", "verifier"].into_iter().enumerate() {
        let mut answer = return_from(ADA).await;
        let mut parts = Vec::from_iter(answer["challenge"].as_str().unwrap().split(' '));
        parts[part] = "this-one-is-from-some-other-browser-altogether";
        answer["challenge"] = parts.join(" ").into();
        assert_eq!(finish(&answer).await.0, 400, "with another {name}");
    }

    let answer = return_from(ADA).await;
    let proof = finish(&answer).await.1;
    assert_eq!(finish(&answer).await.0, 400);
    assert_eq!(browser.post("/api/auth/proof", proof.clone()).await.0, 403, "she is not invited");
    invite(&world.owner, ADA, Role::Member).await.unwrap();
    let ada = session(browser.post("/api/auth/proof", proof).await).user;
    assert_eq!((&*ada.name, ada.email_verified, ada.has_password), ("Provided Name", true, false));
    let again = finish(&return_from(ADA).await).await.1;
    assert_eq!(session(browser.post("/api/auth/proof", again).await).user.id, ada.id);
}
