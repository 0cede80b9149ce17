//! Sending an instance back, and moving instances to a new version, on the admin's pages.

use serde_json::json;
use tokenway_tests::id;

use crate::site::Site;

const ORDER: &str = "
process: order
nodes:
  start: { type: start, next: check }
  check: { type: user_task, name: Check it, next: split }
  split: { type: parallel_gateway, next: [pack, bill] }
  pack: { type: user_task, name: Pack it, next: join }
  bill: { type: user_task, name: Bill it, next: join }
  join: { type: parallel_gateway, next: ship }
  ship: { type: user_task, next: done }
  done: { type: end }
";

/// Starts an order, and does this many of its tasks.
fn order(site: &Site, tasks: usize) -> String {
    let instance = id(&site.ask(&["start", "order"]));
    for _ in 0..tasks {
        site.ask(&["complete", &id(&site.ask(&["tasks", "--instance", &instance])[0])]);
    }
    instance
}

#[test]
fn an_instance_is_sent_back_only_to_a_safe_place_and_after_a_look_at_the_result() {
    let site = Site::new(&[]);
    let admin = site.signed_in("admin");
    admin.upload(&admin.csrf(), &[("text", ORDER)]).is(200);
    let instance = order(&site, 3);
    let waiting = || site.ask(&["tasks"])[0]["node"].take();
    let page = format!("/admin/send-back?instance={instance}");
    admin.get(&format!("/instances/{instance}")).shows(&page);
    // With only one branch going again, the join would wait for ever.
    admin.get(&page).shows("Check it").never_shows("Pack it");
    admin.submit(&format!("{page}&to=pack"), &[("reason", "a slip")]).is(409);

    let chosen = format!("{page}&to=check");
    admin.get(&chosen).shows(r#"data-token-node="check""#);
    assert_eq!(waiting(), "ship");
    admin.submit(&chosen, &[("reason", "The wrong address")]).leads_to("/instances/");
    assert_eq!(waiting(), "check");
    admin.get(&format!("/instances/{instance}")).shows("The wrong address");
}

#[test]
fn after_a_deployment_an_admin_sees_which_instances_can_move_and_why_not() {
    let site = Site::new(&[]);
    let admin = site.signed_in("admin");
    admin.upload(&admin.csrf(), &[("text", ORDER)]).is(200).never_shows("older versions");
    let instances = [order(&site, 0), order(&site, 1), order(&site, 1)];
    let versions = || json!(instances.each_ref().map(|id| site.ask(&["show", id])["version"].take()));
    let page = "/admin/versions?process=order";
    admin.upload(&admin.csrf(), &[("text", &ORDER.replace("check", "review"))]).shows("older versions: 3").shows(page);

    admin.get(page).shows("Can move: 2").shows("Cannot move: 1").shows("`check`");
    admin.get(&format!("{page}&map=check")).shows("as old=new");
    assert_eq!(versions(), json!([1, 1, 1]));
    admin.submit(page, &[("version", "1"), ("reason", "a fix")]).is(422).shows("newer version");
    let form = [("version", "2"), ("reason", "a fix")];
    admin.submit(page, &form).shows("Moved to version 2: 2. Refused: 1.");
    assert_eq!(versions(), json!([1, 2, 2]));
    admin.submit(&format!("{page}&map=check%3Dreview"), &form).shows("No running instance is on an older version");
    assert_eq!(versions(), json!([2, 2, 2]));
}
