// Records, and tables of them. Each cell is a field like any other, with its row's key in its name.

/** A group's own part, and not that of a group inside it. */
const partOf = (group, selector) => group.querySelector(`:scope > ${selector}`);
const bodyOf = (group) => partOf(group, ".records > table > tbody");
const keysOf = (group) => all(":scope > tr > .row-end > input", bodyOf(group)).map((input) => input.value);

function groupsAround(element) {
  const group = element?.closest("[data-group]");
  return group ? [group, ...groupsAround(group.parentElement)] : [];
}

function pairGroups(box, fresh) {
  const twins = new Map(all("[data-group]", fresh).map((group) => [group.dataset.group, group]));
  return all("[data-group]", box).map((group) => [group, twins.get(group.dataset.group)]).filter(([, twin]) => twin);
}

function addTableRow(group, key) {
  const template = partOf(group, "template");
  bodyOf(group).insertAdjacentHTML("beforeend", template.innerHTML.replaceAll(template.dataset.key, Number(key)));
  const row = bodyOf(group).lastElementChild;
  enhance(row);
  return row;
}

function limitTable(group) {
  const add = partOf(group, ".add-row");
  add.disabled = bodyOf(group).children.length >= Number(add.dataset.most ?? Infinity);
}

function changeTable(button) {
  const group = button.closest("[data-group]");
  const isAdding = button.matches(".add-row");
  if (isAdding) focusFirst(addTableRow(group, partOf(group, ".next-key").value++));
  else button.closest("tr").remove();
  limitTable(group);
  if (!isAdding) partOf(group, ".add-row").focus();
  edited(group);
}

/** Brings everything up to date but the rows. */
function updateGroup(group, twin) {
  group.hidden = twin.hidden;
  copyContent(partOf(group, ".group-hints"), partOf(twin, ".group-hints"));
  if (!bodyOf(group)) return;
  partOf(group, "template").replaceWith(partOf(twin, "template").cloneNode(true));
  partOf(group, ".add-row").dataset.most = partOf(twin, ".add-row").dataset.most ?? Infinity;
  limitTable(group);
}

function followDefaultRows(group, twin) {
  if (!bodyOf(group) || String(keysOf(group)) === String(keysOf(twin))) return;
  bodyOf(group).replaceChildren(...bodyOf(twin).cloneNode(true).children);
  partOf(group, ".next-key").value = partOf(twin, ".next-key").value;
  enhance(bodyOf(group));
}

/** For a draft. Outer tables come first, since their rows hold the inner ones. */
function editedTables(box) {
  const tables = all("[data-group]:not([data-untouched])", box).filter(bodyOf);
  return tables.map((group) => [group.dataset.group, partOf(group, ".next-key").value, keysOf(group)]);
}

function restoreTables(box, tables) {
  for (const [name, next, keys] of tables) {
    const group = all("[data-group]", box).find((group) => group.dataset.group === name);
    if (!group || !bodyOf(group)) continue;
    bodyOf(group).replaceChildren();
    keys.forEach((key) => addTableRow(group, key));
    partOf(group, ".next-key").value = next;
    limitTable(group);
    markEdited(group);
  }
}
