//! `serve --smtp`, against a receiver on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use tokenway::{Complete, Engine, NewAbsence, Roster, Start, TaskQuery};
use tokenway_tests::Sandbox;

use crate::webhooks::{PROGRAM, Serving};

const PROCESS: &str = "
process: claim
title: ${word}
roles: { clerk: { group: clerks } }
variables: { word: null, hidden: swordfish }
nodes:
  start: { type: start, form: { fields: { word: { type: text } } }, next: review }
  review: { type: user_task, name: 'Review ${word}', role: clerk, due: 1h, next: done }
  done: { type: end }
";

/// Refuses the first sender and always `bad`, always puts `full` off, and will not relay to `carl` at first. Gives each
/// mail's recipient and text.
fn receiver() -> (String, Receiver<(String, String)>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, (sender, mails)) = (format!("smtp://{}", listener.local_addr().unwrap()), channel());
    std::thread::spawn(move || {
        let (mut refuses_sender, mut defers) = (true, true);
        for mut stream in listener.incoming().flatten() {
            let mut lines = BufReader::new(stream.try_clone().unwrap()).lines().map_while(Result::ok);
            let mut to = String::new();
            stream.write_all(b"220 ready\r\n").ok();
            while let Some(line) = lines.next() {
                let mut answer = "250 ok";
                if let Some(address) = line.strip_prefix("RCPT TO:<") {
                    to = address.split('@').next().unwrap().to_owned();
                    if to == "bad" {
                        answer = "550 unknown";
                    } else if to == "full" {
                        answer = "452 4.2.2 mailbox full";
                    } else if to == "carl" && std::mem::take(&mut defers) {
                        answer = "554 Relay access denied";
                    }
                } else if line.starts_with("MAIL") && std::mem::take(&mut refuses_sender) {
                    answer = "550 not you";
                } else if line == "DATA" {
                    stream.write_all(b"354 go on\r\n").ok();
                    let text: Vec<_> = lines.by_ref().take_while(|line| line != ".").collect();
                    sender.send((to.clone(), text.join("\n").replace("=\n", ""))).ok();
                }
                stream.write_all(format!("{answer}\r\n").as_bytes()).ok();
            }
        }
    });
    (url, mails)
}

#[test]
fn people_are_mailed_once_as_a_task_reaches_them_falls_due_and_ends() {
    let sandbox = Sandbox::new(PROGRAM);
    let engine = Engine::sqlite(sandbox.path("mail.db")).unwrap();
    engine.load_str(PROCESS).unwrap();
    let mut roster = Roster::new().group("clerks", ["anna", "bad", "carl", "full", "mute"]);
    for user in ["anna", "bad", "carl", "dora", "full", "sam", "vera"] {
        roster = roster.detail(user, "email", format!("{user}@example.com"));
    }
    engine.set_directory(&roster).unwrap();
    engine.add_absence(NewAbsence::new("anna", "2000-01-01", "2999-01-01", "vera")).unwrap();
    engine.add_absence(NewAbsence::new("vera", "2000-01-01", "2999-01-01", "dora")).unwrap();
    let (url, mails) = receiver();
    let serve = || {
        let flags = ["--smtp", &url, "--mail-from", "tw@example.com", "--public-url", "https://example.com/"];
        Serving::spawn(sandbox.command(&["--db", "mail.db", "serve", "--listen", "127.0.0.1:0"]).args(flags))
    };
    let expect = |users: &[&str], subject: &str, link: &str| {
        for user in users {
            let (to, text) = mails.recv_timeout(Duration::from_secs(60)).unwrap();
            assert_eq!(to, *user, "{text}");
            assert!(text.contains(&format!("Subject: {subject}")) && text.contains(link), "{text}");
            assert!(!text.contains("swordfish") && !text.contains("\nBcc:"), "{text}");
        }
    };

    let server = serve();
    let instance = engine.as_user("sam").start(Start::new("claim").set("word", "x\nBcc: e@example.com")).unwrap();
    let task = engine.tasks(TaskQuery::new()).unwrap()[0].id;
    let link = format!("https://example.com/tasks/{task}");
    expect(&["anna", "carl"], "New task: Review x", &link);
    engine.assign(task, "anna").unwrap();
    expect(&["anna", "dora", "vera"], "Task assigned", &link);
    engine.as_user("anna").release(task).unwrap();
    expect(&["carl"], "Task released", &link);
    engine.as_user("anna").claim(task).unwrap();
    engine.as_user("anna").delegate(task, "carl").unwrap();
    expect(&["carl"], "Task delegated", &link);
    assert!(server.stop().contains("refused for good"));

    // Of a backlog, only what still holds is told.
    for user in ["carl", "full", "anna"] {
        engine.assign(task, user).unwrap();
    }
    let server = serve();
    expect(&["anna", "dora", "vera"], "Task assigned", &link);
    server.stop();

    sandbox.run(&["--db", "mail.db", "--now", "2020-01-01T00:00:00Z", "start", "claim", "--set", "word=old"]).exits(0);
    let server = serve();
    let mut both: Vec<_> = (0..4).map(|_| mails.recv_timeout(Duration::from_secs(60)).unwrap()).collect();
    both.retain(|(_, text)| text.contains("Subject: Task due: Review old"));
    assert_eq!(both.iter().map(|(to, _)| to).collect::<Vec<_>>(), ["anna", "carl"]);
    server.stop();

    let servers = [serve(), serve()];
    engine.as_user("anna").complete(Complete::new(task)).unwrap();
    expect(&["sam"], "Ended", &format!("https://example.com/instances/{}", instance.id));
    for server in servers {
        server.stop();
    }
    assert_eq!(mails.try_recv().ok(), None);
}
