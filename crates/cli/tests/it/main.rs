//! Tests of the real binary.

mod cli;
mod flow;
