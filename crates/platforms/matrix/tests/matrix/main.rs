//! The adapter against the fake homeserver.

#![cfg(test)]

mod config;
mod encryption;
mod files;
mod history;
mod invitations;
mod login;
mod receiving;
mod rig;
mod sending;
mod service;
mod verifying;

const STRANGER: &str = "@stranger:localhost";
