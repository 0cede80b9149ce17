//! Tables of records, and files, with and without the script.

use std::fs;

use serde_json::json;
use tokenway_tests::id;

use crate::site::{PASSWORD, Site};
use crate::webdriver::Browser;

const CLAIM: &str = r#"
process: claim
roles: { checker: { user: '"boris"' } }
nodes:
  start:
    type: start
    form:
      fields:
        lines:
          type: list
          label: Expenses
          of:
            type: record
            fields:
              what: { type: text, label: What }
              amount: { type: decimal, label: Amount, min: 0.01 }
              guest: { type: user, label: Guest, when: what == "Dinner" }
              currency: { type: choice, label: Currency, options: [EUR, CHF], default: EUR }
              receipt: { type: file, label: Receipt, accept: [.pdf, image/*], required: false }
    next: check
  check: { type: user_task, role: checker, form: { show: { Expenses: lines } }, next: done }
  done: { type: end }
"#;

fn site() -> Site {
    let site = Site::new(&["anna", "boris", "gleb"]);
    fs::write(site.sandbox.path("claim.yaml"), CLAIM).unwrap();
    site.ask(&["deploy", "claim.yaml"]);
    site
}

fn stored_lines(site: &Site) -> serde_json::Value {
    site.ask(&["show", &id(&site.ask(&["instances"])[0])])["variables"]["lines"].take()
}

pub fn open_as(browser: &Browser, user: &str, address: &str) {
    browser.set_cookies(&json!([]));
    browser.go(address);
    browser.fill("name", user);
    browser.fill("password", PASSWORD);
    browser.follow("#submit");
}

#[test]
fn a_table_with_a_large_file_survives_a_refusal_and_a_reload() {
    let Some(browser) = Browser::open() else { return };
    let site = site();
    let (receipt, oversized) = (site.sandbox.path("Счёт <b>.pdf"), site.sandbox.path("huge.pdf"));
    fs::write(&receipt, vec![7; 20_000_000]).unwrap();
    fs::File::create(&oversized).unwrap().set_len((25 << 20) + 1).unwrap();
    open_as(&browser, "anna", &format!("{}/start/claim", site.url));
    // One row is removed and one is left empty, so the engine counts them otherwise than the page.
    (0..4).for_each(|_| browser.add_row("lines"));
    browser.click("tbody tr .remove-row");
    for (row, what, amount) in [(2, "Taxi", "12.50"), (3, "Hotel", "0"), (4, "Dinner", "1 040.10")] {
        browser.fill(&format!("lines[{row}].what"), what);
        browser.fill(&format!("lines[{row}].amount"), amount);
    }
    browser.wait_until("document.querySelectorAll('[data-field$=guest]:not([hidden])').length == 1");
    browser.fill("lines[4].guest", "gle");
    browser.wait_until("document.querySelectorAll('.popup:not([hidden]) li').length == 1");
    browser.click(".popup:not([hidden]) li");

    browser.choose_file("lines[3].receipt", &oversized);
    assert_eq!(browser.each(".problems .error", "textContent"), ["huge.pdf is larger than the limit of 25 MiB."]);
    let speed =
        |bytes: i32| json!({ "offline": false, "latency": 0, "downloadThroughput": -1, "uploadThroughput": bytes });
    browser.devtools("Network.enable", json!({}));
    browser.devtools("Network.emulateNetworkConditions", speed(200_000));
    browser.choose_file("lines[2].receipt", &receipt);
    browser.wait_until("document.querySelector('progress').value > 0");
    browser.click("#submit");
    assert!(browser.text().contains("A file is still being uploaded"));
    browser.click("progress + button");
    browser.devtools("Network.emulateNetworkConditions", speed(-1));
    browser.attach("lines[3].receipt", &receipt);

    browser.click("#submit");
    browser.wait_until("document.activeElement.name == 'lines[3].amount'");
    assert_eq!(browser.each("[aria-invalid]", "name"), ["lines[3].amount"]);
    assert_eq!(browser.each(".problems .error", "textContent"), ["Amount must be at least 0.01."]);
    browser.go(&format!("{}/start/claim", site.url));
    assert_eq!(browser.each("input[name$=amount]", "value"), ["", "12.50", "0", "1 040.10"]);
    assert_eq!(browser.each(".file-link", "textContent"), ["Счёт <b>.pdf"]);
    browser.fill("lines[3].amount", "300");
    browser.follow("#submit");

    let lines = stored_lines(&site);
    let file = json!({ "id": lines[1]["receipt"]["id"], "name": "Счёт <b>.pdf", "size": 20_000_000, "type": "application/pdf" });
    let expected = json!([
        { "what": "Taxi", "amount": 12.5, "guest": null, "currency": "EUR", "receipt": null },
        { "what": "Hotel", "amount": 300.0, "guest": null, "currency": "EUR", "receipt": file },
        { "what": "Dinner", "amount": 1040.1, "guest": "gleb", "currency": "EUR", "receipt": null },
    ]);
    assert_eq!(lines, expected);

    open_as(&browser, "boris", &format!("{}/tasks/{}", site.url, site.task_of("boris")));
    let link = browser.each(".form-show .file-link", "pathname").remove(0);
    assert_eq!(browser.fetch(&link), (200, 20_000_000));
    let header = browser.evaluate(&format!("fetch('{link}').then(it => it.headers.get('content-disposition'))"));
    assert_eq!(
        header,
        "attachment; filename=\"____ _b_.pdf\"; filename*=UTF-8''%D0%A1%D1%87%D1%91%D1%82%20%3Cb%3E.pdf"
    );
    site.signed_in("gleb").get(&link).is(404);
}

#[test]
fn a_table_and_its_files_work_without_the_script() {
    let Some(browser) = Browser::open() else { return };
    let site = site();
    fs::write(site.sandbox.path("taxi.pdf"), "twelve fifty").unwrap();
    browser.devtools("Emulation.setScriptExecutionDisabled", json!({ "value": true }));
    open_as(&browser, "anna", &format!("{}/start/claim", site.url));
    browser.fill("lines[0].what", "A slip");
    browser.follow(".add-row");
    browser.fill("lines[1].what", "Taxi");
    browser.choose_file("lines[1].receipt", &site.sandbox.path("taxi.pdf"));
    browser.follow("tbody tr .remove-row");
    browser.follow("#submit");
    assert_eq!(browser.each("[aria-invalid]", "name"), ["lines[1].amount"]);
    browser.fill("lines[1].amount", "12.50");
    browser.follow("#submit");
    let lines = stored_lines(&site);
    assert_eq!(json!([lines[0]["what"], lines[0]["receipt"]["size"], lines[1]]), json!(["Taxi", 12, null]));
}

#[test]
fn the_command_line_gives_and_fetches_files() {
    let site = site();
    fs::write(site.sandbox.path("taxi.pdf"), "twelve fifty").unwrap();
    let lines = r#"lines=[{"what": "Taxi", "amount": 12.5}]"#;
    let start =
        ["--as", "anna", "--request-id", "7", "start", "claim", "--set", lines, "--file", "lines[0].receipt=taxi.pdf"];
    assert_eq!(id(&site.ask(&start)), id(&site.ask(&start)));
    let file = id(&stored_lines(&site)[0]["receipt"]);
    site.ask(&["--as", "boris", "download", &file, "-o", "copy.pdf"]);
    assert_eq!(fs::read_to_string(site.sandbox.path("copy.pdf")).unwrap(), "twelve fifty");
    site.sandbox.run(&["--as", "gleb", "download", &file, "-o", "other.pdf"]).exits(1).shows(&["there is no file"]);

    let answers = "yes\nTaxi\n0\n12.50\n\nmissing.pdf\ntaxi.pdf\nno\n\n";
    let played = site.sandbox.pipe(answers, &["--json", "play", "claim.yaml"]);
    let line = &played.exits(0).json()["variables"]["lines"][0];
    assert_eq!(json!([line["amount"], line["currency"], line["receipt"]["name"]]), json!([12.5, "EUR", "taxi.pdf"]));
}
