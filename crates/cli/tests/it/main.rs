//! Tests of the real binary.

mod agents;
mod architecture;
mod channels;
mod cli;
#[cfg(feature = "heavy")]
mod cluster;
mod compat;
mod daemon;
mod desktop;
mod faults;
mod fields;
mod flow;
mod git_hosts;
mod mcp;
mod moving;
mod names;
mod operations;
mod people;
mod pilot;
mod proof;
#[cfg(feature = "heavy")]
mod release;
mod runtimes;
mod sandbox;
mod scripts;
mod skills;
mod spending;
mod talk;
