//! What is particular to PostgreSQL: restarts, logging in, TLS and migration. Each test that needs a server
//! makes its own, because it stops or reconfigures it.

mod failover;
mod stalls;
mod urls;

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Barrier;

use tempfile::TempDir;
use tokenway::{Complete, Engine, ErrorCode, InstanceQuery, Roster, Start, Status, TaskQuery};
use tokenway_tests::repository;

const PASSWORD: &str = "opensesame";

struct Cluster {
    folder: TempDir,
    port: u16,
}

impl Cluster {
    fn new() -> Option<Self> {
        if std::env::var_os("TOKENWAY_TEST_POSTGRES").is_none() {
            assert!(std::env::var_os("CI").is_none(), "TOKENWAY_TEST_POSTGRES must be set in CI");
            // Written past the test harness, which would hide it.
            std::io::Write::write_all(&mut std::io::stderr(), b"skipped: TOKENWAY_TEST_POSTGRES is not set\n").unwrap();
            return None;
        }
        let cluster = Self::empty();
        cluster.run("initdb -D data -U anna -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync");
        cluster.start("");
        Some(cluster)
    }

    /// A folder and a port.
    fn empty() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let cluster = Self { folder: TempDir::new_in("/tmp").unwrap(), port };
        fs::write(cluster.folder.path().join("password"), PASSWORD).unwrap();
        if is_root() {
            succeed(Command::new("chown").args(["-R", "postgres"]).arg(cluster.folder.path()));
        }
        cluster
    }

    fn command(&self, line: &str) -> Command {
        let (name, arguments) = line.split_once(' ').unwrap();
        let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let program = versions.map(|version| version.path().join("bin").join(name)).filter(|path| path.exists()).max();
        // PostgreSQL refuses to run as root.
        let mut command = Command::new(if is_root() { "runuser" } else { "env" });
        if is_root() {
            command.args(["-u", "postgres", "--"]);
        }
        command.arg(program.unwrap_or(PathBuf::from(name))).args(arguments.split(' ')).current_dir(&self.folder);
        command
    }

    fn run(&self, line: &str) {
        succeed(&mut self.command(line));
    }

    fn start(&self, options: &str) {
        let (port, folder) = (self.port, self.folder.path().display());
        let options = format!("-p {port} -h 127.0.0.1 -k {folder} -c max_connections=200 -c fsync=off {options}");
        succeed(self.command("pg_ctl start -w -D data -l log -o").arg(options));
    }

    fn stop(&self, mode: &str) {
        self.run(&format!("pg_ctl stop -w -D data -m {mode}"));
    }

    fn url(&self, options: &str) -> String {
        format!("postgres://anna:{PASSWORD}@127.0.0.1:{}/postgres?{options}", self.port)
    }

    fn sql(&self, sql: &str) -> String {
        succeed(self.command("psql -XAt -c").arg(sql).arg(self.url("")))
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.command("pg_ctl stop -w -D data -m immediate").output().ok();
    }
}

fn is_root() -> bool {
    tempfile::tempfile().unwrap().metadata().unwrap().uid() == 0
}

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

#[track_caller]
fn assert_refused<T>(result: tokenway::Result<T>, cause: &str) {
    let Err(error) = result else { panic!("expected an error with {cause:?}") };
    let text = format!("{error} {error:?}");
    assert_eq!(error.code(), ErrorCode::Storage, "{text}");
    assert!(text.contains(cause) && !text.contains("sesame"), "{text}");
}

fn approvals(url: &str) -> Engine {
    let engine = Engine::builder().directory(Roster::new().group("managers", ["boris"])).postgres(url).unwrap();
    engine.load(repository("examples/approval.yaml")).unwrap();
    engine
}

fn approval() -> Start {
    Start::new("approval").set("amount", 700)
}

#[test]
fn the_same_engine_works_after_a_restart() {
    let Some(cluster) = Cluster::new() else { return };
    let engine = approvals(&cluster.url(""));
    let boris = engine.as_user("boris");
    for mode in ["fast", "immediate"] {
        let instance = engine.start(approval()).unwrap();
        let task = boris.tasks(TaskQuery::new()).unwrap()[0].id;
        let reject = Complete::new(task).set("approved", false).set("reason", "No receipt");
        cluster.stop(mode);
        assert_refused(boris.complete(reject.clone()), &format!("127.0.0.1:{}", cluster.port));
        assert_refused(engine.start(approval()), "refused");
        cluster.start("");
        assert_eq!(engine.instance(instance.id).unwrap().status, Status::Running);

        // A restart between two commands goes unnoticed.
        cluster.stop(mode);
        cluster.start("");
        assert_eq!(boris.complete(reject).unwrap().status, Status::Completed);
    }
    assert_eq!(engine.instances(InstanceQuery::new()).unwrap().len(), 2);
}

#[test]
fn a_failed_statement_undoes_its_whole_command() {
    let Some(cluster) = Cluster::new() else { return };
    let engine = approvals(&cluster.url(""));
    cluster.sql("ALTER TABLE tokenway_history ADD CONSTRAINT no_room CHECK (false)");
    assert_refused(engine.start(approval()), "no_room");
    assert_eq!(cluster.sql("SELECT id FROM tokenway_roots UNION SELECT id FROM tokenway_instances"), "");
    cluster.sql("ALTER TABLE tokenway_history DROP CONSTRAINT no_room");
    engine.start(approval()).unwrap();
}

#[test]
fn a_newer_schema_and_another_encoding_are_refused() {
    let Some(cluster) = Cluster::new() else { return };
    let instance = approvals(&cluster.url("")).start(approval()).unwrap();
    cluster.sql("UPDATE tokenway_meta SET schema_version = schema_version + 1");
    assert_refused(Engine::postgres(cluster.url("")), "newer");
    cluster.sql("UPDATE tokenway_meta SET schema_version = schema_version - 1");
    assert_eq!(Engine::postgres(cluster.url("")).unwrap().instance(instance.id).unwrap().status, Status::Running);

    cluster.sql("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0");
    assert_refused(Engine::postgres(cluster.url("dbname=latin")), "LATIN1");
}

#[test]
fn logging_in_takes_a_password_and_no_right_to_make_tables() {
    let Some(cluster) = Cluster::new() else { return };
    let url = cluster.url("");
    assert_refused(Engine::postgres(url.replace(PASSWORD, "shutsesame")), "password authentication failed");
    approvals(&url);

    cluster.sql(&format!("CREATE USER vera PASSWORD '{PASSWORD}' IN ROLE pg_read_all_data, pg_write_all_data"));
    approvals(&url.replace("anna", "vera")).start(approval()).unwrap();
}

#[test]
fn the_password_may_come_from_the_environment() {
    // The test runs itself again, because a process cannot safely change its own environment.
    if let Ok(url) = std::env::var("TOKENWAY_TEST_LOGIN") {
        approvals(&url).start(approval()).unwrap();
        return;
    }
    let Some(cluster) = Cluster::new() else { return };
    let url = cluster.url("").replace(&format!(":{PASSWORD}"), "");
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.arg("the_password_may_come_from_the_environment");
    succeed(again.env("TOKENWAY_TEST_LOGIN", url).env("PGPASSWORD", PASSWORD));
    assert_eq!(cluster.sql("SELECT count(*) FROM tokenway_roots"), "1");
}

#[test]
fn a_lost_race_leaves_no_transaction_open() {
    let Some(cluster) = Cluster::new() else { return };
    let engines = [(); 4].map(|()| approvals(&cluster.url("")).as_user("boris"));
    let operator = approvals(&cluster.url(""));
    for _ in 0..10 {
        let instance = operator.start(approval()).unwrap();
        let task = operator.tasks(TaskQuery::new().instance(instance.id)).unwrap()[0].id;
        let barrier = Barrier::new(engines.len());
        let race = |engine: &Engine| {
            barrier.wait();
            engine.complete(Complete::new(task).set("approved", true)).err().map(|error| error.code())
        };
        let outcomes = std::thread::scope(|scope| {
            engines.each_ref().map(|engine| scope.spawn(|| race(engine))).map(|racer| racer.join().unwrap())
        });
        assert_eq!(outcomes.into_iter().flatten().collect::<Vec<_>>(), [ErrorCode::Conflict; 3]);
    }
    assert_eq!(cluster.sql("SELECT pid FROM pg_stat_activity WHERE state LIKE 'idle in transaction%'"), "");
}

#[test]
fn a_malformed_url_never_shows_the_password() {
    for url in [
        "postgres://anna:open@sesame@127.0.0.1/db",
        "postgres://anna:open/sesame@127.0.0.1/db",
        "postgres://anna:open?sesame@127.0.0.1/db",
        "postgres://anna:sesame@127.0.0.1:port/db",
        "postgres://anna:sesame@[::1/db",
        "postgres://anna:sesame",
        "postgres://anna:sesame@/db",
        "postgres://127.0.0.1/db&password=sesame",
        "postgres://127.0.0.1/db?user=anna?password=sesame",
        "postgres://127.0.0.1/db?password=open&sesame=1",
        "postgres://127.0.0.1/db?password=open@sesame",
        "postgres://127.0.0.1/db?sslmode=sesame",
        "postgres:/anna:sesame@127.0.0.1/db",
        "host=127.0.0.1 password=sesame",
    ] {
        assert_refused(Engine::postgres(url), "URL is not valid");
    }
}

#[test]
fn a_server_that_never_answers_is_given_up() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgres://anna@{}/db?connect_timeout=1", silent.local_addr().unwrap());
    assert_refused(Engine::postgres(url), "no answer");
}

#[test]
fn tls_checks_what_sslmode_asks_for() {
    let Some(cluster) = Cluster::new() else { return };
    assert_refused(Engine::postgres(cluster.url("sslmode=require")), "TLS");

    let certify = |name: &str, rest: &str| {
        let key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes";
        cluster.run(&format!("openssl req -x509 {key} -keyout {name}.key -out {name}.crt -subj {rest}"));
    };
    let serve = |name: &str| {
        cluster.stop("fast");
        cluster.start(&format!("-c ssl=on -c ssl_cert_file=../{name}.crt -c ssl_key_file=../{name}.key"));
    };
    let open = |mode: &str, root: &str| {
        let root = cluster.folder.path().join(root);
        Engine::postgres(cluster.url(&format!("sslmode={mode}&sslrootcert={}.crt", root.display())))
    };
    certify("own", "/CN=own -addext subjectAltName=IP:127.0.0.1");
    certify("plain", "/CN=127.0.0.1");
    certify("issued", "/CN=elsewhere -CA own.crt -CAkey own.key -addext basicConstraints=CA:FALSE");

    serve("own");
    for (name, option, encrypted) in [("a", "sslmode=require", "t"), ("b", "", "t"), ("c", "sslmode=disable", "f")] {
        let _engine = approvals(&cluster.url(&format!("application_name={name}&{option}")));
        let sql =
            format!("SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = '{name}'");
        assert_eq!(cluster.sql(&sql), encrypted, "{option}");
    }
    assert_refused(Engine::postgres(cluster.url("sslmode=verify-full")), "certificate");
    open("verify-full", "own").unwrap();
    assert_refused(open("require", "plain"), "UnknownIssuer");
    assert_refused(open("verify-full", "missing"), "cannot read sslrootcert");

    serve("plain");
    open("verify-full", "plain").unwrap();

    serve("issued");
    open("verify-ca", "own").unwrap();
    assert_refused(open("verify-ca", "plain"), "UnknownIssuer");
    assert_refused(open("verify-full", "own"), "not valid for name");
}

#[test]
fn engines_that_start_together_migrate_once() {
    let Some(cluster) = Cluster::new() else { return };
    cluster.sql("ALTER DATABASE postgres SET default_transaction_isolation = serializable");
    for schema in ["one", "two", "three"] {
        cluster.sql(&format!("CREATE SCHEMA {schema}"));
        let (url, barrier) = (cluster.url(&format!("options=-csearch_path%3D{schema}")), Barrier::new(6));
        std::thread::scope(|scope| {
            for _ in 0..6 {
                scope.spawn(|| {
                    barrier.wait();
                    approvals(&url).start(approval()).unwrap();
                });
            }
        });
        assert_eq!(cluster.sql(&format!("SELECT count(*) FROM {schema}.tokenway_meta")), "1");
        assert_eq!(cluster.sql(&format!("SELECT count(*) FROM {schema}.tokenway_roots")), "6");
    }
}

#[test]
fn an_engine_can_be_used_and_dropped_within_an_async_runtime() {
    let Some(cluster) = Cluster::new() else { return };
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        assert_eq!(approvals(&cluster.url("")).start(approval()).unwrap().status, Status::Running);
    });
}
