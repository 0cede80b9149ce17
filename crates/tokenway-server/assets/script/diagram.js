// The diagram of an instance.

enhancers.push((root) => {
  for (const node of all(".diagram [data-node]", root)) node.classList.toggle("opens", !!linkInto(node));
  for (const diagram of all(".diagram", root)) {
    // Below this scale the labels cannot be read, so it scrolls instead.
    diagram.querySelector("svg").style.minWidth = `${diagram.dataset.width * 0.7}px`;
    const focus = all("[data-node]", diagram).find((node) => node.dataset.node === diagram.dataset.focus);
    const token = focus?.getBoundingClientRect();
    if (token) diagram.scrollLeft += token.left - diagram.getBoundingClientRect().left - diagram.clientWidth * 0.6;
  }
});

const linkInto = (node) => all("a[data-opens]").find((link) => link.dataset.opens === node.dataset.node);

document.addEventListener("click", (event) => {
  const node = event.target.closest(".diagram .opens");
  if (node) linkInto(node).click();
});
