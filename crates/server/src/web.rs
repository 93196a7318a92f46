//! The web app's files, from inside the binary.

use axum::http::header::{
    ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY,
    VARY,
};
use axum::http::{HeaderMap, Method, Uri};
use axum::response::{IntoResponse, Response};
use include_dir::{Dir, include_dir};
use muster_core::Error;

use crate::error::Result;

static FILES: Dir = include_dir!("$OUT_DIR/web");

const POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; \
                      object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

/// Any path that is not a file or the API's is one of the app's own pages.
pub async fn serve(method: Method, uri: Uri, request: HeaderMap) -> Result<Response> {
    let path = uri.path().trim_start_matches('/');
    // Their names hold a hash of their content.
    let immutable = path.starts_with("assets/");
    let is_page = !immutable && !path.starts_with("api/");
    let file = FILES.get_file(path).or_else(|| FILES.get_file("index.html").filter(|_| is_page));
    let file = file
        .filter(|_| method == Method::GET || method == Method::HEAD)
        .ok_or_else(|| Error::not_found("route"))?;

    let content_type = mime_guess::from_path(file.path()).first_or_octet_stream();
    let headers = [
        (CONTENT_TYPE, content_type.as_ref()),
        (CACHE_CONTROL, if immutable { "public, max-age=31536000, immutable" } else { "no-cache" }),
        (CONTENT_SECURITY_POLICY, POLICY),
        (REFERRER_POLICY, "no-referrer"),
        (VARY, "accept-encoding"),
    ];
    let takes_gzip = request
        .get(ACCEPT_ENCODING)
        .and_then(|value| value.to_str().ok())
        .is_some_and(|it| it.contains("gzip"));
    Ok(match FILES.get_file(file.path().with_added_extension("gz")).filter(|_| takes_gzip) {
        Some(compressed) => (headers, [(CONTENT_ENCODING, "gzip")], compressed.contents()).into_response(),
        None => (headers, file.contents()).into_response(),
    })
}
