use muster_api::*;
use reqwest::Method;

use crate::{Client, Result};

impl Client {
    pub async fn me(&self) -> Result<User> {
        self.get(&[&"me"], &()).await
    }

    pub async fn update_me(&self, changes: &UpdateUser) -> Result<User> {
        self.call(Method::PATCH, &[&"me"], changes).await
    }

    pub async fn create_sign_in_link(&self) -> Result<SignInLink> {
        self.call(Method::POST, &[&"auth", &"links"], &()).await
    }

    pub async fn redeem_sign_in_link(&self, link: &RedeemSignInLink) -> Result<Session> {
        self.call(Method::POST, &[&"auth", &"session"], link).await
    }

    pub async fn check_health(&self) -> Result<()> {
        let url = format!("{}/health", self.server.as_str().trim_end_matches('/'));
        self.send(self.http.get(url).timeout(self.timeout)).await.map(drop)
    }

    pub async fn sign_out(&self) -> Result<()> {
        self.delete(&[&"auth", &"session"]).await
    }

    pub async fn sign_up(&self, form: &SignUp) -> Result<Session> {
        self.call(Method::POST, &[&"auth", &"sign-up"], form).await
    }

    pub async fn tokens(&self) -> Result<Vec<Token>> {
        self.get(&[&"tokens"], &()).await
    }

    pub async fn create_token(&self, token: &CreateToken) -> Result<IssuedToken> {
        self.create(&[&"tokens"], token).await
    }

    pub async fn revoke_token(&self, id: TokenId) -> Result<()> {
        self.delete(&[&"tokens", &id]).await
    }
}
