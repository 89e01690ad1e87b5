//! The binary, as its users run it, against a fake provider and a fake Telegram.

#![cfg(test)]

mod all_day;
mod bad_input;
mod browser;
mod changes;
mod clients;
mod clients_python;
mod command_line;
mod daemon;
mod dashboard;
mod dashboard_browser;
mod dashboard_conversation;
mod dashboard_installation;
mod dashboard_presses;
mod dashboard_review;
mod dashboard_scene;
mod dashboard_sign_in;
mod doctor;
mod documents;
mod format_1;
mod images;
mod import;
mod import_sample;
mod judge_eval;
mod login;
mod matrix;
mod matrix_synapse;
mod models;
mod night;
mod one_goal;
mod proof;
mod read_only;
mod real_work;
mod reload;
#[cfg(target_os = "linux")]
mod resources;
mod service;
mod setup;
mod site;
mod skills;
mod trimming;
mod upkeep;
