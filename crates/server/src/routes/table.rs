//! Routes, with descriptions that are put together only when someone asks for the OpenAPI document.
//! Most servers are never asked, and would pay for it in start-up time and memory.

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::handler::Handler;
use axum::routing::{MethodRouter, on};
use utoipa::openapi::OpenApi;
use utoipa_axum::PathItemExt;
use utoipa_axum::router::{OpenApiRouter, UtoipaMethodRouter};

use crate::app::App;

pub struct Route {
    path: String,
    handler: MethodRouter<App>,
    describe: fn() -> UtoipaMethodRouter<App>,
}

impl Route {
    pub fn new<Entry: utoipa::Path, T: 'static>(
        handler: impl Handler<T, App>,
        describe: fn() -> UtoipaMethodRouter<App>,
    ) -> Self {
        Self { path: Entry::path(), handler: on(Entry::methods()[0].to_method_filter(), handler), describe }
    }
}

/// The routes of these handlers, each at the path and method of its `#[utoipa::path]`.
macro_rules! routes {
    ($($handler:ident),+) => {
        utoipa_axum::paste! {
            [$($crate::routes::table::Route::new::<[<__path_ $handler>], _>($handler, || utoipa_axum::routes!($handler))),+]
        }
    };
}
pub(super) use routes;

pub struct Routes(Vec<Route>);

impl Routes {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn routes(mut self, routes: impl IntoIterator<Item = Route>) -> Self {
        self.0.extend(routes);
        self
    }

    pub fn merge(self, other: Self) -> Self {
        self.routes(other.0)
    }

    /// Applies to the routes added so far.
    pub fn layer(self, limit: DefaultBodyLimit) -> Self {
        let limited = |route: Route| Route { handler: route.handler.layer(limit), ..route };
        Self(self.0.into_iter().map(limited).collect())
    }

    pub fn into_router(self) -> Router<App> {
        self.0.into_iter().fold(Router::new(), |router, route| router.route(&route.path, route.handler))
    }

    pub fn describe(&self, document: OpenApi) -> OpenApi {
        let described = OpenApiRouter::with_openapi(document);
        self.0.iter().fold(described, |all, route| all.routes((route.describe)())).into_openapi()
    }
}
