//! What the tests and the benchmark share. Everything here is a real part, except the model.

mod agent_cli;
pub mod chats;
mod computer;
pub mod forges;
pub mod fuzz;
mod home;
mod install;
pub mod kubernetes;
mod limits;
mod model;
mod postgres;
mod process;
mod repo;
mod service;
pub mod services;
mod team;
mod wait;

pub use agent_cli::AgentCli;
pub use computer::{Computer, Output, Profile};
pub use home::{DUMMY_KEY, Home, write, write_executable};
pub use install::{from_conda_forge, git_lfs};
pub use limits::limit;
pub use model::{Gate, MCP_KEY, Model, Request, Step, TOKENS_PER_REPLY};
pub use muster_client::{Client, Socket};
pub use postgres::{Postgres, TestDatabase};
pub use process::{NOBODY, free_port, is_root, stdout_of};
pub use repo::{Remote, Repo};
pub use service::Service;
pub use team::Team;
pub use wait::{DEADLINE, eventually};

/// Where throw-away files go: a short path on a real disk, outside any home, that every user can reach.
const SCRATCH: &str = "/var/tmp";
