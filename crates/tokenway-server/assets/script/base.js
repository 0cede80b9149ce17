// What the other scripts share. They are served as one, and every page also works without them.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const parse = (text) => new DOMParser().parseFromString(text, "text/html");
const INPUTS = "input:not([type=hidden]), select, textarea";

// Each of these is given the document once, and later each element that the server has sent anew.
const enhancers = [];
const enhance = (root) => enhancers.forEach((enhancer) => enhancer(root));
addEventListener("DOMContentLoaded", () => enhance(document));

function showLocalTimes(root) {
  for (const time of all("time[datetime]", root)) {
    const date = new Date(time.dateTime);
    if (!isNaN(date)) time.textContent = date.toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
}
enhancers.push(showLocalTimes);
