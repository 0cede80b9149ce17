//! Nothing waits for ever on a paused engine, a frozen server or a lock.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use tokenway::*;
use tokenway_tests::relay::{relay, says};

use crate::{Cluster, approval, approvals, assert_refused};

/// Tells an answer from a hang.
const HANG: Duration = Duration::from_secs(30);

/// Each case has to outlast a deadline, so they do that together.
#[test]
fn stalls_end() {
    let Some(cluster) = Cluster::new() else { return };
    type Case = fn(&Cluster, &str);
    let cases: [(&str, Case); 6] = [
        ("paused", an_engine_pauses_at_each_message_of_a_commit),
        ("holding", an_engine_pauses_while_it_holds_a_root),
        ("slow_command", a_slow_command_keeps_its_lock),
        ("slow_statement", a_slow_statement_is_waited_for),
        ("lost", a_connection_is_lost_in_silence),
        ("frozen", |_, _| the_server_freezes()),
    ];
    thread::scope(|scope| {
        for (name, case) in cases {
            let cluster = &cluster;
            let run = move || {
                cluster.sql(&format!("CREATE SCHEMA {name}"));
                case(cluster, &cluster.url(&format!("options=-csearch_path%3D{name}")));
            };
            thread::Builder::new().name(name.to_owned()).spawn_scoped(scope, run).unwrap();
        }
    });
}

fn set_amount(engine: &Engine, id: InstanceId, amount: i64) -> Result<Instance> {
    engine.set(SetVariables::new(id).set("amount", amount))
}

fn amount(engine: &Engine, id: InstanceId) -> Value {
    engine.instance(id).unwrap().variables["amount"].clone()
}

/// An engine with its statements prepared, whose next command is stopped once `messages` have passed. The counter
/// says how many more may pass.
fn engine_that_pauses(url: &str, id: InstanceId, messages: usize) -> (Engine, Arc<AtomicUsize>) {
    let left = Arc::new(AtomicUsize::new(usize::MAX));
    let counter = Arc::clone(&left);
    let url = relay(url, move |_| counter.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_ok());
    let engine = Engine::postgres(url).unwrap();
    set_amount(&engine.with_request_id(format!("first {id}")), id, 1).unwrap();
    left.store(messages, SeqCst);
    (engine.with_request_id(format!("second {id}")), left)
}

fn an_engine_pauses_at_each_message_of_a_commit(_: &Cluster, url: &str) {
    let survivor = approvals(url);
    let start = || survivor.start(approval()).unwrap().id;
    let other = start();
    let (engine, left) = engine_that_pauses(url, other, usize::MAX);
    set_amount(&engine, other, 2).unwrap();
    let messages = usize::MAX - left.load(SeqCst);
    assert!(messages > 15, "only {messages} messages");

    let victims: Vec<_> = (0..messages).map(|point| (point, start())).collect();
    let victims: Vec<_> = victims.into_iter().map(|(point, id)| (id, engine_that_pauses(url, id, point))).collect();
    let waiting = AtomicUsize::new(victims.len());
    let began = Instant::now();
    thread::scope(|scope| {
        for (id, (engine, left)) in &victims {
            scope.spawn(|| assert_refused(set_amount(engine, *id, 2), "PostgreSQL"));
            scope.spawn(|| {
                while left.load(SeqCst) > 0 {
                    thread::sleep(Duration::from_millis(20));
                }
                set_amount(&survivor, *id, 3).unwrap();
                waiting.fetch_sub(1, SeqCst);
            });
        }
        thread::sleep(Duration::from_secs(1));
        let mut slowest = Duration::ZERO;
        for number in 0..10 {
            let asked = Instant::now();
            set_amount(&survivor, other, number).unwrap();
            survivor.health().unwrap();
            slowest = slowest.max(asked.elapsed());
        }
        let blocked = waiting.load(SeqCst);
        // From the root's update on: its Execute and Sync, and the three messages of the history's insert.
        assert!(blocked >= 5, "only {blocked} commands were still waiting for a lock");
        println!("{messages} pauses, {blocked} with a lock; other commands took up to {slowest:?}");
    });
    println!("the paused instances were served within {:?}", began.elapsed());
    assert!(began.elapsed() < HANG);
    for (id, _) in victims {
        assert_eq!(amount(&survivor, id), Value::from(3));
    }
}

/// A URL on which the first commit to the instance loses a race, so that the command is repeated holding its root.
/// `passes` sees the messages from the request for that lock on.
fn losing_once(url: &str, id: InstanceId, passes: impl Fn(&[u8]) -> bool + Send + Sync + 'static) -> String {
    let rival = Engine::postgres(url).unwrap();
    let (has_lost, holds) = (AtomicBool::new(false), AtomicBool::new(false));
    relay(url, move |message| {
        if says(message, "BEGIN") && !has_lost.swap(true, SeqCst) {
            set_amount(&rival, id, 1).unwrap();
        }
        holds.fetch_or(says(message, "FOR UPDATE"), SeqCst);
        !holds.load(SeqCst) || passes(message)
    })
}

fn is_locked(cluster: &Cluster, schema: &str) -> bool {
    cluster.sql(&format!("SELECT id FROM {schema}.tokenway_roots FOR UPDATE SKIP LOCKED")).is_empty()
}

fn an_engine_pauses_while_it_holds_a_root(cluster: &Cluster, url: &str) {
    let survivor = approvals(url);
    let id = survivor.start(approval()).unwrap().id;
    let (pause, paused) = mpsc::channel();
    let has_locked = AtomicBool::new(false);
    // It stops between executing the lock and the Sync that follows, where the server's own time-out is not running.
    let url = losing_once(url, id, move |message| {
        if has_locked.fetch_or(message[0] == b'E', SeqCst) {
            let _ = pause.send(());
            return false;
        }
        true
    });
    let victim = Engine::postgres(url).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| assert_refused(set_amount(&victim, id, 2), "PostgreSQL"));
        paused.recv_timeout(HANG).unwrap();
        let began = Instant::now();
        while !is_locked(cluster, "holding") {
            assert!(began.elapsed() < HANG);
        }
        set_amount(&survivor, id, 3).unwrap();
        println!("a held instance was served after {:?}", began.elapsed());
    });
    assert_eq!(amount(&survivor, id), Value::from(3));
}

fn a_slow_command_keeps_its_lock(cluster: &Cluster, url: &str) {
    let id = approvals(url).start(approval()).unwrap().id;
    let holds = Arc::new(AtomicBool::new(false));
    let seen = Arc::clone(&holds);
    let url = losing_once(url, id, move |message| {
        seen.fetch_or(says(message, "FOR UPDATE"), SeqCst);
        true
    });
    let (sleep, slept) = mpsc::channel();
    let slow_clock = move || {
        if holds.swap(false, SeqCst) {
            sleep.send(()).unwrap();
            thread::sleep(Duration::from_secs(14));
        }
        Timestamp::now()
    };
    let engine = Engine::builder().clock(slow_clock).postgres(url).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| set_amount(&engine, id, 2).unwrap());
        slept.recv_timeout(HANG).unwrap();
        thread::sleep(Duration::from_secs(11));
        assert!(is_locked(cluster, "slow_command"));
    });
    assert_eq!(amount(&engine, id), Value::from(2));
}

fn a_slow_statement_is_waited_for(cluster: &Cluster, url: &str) {
    let engine = approvals(url);
    cluster.sql(
        "CREATE FUNCTION slow_statement.nap() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN PERFORM pg_sleep(12); RETURN NULL; END';
        CREATE TRIGGER nap AFTER INSERT ON slow_statement.tokenway_roots EXECUTE FUNCTION slow_statement.nap()",
    );
    engine.start(approval()).unwrap();
}

fn a_connection_is_lost_in_silence(_: &Cluster, url: &str) {
    let id = approvals(url).start(approval()).unwrap().id;
    let loses_next = Arc::new(AtomicBool::new(false));
    let loses = Arc::clone(&loses_next);
    let engine = Engine::postgres(relay(url, move |_| !loses.swap(false, SeqCst))).unwrap();
    loses_next.store(true, SeqCst);
    set_amount(&engine, id, 2).unwrap();
    assert!(!loses_next.load(SeqCst));
}

/// All of a cluster's processes, stopped until this is dropped.
struct Frozen(Vec<Pid>);

impl Frozen {
    fn new(cluster: &Cluster) -> Self {
        let postmaster = std::fs::read_to_string(cluster.folder.path().join("data/postmaster.pid")).unwrap();
        let backends = cluster.sql("SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()");
        let ids = postmaster.lines().take(1).chain(backends.lines());
        let frozen = Self(ids.map(|id| Pid::from_raw(id.parse().unwrap()).unwrap()).collect());
        frozen.signal(Signal::STOP);
        frozen
    }

    fn signal(&self, signal: Signal) {
        for process in &self.0 {
            // One may have ended since.
            let _ = kill_process(*process, signal);
        }
    }
}

impl Drop for Frozen {
    fn drop(&mut self) {
        self.signal(Signal::CONT);
    }
}

fn the_server_freezes() {
    let cluster = Cluster::new().unwrap();
    let (engine, doomed) = (approvals(&cluster.url("")), approvals(&cluster.url("")));
    let id = engine.start(approval()).unwrap().id;
    engine.health().unwrap();
    doomed.health().unwrap();

    let frozen = Frozen::new(&cluster);
    let began = Instant::now();
    drop(doomed);
    println!("an engine on a frozen server was dropped in {:?}", began.elapsed());
    thread::scope(|scope| {
        // More than there are connections.
        let callers: Vec<_> =
            (0..40).map(|_| scope.spawn(|| assert_refused(engine.start(approval()), "seconds"))).collect();
        assert_refused(engine.health(), "nothing can be written");
        println!("health answered after {:?}", began.elapsed());
        assert!(callers.iter().any(|caller| !caller.is_finished()), "the health check waited as long as the commands");
    });
    println!("a frozen server gave errors within {:?}", began.elapsed());
    assert!(began.elapsed() < HANG);

    drop(frozen);
    engine.health().unwrap();
    set_amount(&engine, id, 2).unwrap();
}
