//! Text that cannot be stored is refused by name, wherever it is sent.

use serde_json::{Value, json};

use super::rights::{GO_ELSEWHERE, PUBLIC};
use super::{Furnished, Route, kind, parameters};
use crate::world::World;

on_both_databases!(
    nul_and_megabytes_are_refused_in_every_field,
    no_parameter_breaks_the_server,
    a_body_must_be_utf_8_json
);

/// Passwords and codes are only ever hashed, and a wrong one must not be told from a malformed one.
fn is_credential(route: &Route, field: &str) -> bool {
    route.is_among(PUBLIC)
        || route.name.contains("/api/me/")
        || route.name.ends_with("/accept")
        || field == "code"
}

/// A skill's files may hold any bytes, and have tests of their own.
fn holds_files(route: &Route) -> bool {
    route.name.contains(" /api/skills")
}

async fn answer(request: reqwest::RequestBuilder) -> (u16, String) {
    let reply = request.send().await.unwrap();
    (reply.status().as_u16(), reply.text().await.unwrap())
}

async fn nul_and_megabytes_are_refused_in_every_field(world: World) {
    let place = Furnished::new(world).await;
    let (mut faults, mut tried) = (Vec::new(), 0);
    for route in place.routes().iter().filter(|route| !route.removes() && !holds_files(route)) {
        let token = if route.name.contains("/api/run/") { &place.order.token } else { &place.world.token };
        let fields = place.body_schema(route)["properties"].as_object().into_iter().flatten();
        for (field, _) in fields.filter(|(_, schema)| kind(place.resolved(schema)) == "string") {
            for (fault, text) in [("NUL", "a\0b".to_owned()), ("megabytes", "long".repeat(275_000))] {
                let mut body = place.body(route);
                body[field] = json!(text);
                let (status, reply) = answer(place.request(route, token).json(&body)).await;
                let is_named = reply.contains(field.as_str()) || is_credential(route, field);
                if !(400..500).contains(&status) || !is_named || reply.len() > 2_000 {
                    faults.push(format!("{}, {fault} in {field}: {status} {reply:.200}", route.name));
                }
                tried += 1;
            }
        }
    }
    assert!(faults.is_empty() && tried > 100, "{}", faults.join("\n"));
}

async fn no_parameter_breaks_the_server(world: World) {
    let place = Furnished::new(world).await;
    let mut faults = Vec::new();
    for route in place.routes().into_iter().filter(|route| !route.is_among(GO_ELSEWHERE)) {
        let template = route.name.split_once(' ').unwrap().1;
        let mut paths = Vec::new();
        for bad in ["a%00b", "%ff", "-1", "99999999999999999999"] {
            for name in parameters(&route.operation, "query").filter_map(|it| it["name"].as_str()) {
                paths.push(format!("{}{name}={bad}", route.path.replace(&format!("{name}=a&"), "")));
            }
            if let Some((start, rest)) = template.rsplit_once('{') {
                paths.push(format!("{}{bad}{}", place.filled(start), rest.split_once('}').unwrap().1));
            }
        }
        for path in paths {
            let request =
                place.world.request(route.method.clone(), &path).bearer_auth(place.world.token.expose());
            let (status, reply) = answer(request.json(&place.body(&route))).await;
            if status >= 500 {
                faults.push(format!("{} {path}: {status} {reply}", route.method));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

async fn a_body_must_be_utf_8_json(world: World) {
    let place = Furnished::new(world).await;
    let nested = "[".repeat(100_000).into_bytes();
    for route in place.routes().iter().filter(|route| place.body_schema(route)["required"].is_array()) {
        for (body, expected) in [(&b"{\"title\": \"\xff\"}"[..], 400), (&nested, 400)] {
            let (status, reply) = answer(place.request(route, &place.world.token).body(body.to_vec())).await;
            assert_eq!(status, expected, "{}: {reply}", route.name);
            assert!(reply.parse::<Value>().unwrap()["error"].is_string());
        }
    }
}
