//! The engine under Tokio.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokenway::*;
use tokio::sync::{Barrier, Semaphore};

const DOUBLING: &str = "
process: doubling
variables: { n: 0, twice: null }
nodes:
  start: { type: start, next: double }
  double:
    type: service_task
    job: double
    retries: 0
    input: { n: n }
    output: { twice: twice }
    boundary:
      odd: { error: ODD, next: done }
    next: done
  done: { type: end }
";

#[derive(Deserialize)]
struct Input {
    n: i64,
}

#[derive(Serialize)]
struct Output {
    twice: i64,
}

/// One thread, so that anything that blocks it hangs the test.
fn on_one_thread(test: impl Future<Output = ()>) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    runtime.block_on(async { tokio::time::timeout(Duration::from_secs(120), test).await.expect("the test hangs") });
}

fn doubling(numbers: &[i64]) -> (Engine, Vec<InstanceId>) {
    let engine = Engine::in_memory();
    engine.load_str(DOUBLING).unwrap();
    let ids = numbers.iter().map(|n| engine.start(Start::new("doubling").set("n", *n)).unwrap().id).collect();
    (engine, ids)
}

async fn settled(engine: &Engine, id: InstanceId) -> Instance {
    loop {
        let instance = engine.call(move |engine| engine.instance(id)).await.unwrap();
        if instance.status != Status::Running || !instance.incidents.is_empty() {
            return instance;
        }
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

#[test]
fn call_leaves_the_runtime_free_and_keeps_the_handles_rights() {
    on_one_thread(async {
        let (engine, ids) = doubling(&[1]);
        let (sender, receiver) = std::sync::mpsc::channel();
        let asking = tokio::spawn(engine.as_user("egor").call(move |egor| egor.instance(receiver.recv().unwrap())));
        tokio::task::yield_now().await;
        sender.send(ids[0]).unwrap();
        assert_eq!(asking.await.unwrap().unwrap_err().code(), ErrorCode::NotFound);
    });
}

#[test]
fn a_worker_reports_results_errors_and_panics() {
    on_one_thread(async {
        let (engine, ids) = doubling(&[0, 1, 2]);
        let worker = engine.async_worker(TakeJobs::new("double"), async |job: Job| match job.read::<Input>()?.n {
            0 => panic!("nothing to double"),
            1 => Err(JobFailure::error("ODD")),
            n => Ok(Output { twice: 2 * n }),
        });
        assert!(settled(&engine, ids[0]).await.incidents[0].message.contains("panicked"));
        let caught = settled(&engine, ids[1]).await;
        assert_eq!((caught.status, &caught.variables["twice"]), (Status::Completed, &Value::Null));
        assert_eq!(settled(&engine, ids[2]).await.variables["twice"], Value::from(4));
        worker.stop().await;
    });
}

#[test]
fn a_worker_does_max_jobs_at_once_and_finishes_them_when_stopped() {
    on_one_thread(async {
        let (engine, ids) = doubling(&[1, 2, 3, 4, 5]);
        let shared = Arc::new((AtomicUsize::new(0), Barrier::new(4), Semaphore::new(0)));
        let workers_copy = Arc::clone(&shared);
        let worker = engine.async_worker(TakeJobs::new("double").max(3), move |_| {
            let shared = Arc::clone(&workers_copy);
            async move {
                let (begun, three_at_once, may_end) = &*shared;
                begun.fetch_add(1, Ordering::SeqCst);
                three_at_once.wait().await;
                drop(may_end.acquire().await);
                Ok(Output { twice: 0 })
            }
        });
        let (begun, three_at_once, may_end) = &*shared;
        three_at_once.wait().await;
        let stopping = tokio::spawn(worker.stop());
        tokio::task::yield_now().await;
        may_end.add_permits(3);
        stopping.await.unwrap();

        assert_eq!(begun.load(Ordering::SeqCst), 3);
        let completed = ids.iter().filter(|id| engine.instance(**id).unwrap().status == Status::Completed);
        assert_eq!(completed.count(), 3);
        assert_eq!(engine.take_jobs(TakeJobs::new("double").max(5)).unwrap().len(), 2, "it leased more than it began");
    });
}
