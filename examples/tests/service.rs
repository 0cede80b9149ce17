//! Drives the service over HTTP, as its users would.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

struct Service {
    url: String,
    _runtime: Runtime,
}

impl Service {
    fn start(database: &std::path::Path) -> Self {
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(super::serve(super::open(database).unwrap(), listener));
        Self { url, _runtime: runtime }
    }

    fn send(&self, user: &str, path: &str, body: Option<Value>) -> (u16, Value) {
        let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
        let url = format!("{}{path}", self.url);
        let sent = match body {
            Some(body) => {
                agent.post(url).header("x-user", user).content_type("application/json").send(body.to_string())
            }
            None => agent.get(url).header("x-user", user).call(),
        };
        let mut response = sent.unwrap();
        (response.status().as_u16(), serde_json::from_str(&response.body_mut().read_to_string().unwrap()).unwrap())
    }
}

#[test]
fn an_invoice_is_entered_approved_and_paid_across_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let database = folder.path().join("invoices.db");
    let service = Service::start(&database);

    let (status, refusal) = service.send("vera", "/invoices", Some(json!({"supplier": "Ural Tools", "net": "0"})));
    assert_eq!((status, &refusal["fields"][0]["field"]), (422, &json!("net")));
    let (_, id) = service.send("vera", "/invoices", Some(json!({"supplier": "Ural Tools", "net": "19.99"})));
    let invoice = format!("/invoices/{}", id.as_str().unwrap());
    let tokens = format!("{invoice}/tokens");
    assert_eq!(service.send("vera", &tokens, None).1[0]["node"], "approve");
    assert_eq!(service.send("egor", &invoice, None).0, 404);

    drop(service);
    let service = Service::start(&database);
    assert_eq!(service.send("vera", "/tasks", None).1, json!([]), "nobody approves their own invoice");
    let (_, tasks) = service.send("boris", "/tasks", None);
    assert_eq!(tasks[0]["name"], "Pay 23.99 to Ural Tools?");
    let task = format!("/tasks/{}", tasks[0]["id"].as_str().unwrap());
    let approve = |user| service.send(user, &task, Some(json!({"approved": true}))).0;
    assert_eq!([approve("vera"), approve("boris"), approve("boris")], [403, 200, 409]);

    let mut looks = 0;
    while service.send("vera", &tokens, None).1 != json!([]) {
        looks += 1;
        assert!(looks < 3000, "the worker never paid");
        std::thread::sleep(Duration::from_millis(10));
    }
    let (_, outcome) = service.send("vera", &invoice, None);
    assert_eq!(outcome["gross"], "23.99");
    assert!(outcome["reference"].is_string(), "{outcome}");
}
