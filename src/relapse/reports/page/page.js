"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const form = document.querySelector("form");
const panel = document.querySelector("aside");
const rows = [...document.querySelectorAll("tbody tr")].map((element, index) => {
  const tests = data.cells[index].map((cell) => cell.map((number) => data.outcomes[number]));
  const reasons = new Set(tests.flat().map(([, , reason]) => reason));
  return {
    element,
    tests,
    marks: [...element.cells].slice(2).map((cell) => cell.firstElementChild),
    words: [element.textContent, ...reasons].join(" ").toLowerCase(),
  };
});

// The state lives in the address, so that a filtered view or a cell can be linked to.
function remember(changes) {
  const state = new URLSearchParams(location.hash.slice(1));
  for (const [name, value] of Object.entries(changes)) {
    if (value) state.set(name, value);
    else state.delete(name);
  }
  history.replaceState(null, "", `#${state}`);
}

function filter() {
  const { text, layer, verdict, build, silent } = form.elements;
  const words = text.value.toLowerCase().split(/\s+/);
  const classes = [verdict.value, silent.checked && "silent"].filter(Boolean);
  const fits = (mark) => mark && classes.every((name) => mark.classList.contains(name));
  let shown = 0;
  for (const row of rows) {
    const marks = build.value ? [row.marks[build.value]] : row.marks;
    const inLayer = !layer.value || layer.value === row.element.dataset.layer;
    const wanted = inLayer && marks.some(fits) && words.every((word) => row.words.includes(word));
    row.element.hidden = !wanted;
    shown += wanted;
  }
  form.querySelector("output").value = `${shown} of ${rows.length} cases`;
}

// Strings go in as text nodes, never as markup.
function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function choose(cell) {
  document.querySelector(".chosen")?.classList.remove("chosen");
  const [rowIndex, column] = cell.split(",");
  const row = rows[rowIndex];
  panel.hidden = !row?.marks[column];
  remember({ cell: panel.hidden ? "" : cell });
  if (panel.hidden) return;
  row.marks[column].classList.add("chosen");
  const [label, machine] = data.builds[column];
  const parts = [
    make("h2", "", row.element.querySelector("span").textContent),
    make("p", "note", `${label}: ${machine}`),
  ];
  for (const [variant, verdict, reason, message] of row.tests[column]) {
    parts.push(make("h3", "", make("i", `mark ${verdict}`), variant, make("small", "", verdict)));
    if (reason) parts.push(make("p", "", reason));
    if (message) parts.push(make("pre", "", message));
  }
  panel.lastElementChild.replaceChildren(...parts);
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", ({ target }) => {
  remember({ [target.name]: target.type === "checkbox" ? target.checked : target.value });
  filter();
});
document.querySelector("tbody").addEventListener("click", ({ target }) => {
  if (!target.matches("button")) return;
  choose(`${target.closest("tr").sectionRowIndex},${target.parentElement.cellIndex - 2}`);
});
panel.firstElementChild.addEventListener("click", () => choose(""));
addEventListener("keydown", (event) => event.key === "Escape" && choose(""));

const linked = new URLSearchParams(location.hash.slice(1));
for (const field of form.querySelectorAll("[name]")) {
  if (field.type === "checkbox") field.checked = linked.has(field.name);
  else field.value = linked.get(field.name) ?? "";
}
filter();
choose(linked.get("cell") ?? "");
