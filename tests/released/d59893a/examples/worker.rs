//! Pays for a purchase with a worker, beside the timer thread: `cargo run --example worker`.

use std::thread;
use std::time::Duration;

use tokenway::{Complete, Engine, Job, JobFailure, Roster, Start, TakeJobs, TaskQuery, Value, Values};

/// Stands for a call to the bank. A job can come twice, so its id is what tells the bank that a payment is a repeat.
fn pay(job: &Job) -> Result<Values, JobFailure> {
    if job.values["payee"] == Value::from("Shell Company") {
        return Err(JobFailure::error("DECLINED"));
    }
    println!("paying {} to {}", job.values["total"], job.values["payee"]);
    Ok(Values::from_iter([("reference".to_owned(), Value::from(job.id.to_string()))]))
}

fn main() -> tokenway::Result<()> {
    let approvers = ["boris", "vera", "gleb"];
    let directory = Roster::new().group("approvers", approvers).group("accounts", ["egor"]);
    let engine = Engine::builder().directory(directory).in_memory();
    engine.load(concat!(env!("CARGO_MANIFEST_DIR"), "/released/d59893a/processes/purchase.yaml"))?;

    // Each runs until its handle is dropped. The timer thread is what would bring on reminders and escalation.
    let _timers = engine.timer_thread();
    let _payments = engine.worker(TakeJobs::new("payment"), pay);

    for (supplier, expected) in [("Ural Tools", "read_receipt"), ("Shell Company", "look_into_payment")] {
        let request = Start::new("purchase").set("item", "a lathe").set("supplier", supplier).set("amount", 4200);
        let purchase = engine.as_user("anna").start(request.set("approvers", approvers))?;
        let its_tasks = || TaskQuery::new().instance(purchase.id);

        for approver in ["boris", "vera"] {
            let approver = engine.as_user(approver);
            approver.complete(Complete::new(approver.tasks(its_tasks())?[0].id).set("agree", true))?;
        }

        // The worker has a thread of its own, so the next task appears a moment later.
        let task = loop {
            if let Some(task) = engine.tasks(its_tasks())?.pop() {
                break task;
            }
            assert!(engine.instance(purchase.id)?.incidents.is_empty(), "the payment is stuck");
            thread::sleep(Duration::from_millis(10));
        };
        assert_eq!(task.node, expected);
        println!("next for {supplier}: {}", task.name);
    }
    Ok(())
}

#[test]
fn runs() -> tokenway::Result<()> {
    main()
}
