//! Logs, on standard error.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::io::{self, IsTerminal};
use std::panic::{self, PanicHookInfo};

use anyhow::{Context, Result, anyhow};
use jiff::Timestamp;
use serde_json::json;
use tenax_config::{LogConfig, LogFormat, LogLevel};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt;
use tracing_subscriber::prelude::*;

use crate::log_queue;

/// Starts logging. Only Tenax's own crates are logged, because libraries log addresses and frames that hold
/// secrets.
pub fn start(config: &LogConfig) -> Result<()> {
    let level = match config.level {
        LogLevel::Error => LevelFilter::ERROR,
        LogLevel::Warn => LevelFilter::WARN,
        LogLevel::Info => LevelFilter::INFO,
        LogLevel::Debug => LevelFilter::DEBUG,
    };
    let lines = fmt::layer().with_writer(|| log_queue::Writer).with_target(false);
    let (lines, notice): (_, log_queue::DropNotice) = match config.format {
        LogFormat::Text => (lines.with_ansi(io::stderr().is_terminal()).boxed(), dropped_as_text),
        LogFormat::Json => (lines.json().flatten_event(true).boxed(), dropped_as_json),
    };
    log_queue::start(notice).context("can't start the log's thread")?;
    panic::set_hook(Box::new(log_panic));
    let subscriber =
        tracing_subscriber::registry().with(lines).with(Targets::new().with_target("tenax", level));
    tracing::subscriber::set_global_default(subscriber)
        .map_err(|cause| anyhow!("can't start the log: {cause}"))
}

/// Logs a panic. The default hook would write to standard error itself, and so could stall.
fn log_panic(panic: &PanicHookInfo<'_>) {
    let backtrace = Backtrace::capture();
    match backtrace.status() {
        BacktraceStatus::Captured => tracing::error!("{panic}\n{backtrace}"),
        _ => tracing::error!("{panic}"),
    }
}

fn dropped_message(count: u64) -> String {
    format!("{count} lines of the log were dropped here, because its reader did not take them in time")
}

fn dropped_as_text(count: u64) -> String {
    format!("{:.6}  WARN {}\n", Timestamp::now(), dropped_message(count))
}

fn dropped_as_json(count: u64) -> String {
    let (timestamp, message) = (format!("{:.6}", Timestamp::now()), dropped_message(count));
    format!("{}\n", json!({"timestamp": timestamp, "level": "WARN", "message": message, "dropped": count}))
}
