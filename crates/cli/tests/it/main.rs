//! Tests of the real binary.

mod cli;
mod daemon;
mod flow;
mod sandbox;
