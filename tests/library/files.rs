//! Files on every store: who may have one, and how long it stays.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use serde::{Deserialize, Serialize};
use serde_json::json;
use tokenway::*;
use tokenway_tests::code;
use tokenway_tests::stores::{Kind, Store};

const CLAIM: &str = r#"
process: claim
variables: { voucher: null }
roles: { clerk: { group: clerks }, boss: { group: bosses }, payer: { group: payers } }
nodes:
  start:
    type: start
    form:
      fields:
        lines: { type: list, of: { type: record, fields: { amount: { type: decimal, min: 1 }, receipt: { type: file } } } }
        extras: { type: list, required: false }
    next: check
  check: { type: user_task, role: clerk, form: { show: { Lines: lines } }, next: sign }
  sign: { type: user_task, role: boss, next: pay }
  pay: { type: user_task, role: payer, form: { fields: { proof: { type: file, default: "${lines[0].receipt}" } } }, next: book }
  book: { type: service_task, job: book, input: { scan: proof }, next: done }
  done: { type: end }
"#;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Claim {
    lines: Vec<Line>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Line {
    amount: Decimal,
    receipt: FileInfo,
}

fn claim(receipt: &FileInfo) -> Claim {
    Claim { lines: vec![Line { amount: Decimal::new(1250, 2), receipt: receipt.clone() }] }
}

fn start(engine: &Engine, receipt: &FileInfo) -> Result<Instance> {
    engine.start(Start::new("claim").data(&claim(receipt))?)
}

/// The engine's clock stands at as many hours as the counter holds.
fn on_every_store(test: impl Fn(&Engine, &AtomicI64)) {
    for kind in Kind::all() {
        let (store, hours) = (Store::new(kind), Arc::new(AtomicI64::new(0)));
        let clock = Arc::clone(&hours);
        let engine = store.open(Engine::builder().clock(move || hour(clock.load(Ordering::Relaxed)))).unwrap();
        let roster =
            Roster::new().group("clerks", ["clara", "carl"]).group("bosses", ["boris"]).group("payers", ["petra"]);
        engine.set_directory(&roster).unwrap();
        engine.load_str(CLAIM).unwrap();
        test(&engine, &hours);
    }
}

fn hour(hours: i64) -> Timestamp {
    Timestamp::from_unix_micros(1_800_000_000_000_000 + hours * 3_600_000_000)
}

fn do_task(engine: &Engine, user: &str) {
    let user = engine.as_user(user);
    user.complete(Complete::new(user.tasks(TaskQuery::new()).unwrap()[0].id)).unwrap();
}

#[test]
fn a_file_is_for_its_uploader_and_those_whose_task_shows_it() {
    on_every_store(|engine, _| {
        let file = engine.as_user("anna").upload("taxi.pdf", "twelve fifty").unwrap();
        let readers = || {
            let mut users = vec!["anna", "clara", "carl", "boris", "petra", "gleb"];
            users.retain(|user| match engine.as_user(user).download(file.id) {
                Ok(download) => download.content == b"twelve fifty",
                refused => code(refused) != ErrorCode::NotFound,
            });
            users
        };
        assert_eq!(readers(), ["anna"]);
        start(&engine.as_user("anna"), &file).unwrap();
        assert_eq!(readers(), ["anna", "clara", "carl"]);
        do_task(engine, "clara");
        assert_eq!(readers(), ["anna", "clara"]);
        do_task(engine, "boris");
        assert_eq!(readers(), ["anna", "clara", "petra"]);
        do_task(engine, "petra");
        assert_eq!(readers(), ["anna", "clara", "petra"]);

        engine.add_account(NewAccount::new("robot").kind(AccountKind::Worker)).unwrap();
        let worker = engine.as_account("robot").unwrap();
        assert_eq!(code(worker.download(file.id)), ErrorCode::NotFound);
        let job = worker.take_jobs(TakeJobs::new("book")).unwrap().remove(0);
        assert_eq!(worker.download(file.id).unwrap().file, FileInfo::from_value(&job.values["scan"]).unwrap());
        let others = engine.as_user("gleb").upload("diary.txt", "").unwrap();
        assert_eq!(code(worker.finish_job(FinishJob::new(job.lease).set("voucher", others))), ErrorCode::InvalidInput);
        let voucher = worker.upload("voucher.txt", "booked").unwrap();
        worker.finish_job(FinishJob::new(job.lease).set("voucher", voucher)).unwrap();
        assert_eq!(code(worker.download(file.id)), ErrorCode::NotFound);
    });
}

#[test]
fn a_file_is_for_those_whose_action_shows_it() {
    let process = r#"
process: filing
roles: { clerk: { group: clerks }, boss: { group: bosses } }
nodes:
  start: { type: start, form: { fields: { scan: { type: file } } }, next: wait }
  wait: { type: event_gateway, next: [file, discard] }
  file: { type: catch, action: File, role: clerk, form: { fields: { kept: { type: file, default: "${scan}" } } }, next: done }
  discard: { type: catch, action: Discard, role: boss, next: done }
  done: { type: end }
"#;
    on_every_store(|engine, _| {
        engine.load_str(process).unwrap();
        let anna = engine.as_user("anna");
        let file = anna.upload("scan.pdf", "").unwrap();
        let instance = anna.start(Start::new("filing").set("scan", file.clone())).unwrap().id;
        let may_have = || ["clara", "carl", "boris"].map(|user| engine.as_user(user).download(file.id).is_ok());
        assert_eq!(may_have(), [true, true, false]);
        engine.as_user("clara").act(Act::new(instance, "file")).unwrap();
        assert_eq!(FileInfo::from_value(&engine.instance(instance).unwrap().variables["kept"]), Some(file.clone()));
        assert_eq!(may_have(), [true, false, false]);
    });
}

#[test]
fn someone_who_has_left_a_closed_directory_has_no_files() {
    on_every_store(|engine, _| {
        let file = engine.as_user("anna").upload("taxi.pdf", "").unwrap();
        start(&engine.as_user("anna"), &file).unwrap();
        do_task(engine, "clara");
        engine.set_directory(&Roster::new().group("bosses", ["boris"]).closed(true)).unwrap();
        for leaver in ["anna", "clara"].map(|user| engine.as_user(user)) {
            assert_eq!(code(leaver.download(file.id)), ErrorCode::NotFound);
            assert_eq!(code(leaver.upload("more.pdf", "")), ErrorCode::Forbidden);
        }
        assert!(engine.download(file.id).is_ok());
        engine.add_account(NewAccount::new("robot").kind(AccountKind::Worker)).unwrap();
        for uploader in [engine.as_user("boris"), engine.as_account("robot").unwrap()] {
            assert!(uploader.download(uploader.upload("own.pdf", "").unwrap().id).is_ok());
        }
    });
}

#[test]
fn only_the_id_of_a_submitted_file_is_believed() {
    on_every_store(|engine, _| {
        let (anna, gleb) = (engine.as_user("anna"), engine.as_user("gleb"));
        let file = anna.upload("taxi.pdf", "twelve fifty").unwrap();
        let mut forged = file.clone();
        (forged.name, forged.size) = ("other.png".to_owned(), 1);
        let instance = start(&anna, &forged).unwrap();
        assert_eq!(engine.instance(instance.id).unwrap().read::<Claim>().unwrap(), claim(&file));

        let refusal = start(&gleb, &file).unwrap_err();
        let problem = json!(refusal.fields()[0]);
        assert_eq!([&problem["field"], &problem["path"], &problem["code"]], ["lines", "lines[0].receipt", "file"]);
        let own = claim(&gleb.upload("own.pdf", "").unwrap());
        let smuggled = Start::new("claim").data(&own).unwrap().set("extras", json!([{ "inside": file }]).to_string());
        assert_eq!(gleb.start(smuggled).unwrap_err().fields()[0].field, "extras");
    });
}

#[test]
fn a_file_stays_for_a_day_or_until_its_last_instance_is_purged() {
    on_every_store(|engine, hours| {
        let anna = engine.as_user("anna");
        let [shared, abandoned] = ["shared.pdf", "abandoned.pdf"].map(|name| anna.upload(name, name).unwrap());
        let [first, second] = [(); 2].map(|()| start(&anna, &shared).unwrap().id);
        let purge = |instance| {
            engine.cancel(instance).unwrap();
            assert_eq!(engine.purge(hour(1000)).unwrap(), 1);
        };
        hours.store(23, Ordering::Relaxed);
        engine.tick().unwrap();
        purge(first);
        assert!(anna.download(abandoned.id).is_ok());

        hours.store(24, Ordering::Relaxed);
        assert_eq!(code(start(&anna, &abandoned)), ErrorCode::InvalidInput);
        engine.tick().unwrap();
        // With the clock set back, only a file that was removed is missing.
        hours.store(0, Ordering::Relaxed);
        assert_eq!(code(engine.download(abandoned.id)), ErrorCode::NotFound);
        assert!(anna.download(shared.id).is_ok());
        purge(second);
        assert_eq!(code(engine.download(shared.id)), ErrorCode::NotFound);
    });
}

#[test]
fn any_bytes_come_back_and_are_backed_up() {
    for kind in Kind::durable() {
        let (store, folder) = (Store::new(kind), tempfile::tempdir().unwrap());
        let engine = store.engine();
        let contents = [0, 16, 300_000].map(|size| (0..=255).cycle().take(size).collect::<Vec<u8>>());
        let files = contents.clone().map(|content| engine.upload("bytes", content).unwrap());
        engine.backup(folder.path().join("copy.db")).unwrap();
        let copy = Engine::sqlite(folder.path().join("copy.db")).unwrap();
        for engine in [engine, copy] {
            assert!(
                files.iter().zip(&contents).all(|(file, bytes)| engine.download(file.id).unwrap().content == *bytes)
            );
        }
    }
}

#[test]
fn uploads_have_limits_plain_names_and_request_ids() {
    let anna = Engine::in_memory().as_user("anna");
    for (given, kept) in
        [("../../etc/passwd", "passwd"), ("C:\\scans\\чек.pdf", "чек.pdf"), ("a\r\n\u{202e}b\0", "a___b_")]
    {
        assert_eq!(anna.upload(given, "").unwrap().name, kept);
    }
    for name in ["", "..", "scans/", &"n".repeat(256)] {
        assert_eq!(code(anna.upload(name, "")), ErrorCode::InvalidInput);
    }
    assert_eq!(code(anna.upload("large", vec![0; FileInfo::MAX_SIZE + 1])), ErrorCode::Limit);
    assert!(anna.upload("large", vec![0; FileInfo::MAX_SIZE]).is_ok());

    let once = anna.with_request_id("scan");
    assert_eq!(once.upload("a.txt", "one").unwrap(), once.upload("a.txt", "one").unwrap());
    assert_eq!(code(once.upload("a.txt", "two")), ErrorCode::Conflict);
    let more = (0..600).take_while(|_| anna.upload("small", "").is_ok()).count();
    assert_eq!(5 + more, 500);
}
