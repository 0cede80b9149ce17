//! Two servers on one PostgreSQL database are one service, also when one of them is killed or paused.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value as Json, json};
use tokenway::*;
use tokenway_tests::feed::assert_is_all_history;
use tokenway_tests::relay::{relay, says};
use tokenway_tests::stores::{Kind, Store, postgres_url};

const COUNTER: &str = "
process: counter
variables: { count: 0 }
nodes:
  start: { type: start, next: ask }
  ask: { type: user_task, next: add }
  add: { type: script_task, script: count += 1, next: more }
  more: { type: exclusive_gateway, next: [{ to: ask, when: count < 1000 }, done] }
  done: { type: end }";

struct Server {
    child: Child,
    address: String,
}

impl Server {
    fn start(database: &str) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tokenway-under-test"));
        let mut child = command
            .args(["--db", database, "serve", "--listen", "127.0.0.1:0"])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        Self { address: line.trim().rsplit('/').next().unwrap().to_owned(), child }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A bare connection, so that it is plain when an answer has been cut off.
fn send(address: &str, request: &str, headers: &str, body: &str) -> Option<TcpStream> {
    let mut stream = TcpStream::connect(address).ok()?;
    stream.set_read_timeout(Some(Duration::from_secs(60))).ok()?;
    let length = body.len();
    write!(stream, "{request} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n{headers}\r\nContent-Length: {length}\r\n\r\n{body}").ok()?;
    Some(stream)
}

fn api(address: &str, request: &str, key: &str, request_id: &str, body: &str) -> Option<Json> {
    let headers =
        format!("Authorization: Bearer {key}\r\nIdempotency-Key: {request_id}\r\nContent-Type: application/json");
    let mut answer = String::new();
    send(address, request, &headers, body)?.read_to_string(&mut answer).ok()?;
    let body = serde_json::from_str(answer.split_once("\r\n\r\n")?.1).ok()?;
    assert!(answer.starts_with("HTTP/1.1 20"), "{request}: {answer}");
    Some(body)
}

fn setting() -> Option<(Store, Engine, String, [Server; 2])> {
    postgres_url()?;
    let store = Store::new(Kind::Postgres);
    let engine = store.engine();
    engine.load_str(COUNTER).unwrap();
    engine.add_account(NewAccount::new("anna")).unwrap();
    let key = engine.issue_key("anna").unwrap().key.unwrap();
    let servers = [(); 2].map(|()| Server::start(&store.address()));
    Some((store, engine, key, servers))
}

#[test]
fn a_session_and_its_live_updates_work_on_either() {
    let Some((_store, engine, key, [first, second])) = setting() else { return };
    let cookie = format!("Cookie: tokenway_session={}", engine.open_session("anna").unwrap());
    let id = api(&first.address, "POST /api/v1/instances", &key, "start", r#"{"process": "counter"}"#).unwrap()["id"]
        .clone();
    let page = format!("GET /instances/{}", id.as_str().unwrap());
    for server in [&first, &second] {
        let mut answer = String::new();
        send(&server.address, &page, &cookie, "").unwrap().read_to_string(&mut answer).unwrap();
        assert!(answer.starts_with("HTTP/1.1 200") && answer.contains("data-token-node"), "{answer}");
    }

    let seen = engine.history(id.as_str().unwrap().parse::<InstanceId>().unwrap()).unwrap().len();
    let mut stream =
        BufReader::new(send(&second.address, &format!("{page}/events?seen={seen}"), &cookie, "").unwrap()).lines();
    assert!(stream.next().unwrap().unwrap().contains("200"));
    let task = engine.tasks(TaskQuery::new()).unwrap()[0].id;
    api(&first.address, &format!("POST /api/v1/tasks/{task}/complete"), &key, "once", "{}").unwrap();
    assert!(stream.any(|line| line.unwrap().contains("changed")));
}

#[test]
fn commands_waiting_for_one_instance_leave_their_caller_threads_for_others() {
    let Some((store, engine, key, [server, _])) = setting() else { return };
    let [(locked, locked_task), (_, free_task)] = [(); 2].map(|()| {
        let id = engine.start(Start::new("counter")).unwrap().id;
        (id, engine.tasks(TaskQuery::new().instance(id)).unwrap()[0].id)
    });
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let (client, connection) =
        runtime.block_on(tokio_postgres::connect(&store.address(), tokio_postgres::NoTls)).unwrap();
    runtime.spawn(connection);
    let lock = format!("BEGIN; SELECT 1 FROM tokenway_roots WHERE id = '{locked}' FOR UPDATE");
    runtime.block_on(client.batch_execute(&lock)).unwrap();

    let (claim, header) = (format!("POST /api/v1/tasks/{locked_task}/claim"), format!("Authorization: Bearer {key}"));
    let waiting: Vec<_> = (0..180).map(|_| send(&server.address, &claim, &header, "").unwrap()).collect();
    api(&server.address, &format!("POST /api/v1/tasks/{free_task}/complete"), &key, "free", "{}").unwrap();
    let is_unanswered = |stream: &&TcpStream| stream.set_nonblocking(true).is_ok() && stream.peek(&mut [0]).is_err();
    // A few may have given up by now, on a slow machine.
    assert!(waiting.iter().filter(is_unanswered).count() > 170);
}

#[test]
fn with_one_killed_under_load_nothing_is_lost_and_the_other_carries_on() {
    const CALLERS: usize = 6;
    const TASKS_EACH: usize = 40;
    let Some((_store, engine, key, [doomed, survivor])) = setting() else { return };
    let (addresses, done, cut_off) =
        ([doomed.address.clone(), survivor.address.clone()], AtomicUsize::new(0), AtomicUsize::new(0));
    engine.add_account(NewAccount::new("auditor").kind(AccountKind::Admin)).unwrap();
    let auditor = engine.issue_key("auditor").unwrap().key.unwrap();
    let call = |request: &str, request_id: &str, body: &str| {
        api(&addresses[0], request, &key, request_id, body).unwrap_or_else(|| {
            cut_off.fetch_add(1, Ordering::Relaxed);
            api(&addresses[1], request, &key, request_id, body).expect("the other server answers")
        })
    };
    let work = |caller: usize| {
        let started =
            call("POST /api/v1/instances", &format!("start {caller}"), &json!({ "process": "counter" }).to_string());
        for _ in 0..TASKS_EACH {
            let tasks = call(&format!("GET /api/v1/tasks?instance={}", started["id"].as_str().unwrap()), "unused", "");
            let task = tasks["items"][0]["id"].as_str().unwrap();
            call(&format!("POST /api/v1/tasks/{task}/complete"), task, "{}");
            done.fetch_add(1, Ordering::Relaxed);
        }
    };
    let is_over = AtomicBool::new(false);
    let follow = || {
        let (mut feed, mut after) = (Vec::new(), String::new());
        loop {
            let was_over = is_over.load(Ordering::SeqCst);
            let request = format!("GET /api/v1/events?limit=50&wait=20ms{after}");
            let page = addresses.iter().find_map(|address| api(address, &request, &auditor, "unused", "")).unwrap();
            feed.extend(page["items"].as_array().unwrap().clone());
            match page["next"].as_str() {
                Some(next) => after = format!("&after={next}"),
                None if was_over => return feed,
                None => {}
            }
        }
    };
    let feeds = std::thread::scope(|scope| {
        let readers = [scope.spawn(follow), scope.spawn(follow)];
        let callers: Vec<_> = (0..CALLERS).map(|caller| scope.spawn(move || work(caller))).collect();
        while done.load(Ordering::Relaxed) < CALLERS * TASKS_EACH / 3
            && !callers.iter().all(|caller| caller.is_finished())
        {
            std::thread::sleep(Duration::from_millis(1));
        }
        drop(doomed);
        let outcomes: Vec<_> = callers.into_iter().map(|caller| caller.join()).collect();
        is_over.store(true, Ordering::SeqCst);
        assert!(outcomes.iter().all(Result::is_ok));
        readers.map(|reader| reader.join().unwrap())
    });

    let whole = engine.events(EventQuery::new()).unwrap();
    assert_is_all_history(&engine, &whole);
    assert!(feeds.into_iter().all(|feed| json!(feed) == json!(whole)), "a reader of the feed has got another");

    assert!(cut_off.into_inner() > 0, "the kill came too late");
    let counts: Vec<Value> =
        engine.instances(InstanceQuery::new()).unwrap().iter().map(|it| it.variables["count"].clone()).collect();
    assert_eq!(counts, vec![Value::from(TASKS_EACH as i64); CALLERS]);
}

#[test]
fn with_one_paused_in_mid_commit_the_other_serves_every_instance() {
    let Some((store, engine, key, [_, survivor])) = setting() else { return };
    let [task, other_task] = [(); 2].map(|()| {
        let id = engine.start(Start::new("counter")).unwrap().id;
        engine.tasks(TaskQuery::new().instance(id)).unwrap()[0].id
    });
    let complete = |task| format!("POST /api/v1/tasks/{task}/complete");

    // The relay holds nothing back. It only knows the moment at which the statements that take the locks are sent.
    let victim = Arc::new(Mutex::new(None));
    let armed = Arc::clone(&victim);
    let paused = Server::start(&relay(&store.address(), move |message| {
        if let Some(process) = armed.lock().unwrap().take_if(|_| says(message, "BEGIN")) {
            kill_process(process, Signal::STOP).unwrap();
        }
        true
    }));
    api(&paused.address, "GET /api/v1/tasks", &key, "unused", "").unwrap();
    *victim.lock().unwrap() = Some(Pid::from_child(&paused.child));
    let headers = format!("Authorization: Bearer {key}\r\nContent-Type: application/json");
    let _unanswered = send(&paused.address, &complete(task), &headers, "{}").unwrap();
    store.execute(
        "SET statement_timeout = '30s'; DO 'BEGIN
            WHILE NOT EXISTS (SELECT FROM tokenway_roots WHERE xmax::text <> ''0'') LOOP PERFORM pg_sleep(0.01); END LOOP;
        END'",
    );

    let began = Instant::now();
    std::thread::scope(|scope| {
        let blocked = scope.spawn(|| api(&survivor.address, &complete(task), &key, "blocked", "{}").unwrap());
        api(&survivor.address, &complete(other_task), &key, "other", "{}").unwrap();
        let mut health = String::new();
        send(&survivor.address, "GET /healthz", "Accept: */*", "").unwrap().read_to_string(&mut health).unwrap();
        assert!(health.starts_with("HTTP/1.1 200") && !blocked.is_finished(), "{health}");
        println!("another instance was served after {:?}", began.elapsed());
    });
    println!("the paused one was served after {:?}", began.elapsed());
    assert!(began.elapsed() < Duration::from_secs(30));
    for instance in engine.instances(InstanceQuery::new()).unwrap() {
        assert_eq!(instance.variables["count"], Value::from(1));
    }
}
