//! An engine finds its way back to a server that can be written to.

use tokenway::*;

use crate::{Cluster, PASSWORD, approval, approvals, assert_refused};

#[test]
fn read_only_and_then_writable() {
    let Some(cluster) = Cluster::new() else { return };
    let engine = approvals(&cluster.url(""));
    let id = engine.start(approval()).unwrap().id;
    engine.health().unwrap();
    // A session keeps the setting that it began with.
    let set_read_only = |value: &str| {
        let change = format!("ALTER DATABASE postgres SET default_transaction_read_only = {value}");
        cluster.sql(&format!("SET transaction_read_only = off; {change}"));
    };
    set_read_only("on");
    cluster.sql("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE application_name = 'tokenway'");
    assert_refused(engine.start(approval()), "read-only");
    assert_refused(engine.health(), "nothing can be written");
    assert_eq!(engine.instance(id).unwrap().status, Status::Running);
    assert_refused(Engine::postgres(cluster.url("target_session_attrs=read-write")), "read-only");
    Engine::postgres(cluster.url("target_session_attrs=read-only")).unwrap();

    set_read_only("off");
    engine.start(approval()).unwrap();
    engine.health().unwrap();
    assert_eq!(cluster.sql("SELECT count(*) FROM tokenway_records"), "0");
}

#[test]
fn another_host_becomes_the_primary() {
    let Some(primary) = Cluster::new() else { return };
    let id = approvals(&primary.url("")).start(approval()).unwrap().id;
    let standby = Cluster::empty();
    standby.run(&format!("pg_basebackup -D data -R -N -c fast -d {}", primary.url("sslmode=disable")));
    standby.start("");
    assert_refused(Engine::postgres(standby.url("target_session_attrs=primary")), "a standby");

    let hosts = format!("127.0.0.1:{},127.0.0.1:{}", standby.port, primary.port);
    let engines = ["any", "primary", "read-write"]
        .map(|wanted| approvals(&format!("postgres://anna:{PASSWORD}@{hosts}/postgres?target_session_attrs={wanted}")));
    for engine in &engines {
        engine.start(approval()).unwrap();
        engine.health().unwrap();
    }
    primary.stop("fast");
    for engine in &engines {
        assert_refused(engine.start(approval()), "PostgreSQL");
        assert_refused(engine.health(), "nothing can be written");
    }
    standby.run("pg_ctl promote -w -D data");
    for engine in &engines {
        engine.health().unwrap();
        engine.start(approval()).unwrap();
        assert_eq!(engine.instance(id).unwrap().status, Status::Running);
    }
    assert_eq!(standby.sql("SELECT count(*) FROM tokenway_roots"), "7");
}

#[test]
fn an_error_keeps_its_cause_but_not_the_row_that_the_server_quotes() {
    let Some(cluster) = Cluster::new() else { return };
    let engine = approvals(&cluster.url(""));
    cluster.sql("ALTER TABLE tokenway_instances ADD CONSTRAINT no_room CHECK (false)");
    let error = engine.start(approval().key("sesame")).unwrap_err();
    let cause = std::error::Error::source(&error).unwrap();
    assert!(cause.to_string().contains("no_room") && !format!("{cause:?}").contains("sesame"), "{cause:?}");
}
