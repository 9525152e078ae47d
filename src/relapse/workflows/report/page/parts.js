// The data, and what every view is built from.
const data = JSON.parse(document.getElementById("data").textContent);
const { cases, builds, releases, devices } = data;
const outcomes = data.outcomes.map(([variant, verdict, reason, message, silent, fails]) => (
  { variant, verdict, reason, message, silent, fails }
));
const $ = (selector) => document.querySelector(selector);
const RED = ["regressed", "changed", "invalid"];
const EMULATION = "These results are not a GPU's. Emulation compiles the GPU's code and interprets it on a CPU, and misses some bugs, such as races.";
const MARKS = {
  pass: ["✓", "passes"],
  known: ["×", "fails, as declared"],
  silent: ["≠", "wrong result with no error"],
  fixed: ["F", "passes where it is declared broken"],
  regressed: ["R", "fails where it is declared good"],
  changed: ["C", "fails in another way than declared"],
  invalid: ["!", "the run proves nothing"],
  unmeasured: ["?", "not measured"],
  elsewhere: ["·", "does not run on this device"],
};

// A terminal's escapes, and what would turn text around, are shown for what they are.
const visible = (text) => String(text)
  .replace(/[\0-\x08\x0b\x0c\x0e-\x1f]/g, (code) => String.fromCharCode(0x2400 + code.charCodeAt()))
  .replace(/[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, "\ufffd");

// `what` is a tag and its classes. Strings go in as text nodes, never as markup.
function make(what, ...children) {
  const [tag, ...classes] = what.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const child of children.flat(Infinity).filter((child) => child || child === 0)) {
    if (child instanceof Node) element.append(child);
    else if (typeof child !== "object") element.append(visible(child));
    else for (const name in child) element.setAttribute(name, child[name]);
  }
  return element;
}

const fill = (element, ...children) => element.replaceChildren(...make("div", children).childNodes);
const prose = (words) => words.split(/`([^`]+)`/).map((part, at) => (at % 2 ? make("code", part) : part));
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const deviceOf = (id) => devices.find((device) => device.id === id);
const columnsOf = (device) => [...builds.keys()].filter((at) => builds[at].device === device.id);
const isEmulated = (device) => device?.id === "emulated";
const outward = (href, words) => (/^https?:\/\//.test(href) ? make("a", { href }, words) : words);
const looks = (kind, device) => `mark.${kind}${isEmulated(device) && !["unmeasured", "elsewhere"].includes(kind) ? ".emulated" : ""}`;
const mark = (kind, device) => make(`i.${looks(kind, device)}`, { "aria-hidden": true }, MARKS[kind][0]);
const adviceOn = (one, device) => one.sheet?.advice.filter((piece) => piece.devices.includes(device.name)) ?? [];
const advised = ({ words, caveat }) => [prose(words), caveat && [" ", make("span.faint", prose(caveat))]];

function kindOf(outcome) {
  if (!outcome || outcome.verdict === "skipped") return "unmeasured";
  return outcome.verdict === "known" && outcome.silent ? "silent" : outcome.verdict;
}

// A command is broken between its words, and not after a flag's dashes.
function copyable(text, label, shown = text.split(" ").map((word, at) => [at > 0 && " ", make("span.word", word)])) {
  const code = make("code", shown);
  const button = make("button", { type: "button", "aria-label": `Copy ${label}`, "aria-live": "polite" }, "Copy");
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {  // a page that is served without TLS has no clipboard
      getSelection().selectAllChildren(code);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  };
  return make("div.copyable", button, make("pre", code));
}

for (const one of cases) {
  one.cells = one.cells.map((cell) => cell.map((number) => outcomes[number]));
  one.kinds = builds.map(({ device }, at) => (
    one.devices.includes(device) ? kindOf(one.cells[at][0]) : "elsewhere"
  ));
}

// Each view that lists tests begins with a choice of device, and each choice says what it holds.
function offerDevices(form, chosen, summaryOf) {
  if (!form.length) {
    fill(form, devices.map(({ id, label }) => make(
      "label", make("input", { type: "radio", name: "device", value: id }), make("b", label), make("small"),
    )));
  }
  devices.forEach((device, at) => {
    form[at].checked = device === chosen;
    fill(form.children[at].lastChild, summaryOf(device));
  });
}
