mod addresses;
mod audit;
mod members;
mod passwords;

use muster_api::*;
use reqwest::Method;
use serde_json::{Value, json};

use crate::world::*;

/// Someone in front of the server, who may be signed in.
#[derive(Clone)]
struct Browser<'a> {
    world: &'a World,
    headers: Vec<(&'static str, String)>,
}

impl<'a> Browser<'a> {
    fn new(world: &'a World) -> Self {
        Self { world, headers: Vec::new() }
    }

    fn with(mut self, header: &'static str, value: impl ToString) -> Self {
        self.headers.push((header, value.to_string()));
        self
    }

    fn signed_in(self, token: &Secret) -> Self {
        self.with("authorization", format!("Bearer {}", token.expose()))
    }

    async fn send(&self, method: Method, path: &str, body: Value) -> (u16, Value) {
        let request = self.world.request(method, path).json(&body);
        let request =
            self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let response = request.send().await.unwrap();
        (response.status().as_u16(), response.json().await.unwrap_or_default())
    }

    async fn post(&self, path: &str, body: Value) -> (u16, Value) {
        self.send(Method::POST, path, body).await
    }

    async fn get(&self, path: &str) -> Value {
        self.send(Method::GET, path, Value::Null).await.1
    }

    async fn try_password(&self, email: &str, password: &str) -> (u16, Value) {
        self.post("/api/auth/password", json!({ "email": email, "password": password })).await
    }
}

#[track_caller]
fn session((status, body): (u16, Value)) -> Session {
    assert_eq!(status, 201, "{body}");
    serde_json::from_value(body).unwrap()
}

/// The code of the link that the inviter can copy.
async fn invite(inviter: &muster_client::Client, email: &str, role: Role) -> muster_client::Result<Secret> {
    let new = CreateInvitation { email: email.into(), role: Some(role) };
    Ok(code_of(&inviter.invite(inviter.workspace_id().unwrap(), &new).await?.url))
}

async fn sign_up(world: &World, code: &Secret, password: &str) -> muster_client::Result<Session> {
    world.owner.sign_up(&SignUp { code: code.clone(), name: "New".into(), password: password.into() }).await
}

/// A member who also owns a workspace of their own, and works there.
async fn neighbour(world: &World) -> muster_client::Client {
    let client = world.client(&world.person("neighbour", Some(Role::Member)).await);
    let own = CreateWorkspace { name: "Next door".into(), ..Default::default() };
    let id = client.create_workspace(&own).await.unwrap().id;
    client.in_workspace(id)
}

async fn member(world: &World, name: &str) -> Member {
    world
        .owner
        .members(world.workspace)
        .await
        .unwrap()
        .into_iter()
        .find(|member| member.name == name)
        .unwrap()
}
