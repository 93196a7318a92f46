//! What the tests and the benchmark share. Everything here is a real part, except the model.

mod postgres;
mod process;
mod wait;

pub use postgres::{Postgres, TestDatabase};
pub use process::{free_port, is_root, stdout_of};
pub use wait::{DEADLINE, eventually};
