//! URLs mean what they mean to libpq.

use std::fs;
use std::net::TcpListener;

use tokenway::Engine;

use crate::{Cluster, PASSWORD, approval, approvals, assert_refused};

#[test]
fn sockets_lists_of_hosts_and_the_usual_options_work() {
    let Some(cluster) = Cluster::new() else { return };
    let (folder, port) = (cluster.folder.path().to_str().unwrap(), cluster.port);
    let encoded = folder.replace('/', "%2F");
    let hung = TcpListener::bind("127.0.0.1:0").unwrap();
    let hung = hung.local_addr().unwrap();
    approvals(&cluster.url(""));
    for rest in [
        format!("/postgres?host={folder}&port={port}"),
        format!(":{port}/postgres?host={encoded}&sslmode=require"),
        format!("{encoded}:{port}/postgres"),
        format!("{hung}/postgres?host={folder}&port={port}"),
        format!("{hung},{encoded}:{port}/postgres?connect_timeout=1"),
        format!("{hung},127.0.0.1:{port}/postgres?connect_timeout=1"),
        format!("/postgres?host={folder}/missing,localhost&port={port}"),
        format!("/postgres?host={folder}/missing&host=127.0.0.1&port={port}&load_balance_hosts=random"),
        format!("/postgres?hostaddr=127.0.0.1&port={port}"),
        format!("127.0.0.1/postgres?port={port}&sslmode=allow&target_session_attrs=primary"),
        format!("127.0.0.1:{port}?dbname=postgres&keepalives=1&keepalives_count=3&keepalives_idle=9&connect_timeout=0"),
        format!(
            "127.0.0.1:{port}/postgres?client_encoding=utf8&gssencmode=disable&fallback_application_name=a&sslcert="
        ),
    ] {
        let engine = Engine::postgres(format!("postgres://anna:{PASSWORD}@{rest}"));
        engine.and_then(|engine| engine.start(approval())).unwrap_or_else(|error| panic!("{rest}: {error}"));
    }
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    for option in [
        "target_session_attrs=standby",
        "gssencmode=require",
        "client_encoding=LATIN1",
        "passfile=sesame",
        "sslpassword=sesame",
        "sslcrl=sesame",
        "sslcert=sesame",
        "keepalives_count=sesame",
        "port=1,2",
    ] {
        let url = format!("postgres://anna@{}/db?{option}", listener.local_addr().unwrap());
        assert_refused(Engine::postgres(url), option.split('=').next().unwrap());
    }
}

#[test]
fn a_server_may_demand_tls_and_a_client_certificate() {
    let Some(cluster) = Cluster::new() else { return };
    for name in ["server", "anna"] {
        let key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes";
        cluster.run(&format!("openssl req -x509 {key} -keyout {name}.key -out {name}.crt -subj /CN={name}"));
    }
    cluster.sql("CREATE DATABASE strict");
    cluster.sql("CREATE DATABASE plain");
    cluster.stop("fast");
    let rules = "hostssl strict all all cert\nhostssl postgres all all trust\nhostnossl plain all all trust\n";
    fs::write(cluster.folder.path().join("data/pg_hba.conf"), rules).unwrap();
    cluster.start("-c ssl=on -c ssl_cert_file=../server.crt -c ssl_key_file=../server.key -c ssl_ca_file=../anna.crt");

    assert_refused(Engine::postgres(cluster.url("sslmode=disable")), "pg_hba.conf");
    Engine::postgres(cluster.url("sslmode=allow")).unwrap();
    Engine::postgres(cluster.url("dbname=plain&sslmode=prefer")).unwrap();
    assert_refused(Engine::postgres(cluster.url("dbname=plain&sslmode=require")), "pg_hba.conf");
    assert_refused(Engine::postgres(cluster.url("dbname=strict")), "certificate");
    let anna = cluster.folder.path().join("anna").display().to_string();
    Engine::postgres(cluster.url(&format!("dbname=strict&sslcert={anna}.crt&sslkey={anna}.key"))).unwrap();
}
