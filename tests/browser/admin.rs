//! What the admin pages do.

use serde_json::json;
use tokenway_tests::id;

use crate::site::Site;

const DEADLOCK: &str = "
process: stuck
variables: { left: true }
nodes:
  start: { type: start, next: choose }
  choose: { type: exclusive_gateway, next: [{ to: a, when: left }, { to: b }] }
  a: { type: user_task, next: join }
  b: { type: user_task, next: join }
  join: { type: parallel_gateway, next: done }
  done: { type: end }
";

#[test]
fn deploying_shows_findings_and_keeps_refused_text() {
    let site = Site::new(&[]);
    let admin = site.signed_in("admin");
    let csrf = admin.csrf();
    admin.upload(&csrf, &[("files\"; filename=\"", ""), ("text", " ")]).is(422).shows("choose a file");
    let misspelt = DEADLOCK.replace("next: done", "next: dome");
    admin.upload(&csrf, &[("text", &misspelt)]).is(422).shows("pasted text:9:").shows("^^^^").shows(&misspelt);

    let file = ("files\"; filename=\"stuck.yaml", DEADLOCK);
    admin.upload(&csrf, &[file, ("strict", "true")]).is(422).shows("error[deadlock]").shows("stuck.yaml:");
    admin.get("/admin/processes/stuck").is(404);
    admin.upload(&csrf, &[file]).is(200).shows("warning[deadlock]").shows("as version 1");
    admin.upload(&csrf, &[("text", &DEADLOCK.replace('\n', "\r\n"))]).is(200).shows("as version 1");
    let scenarios = ("files\"; filename=\"stuck.test.yaml", "scenarios: []");
    admin.upload(&csrf, &[file, scenarios]).is(200).shows("is unchanged").shows("Skipped");
    admin.get("/admin/processes/stuck").is(200).shows(r#"data-node="join""#);
}

#[test]
fn reloading_the_result_of_a_deployment_does_not_put_its_text_live_again() {
    let site = Site::new(&[]);
    let admin = site.signed_in("admin");
    let deploy = |nonce: &str, text: &str| admin.upload(&admin.csrf(), &[("form-nonce", nonce), ("text", text)]);
    let nonce = admin.get("/admin/deploy").find(r#"name="form-nonce" value="([^"]*)""#).remove(0);
    deploy(&nonce, DEADLOCK).shows("as version 1");
    deploy(&nonce, &DEADLOCK.replace("left: true", "left: false")).shows("as version 2");
    deploy(&nonce, DEADLOCK).is(200);
    admin.get("/admin/processes/stuck").shows("version 2");
}

#[test]
fn an_incident_is_retried_with_values() {
    let site = Site::new(&[]);
    let admin = site.signed_in("admin");
    let instance = site.ask(&["start", "fragile"]);
    let retry = format!("/admin/incidents/{}/retry", id(&instance["incidents"][0]));
    admin.get("/admin/incidents").shows(&retry).shows("divide");
    admin.get(&format!("/instances/{}", id(&instance))).shows(&retry);
    for wrong in ["[4]", "{divisor"] {
        admin.submit(&retry, &[("values", wrong)]).is(422).shows(&format!(r#"value="{wrong}""#));
    }
    let again = admin.submit(&retry, &[]);
    let retry = again.shows("has stopped again").find(r#"action="(/admin/incidents/[^"]*)""#).remove(0);
    admin.submit(&retry, &[("values", r#"{"divisor": 4}"#)]).leads_to("/instances/");
    assert_eq!(site.ask(&["show", &id(&instance)])["variables"]["share"], 3);
    admin.get("/admin/incidents").shows("There are no incidents");
    admin.submit(&retry, &[]).is(409);
}

#[test]
fn an_instance_is_changed_reassigned_and_cancelled() {
    let site = Site::new(&[]);
    let (admin, game) = (site.signed_in("admin"), site.start_blotto());
    let set = format!("/admin/instances/{game}/variables");
    admin.submit(&set, &[("name", "score1"), ("value", "seven")]).is(422).shows(r#"value="seven""#);
    admin.submit(&set, &[("name", "score1"), ("value", "[7]")]).is(303);
    assert_eq!(site.ask(&["show", &game])["variables"]["score1"], json!([7]));

    let task = site.task_of("host");
    admin.submit(&format!("/admin/tasks/{task}/assign"), &[("user", "vera")]).is(303);
    assert_eq!(site.task_of("vera"), task);

    let cancel = format!("/admin/instances/{game}/cancel");
    admin.get(&cancel).shows("cannot be undone");
    admin.get("/admin?process=blotto&status=running").shows(&game);
    admin.submit(&cancel, &[]).is(303);
    admin.get("/admin?process=blotto&status=running").never_shows(&game);
    admin.get("/admin?process=greed&status=cancelled").never_shows(&game);
    admin.get("/admin?process=&status=cancelled").shows(&game);
}

#[test]
fn long_lists_are_paged_without_loss() {
    let site = Site::new(&[]);
    let admin = site.signed_in("admin");
    for _ in 0..52 {
        admin.submit("/start/fragile", &[]).is(303);
    }
    for list in ["/admin?process=fragile", "/admin/incidents"] {
        let first = admin.get(list);
        let next = r#"href="([^"]*)" rel="next""#;
        let second = admin.get(&first.find(next)[0].replace("&amp;", "&"));
        assert!(second.find(next).is_empty());
        let mut listed = [first, second].map(|page| page.find(r#"href="/instances/([^"]*)""#)).concat();
        assert_eq!(listed.len(), 52);
        listed.sort();
        listed.dedup();
        assert_eq!(listed.len(), 52);
    }
}

#[test]
fn an_unreadable_instance_is_counted_listed_and_cancelled_by_force() {
    let site = Site::new(&[]);
    let admin = site.signed_in("admin");
    let broken = id(&site.ask(&["start", "fragile"]));
    let database = rusqlite::Connection::open(site.sandbox.path("tokenway.db")).unwrap();
    database.execute_batch("UPDATE tokenway_roots SET state = '<b>'").unwrap();
    admin.get("/metrics").shows("tokenway_unreadable_instances 0");

    let cancel = format!("/admin/instances/{broken}/cancel");
    admin.get("/admin/incidents").shows("is damaged").shows(&cancel);
    admin.get("/metrics").shows("tokenway_unreadable_instances 1");
    admin.get(&format!("/instances/{broken}")).is(503).shows("instance is damaged");
    admin.submit(&cancel, &[("force", "true")]).leads_to("/instances/");
    admin.get(&format!("/instances/{broken}")).is(200).shows("ended by force");
    admin.get("/admin/incidents").shows("There are no incidents");
    admin.get("/metrics").shows("tokenway_unreadable_instances 0");
}

#[test]
fn incidents_are_filtered_and_retried_together_and_instances_are_found_and_counted() {
    let site = Site::new(&[]);
    let admin = site.signed_in("admin");
    let first = id(&site.ask(&["start", "fragile", "--key", "=Straße"]));
    let second = id(&site.ask(&["start", "fragile"]));
    admin.get("/admin/incidents?process=fragile&node=").shows("divisor = 0").shows("Retry all");
    admin.get("/admin/incidents?process=blotto").shows("No incident matches");
    let set = [("name", "divisor"), ("value", "4"), ("reason", "<typo>")];
    admin.submit(&format!("/admin/instances/{first}/variables"), &set).is(303);
    admin.submit("/admin/incidents/retry", &[("process", "fragile")]).shows("Retried: 2. Stopped again: 1.");
    admin.get(&format!("/instances/{first}")).shows("Reason: &lt;typo&gt;");

    for filter in ["search=STRASSE", "where=divisor+%3E+1&version=1&since=2001-01-01&started_by="] {
        admin.get(&format!("/admin?{filter}")).shows(&first).never_shows(&second);
        admin.get(&format!("/admin/instances.csv?{filter}")).shows(",'=Straße,").never_shows(&second);
    }
    admin.get("/admin?where=divsor+%3E+1").is(422).shows("did you mean `divisor`").shows(r#"name="where""#);
    admin.get("/admin/processes/fragile").shows("Time to complete").shows(r#"data-tokens="1""#);
    admin.get("/admin/processes/fragile?since=2999-01-01").is(200).never_shows("data-tokens");
}
