// A file is uploaded as soon as it is chosen. The form then holds only its value, as text like any other answer.

const newElement = (tag, properties) => Object.assign(document.createElement(tag), properties);
const chooserOf = (frame) => frame.querySelector("input[type=file]");

function sizeInWords(bytes) {
  if (bytes < 1e3) return `${bytes} B`;
  return bytes < 1e6 ? `${Math.round(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

function heldFile(frame) {
  try {
    return JSON.parse(frame.querySelector(".held").value);
  } catch {
    return null;
  }
}

function showFile(frame) {
  const [file, chooser, chosen] = [heldFile(frame), chooserOf(frame), frame.querySelector(".chosen")];
  // Without a name, the file itself is not sent with the form.
  chooser.removeAttribute("name");
  chooser.hidden = !!file;
  chosen.replaceChildren();
  if (!file) return;
  const href = `/files/${encodeURIComponent(file.id)}`;
  const remove = newElement("button", { type: "button", className: "quiet", textContent: "✕", title: "Remove the file" });
  remove.ariaLabel = `Remove ${file.name}`;
  remove.addEventListener("click", () => holdFile(frame, ""));
  const size = newElement("span", { className: "muted file-size", textContent: sizeInWords(file.size) });
  chosen.append(newElement("a", { href, className: "file-link", textContent: file.name }), " ", size, remove);
}

function holdFile(frame, text) {
  const [held, hadFocus] = [frame.querySelector(".held"), frame.contains(document.activeElement)];
  held.value = text;
  showFile(frame);
  if (hadFocus) (frame.querySelector(".chosen a") ?? chooserOf(frame)).focus();
  edited(held);
}

function refuseFile(frame, why) {
  showFile(frame);
  const problem = newElement("p", { className: "error", textContent: why, role: "alert" });
  frame.closest("[data-field]").querySelector(".problems").replaceChildren(problem);
  chooserOf(frame).focus();
}

function uploadFailure({ status, response, responseURL }) {
  if (responseURL.includes("/sign-in")) return "Your session has ended. Reload the page, and choose the file again.";
  if (status === 403) return "This page is from another session. Reload it, and choose the file again.";
  return response?.error?.message ?? "The upload failed. Choose the file again.";
}

function upload(frame, file) {
  const most = Number(frame.dataset.most);
  if (file.size > most) return refuseFile(frame, `${file.name} is larger than the limit of ${most / 2 ** 20} MiB.`);
  const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
  const progress = newElement("progress", { max: file.size || 1, value: 0, ariaLabel: `Uploading ${file.name}` });
  const cancel = newElement("button", { type: "button", className: "quiet", textContent: "Cancel" });
  let isCancelled = false;
  cancel.addEventListener("click", () => {
    isCancelled = true;
    request.abort();
  });
  frame.closest("[data-field]").querySelector(".problems").replaceChildren();
  frame.querySelector(".held").ariaInvalid = null;
  frame.querySelector(".chosen").replaceChildren(progress, cancel);
  frame.setAttribute("data-uploading", "");
  chooserOf(frame).hidden = true;
  cancel.focus();
  request.upload.addEventListener("progress", (event) => (progress.value = event.loaded));
  request.addEventListener("loadend", () => {
    frame.removeAttribute("data-uploading");
    if (!frame.isConnected) return;
    if (request.response?.id) holdFile(frame, JSON.stringify(request.response));
    else if (isCancelled) holdFile(frame, "");
    else refuseFile(frame, uploadFailure(request));
  });
  // The query of the form's own address says whose it is, in the demo.
  const query = new URLSearchParams(frame.closest("form").getAttribute("action").split("?")[1]);
  query.set("name", file.name);
  request.open("POST", `/files?${query}`);
  request.setRequestHeader("csrf-token", hiddenInput(boxOf(frame), "csrf-token").value);
  request.send(file);
}

enhancers.push((root) => all(".file", root).filter((frame) => chooserOf(frame).name).forEach(showFile));

document.addEventListener("change", (event) => {
  const [frame, file] = [event.target.closest(".generated .file"), event.target.files?.[0]];
  if (!frame || !file) return;
  markEdited(event.target);
  event.target.value = "";
  upload(frame, file);
});
addEventListener("beforeunload", (event) => {
  if (document.querySelector("[data-uploading]")) event.preventDefault();
});
