//! Tests of the real binary, from outside. They are one target, so that Pingora is linked once.

pub mod support;

mod clients;
mod cluster;
mod config;
mod demo;
mod deployment;
mod endings;
mod identity;
mod lifecycle;
mod limits;
mod listeners;
mod operate;
mod origins;
mod pacing;
mod protocols;
mod proxying;
mod replay;
mod robots;
mod rules;
mod signatures;
mod surge;
