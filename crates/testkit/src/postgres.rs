//! A real PostgreSQL server of a test's own, so that the test may stop it.

use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;

/// The server refuses to run as root.
const NOBODY: u32 = 65534;

/// A PostgreSQL server for one test. It needs `pg_config` on the `PATH`, and the server's programs where that says.
pub struct Postgres {
    programs: PathBuf,
    folder: TempDir,
    pub port: u16,
}

impl Postgres {
    pub async fn start() -> Self {
        tokio::task::spawn_blocking(Self::create).await.unwrap()
    }

    fn create() -> Self {
        let found = Command::new("pg_config").arg("--bindir").output().expect("PostgreSQL is not installed");
        let programs = String::from_utf8(found.stdout).unwrap().trim().into();
        let folder = tempfile::tempdir().unwrap();
        if folder.path().metadata().unwrap().uid() == 0 {
            chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
        let server = Self { programs, folder, port };
        // Like most servers it does not sort bytewise.
        let locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en"];
        server.run("initdb", &[&["--auth=trust", "--username=tenax", "--no-sync"][..], &locale].concat());
        server.resume();
        server
    }

    pub fn url(&self) -> String {
        format!("postgres://tenax@127.0.0.1:{}/postgres", self.port)
    }

    /// Creates one more empty database, and returns its address.
    pub async fn another_url(&self) -> String {
        new_schema(&self.url()).await
    }

    /// Ends the server without a checkpoint, as a power cut would.
    pub fn crash(&self) {
        self.run("pg_ctl", &["stop", "--mode=immediate"]);
    }

    pub fn resume(&self) {
        let options = format!("-h 127.0.0.1 -p {} -k ''", self.port);
        self.run("pg_ctl", &["start", "--log=log", "--options", &options]);
    }

    fn run(&self, program: &str, arguments: &[&str]) {
        let output = self.command(program).args(arguments).output().unwrap();
        assert!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr));
    }

    fn command(&self, program: &str) -> Command {
        let (mut command, owner) =
            (Command::new(self.programs.join(program)), self.folder.path().metadata().unwrap());
        command.current_dir(self.folder.path()).env("PGDATA", "data").uid(owner.uid()).gid(owner.gid());
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.command("pg_ctl").args(["stop", "--mode=immediate"]).output().ok();
    }
}

pub(crate) async fn new_schema(server: &str) -> String {
    let name = format!("test_{:x}", rand::random::<u64>());
    let mut connection = PgConnection::connect(server).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(format!("CREATE SCHEMA {name}"))).execute(&mut connection).await.unwrap();
    connection.close().await.unwrap();
    format!("{server}?options[search_path]={name}")
}
