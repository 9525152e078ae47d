// The address holds the whole state, so any view can be linked to, and Back and Forward work.
const box = $("[role=search] input");
const FILTERS = ["text", "layer", "verdict", "build", "silent"];
const usual = usualPair();
const left = new Map();  // by address: where the reader was when they left it
let here, view, back = "#view=cases";

function stateNow() {
  const state = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  // Earlier pages named a build and a cell by their positions.
  const [row, column] = state.cell?.split(",") ?? [];
  if (/^\d+$/.test(state.build)) state.build = builds[state.build]?.label;
  // A label gains or loses its last words as other runs of its release come and go.
  if (state.build && !builds.some(({ label }) => label === state.build)) {
    const alike = builds.find(({ version, device }) => `${state.build} `.startsWith(`${version} ${device} `));
    state.build = alike?.label ?? state.build;
  }
  if (cases[row]) Object.assign(state, { case: cases[row].name, build: builds[column]?.label });
  return state;
}

function viewOf(state) {
  if (state.case) return "case";
  if (state.view === "cases" || state.cell || FILTERS.some((name) => name in state)) return "cases";
  return releases.length > 1 ? "upgrade" : "cases";
}

function show({ navigated = false } = {}) {
  const state = stateNow();
  const [earlier, focused] = [view, document.activeElement];
  if (earlier && earlier !== "case") {
    left.set(here, { focused, y: scrollY });
    back = here || "#";
  }
  [here, view] = [location.hash, viewOf(state)];
  for (const name of ["upgrade", "cases", "case"]) $(`#${name}`).hidden = name !== view;
  for (const name of ["upgrade", "cases"]) $(`#to-${name}`).ariaCurrent = name === view ? "page" : null;
  if (box.value !== (state.text ?? "")) box.value = state.text ?? "";
  ({ upgrade: showUpgrade, cases: showCases, case: showCase })[view](state, back);
  document.title = `${$(`#${view} h1`).textContent} · Relapse`;
  if (!navigated || (view === earlier && view !== "case" && focused.checkVisibility?.())) return;
  const was = earlier === "case" && left.get(here);
  (was?.focused?.isConnected && was.focused !== document.body ? was.focused : $(`#${view} h1`)).focus({ preventScroll: true });
  scrollTo(0, was?.y ?? 0);
}

function edit({ target }) {
  const now = stateNow();
  const value = target.type === "checkbox" ? target.checked : target.value;
  const kept = view === "cases" ? Object.fromEntries(FILTERS.map((name) => [name, now[name]])) : {};
  const state = target.form.matches(".pair")
    ? Object.fromEntries(new FormData(target.form))
    : { view: "cases", ...kept, [target.name]: value };
  // A search is one step of the history, however many keys it took.
  history[target === box && now.text ? "replaceState" : "pushState"](null, "", address(state));
  show();
}

history.scrollRestoration = "manual";
addEventListener("hashchange", () => show({ navigated: true }));
addEventListener("input", edit);
addEventListener("submit", (event) => {
  event.preventDefault();
  if (view === "cases") grid.querySelector("a")?.focus();
});
// A field of one line would run a traceback's lines together.
box.addEventListener("paste", (event) => {
  event.preventDefault();
  const text = event.clipboardData.getData("text").replace(/\s+/g, " ").trim().slice(-4000);
  box.setRangeText(text, box.selectionStart, box.selectionEnd, "end");
  edit(event);
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && view === "case") location.hash = back;
  if (event.key === "/" && event.target !== box && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    box.focus();
    box.select();
  }
});

for (const select of $(".pair").elements) fill(select, releases.map(({ name }) => make("option", name)));
$("#to-upgrade").hidden = releases.length < 2;
const red = sum(cases.map((one) => one.kinds.filter((kind) => RED.includes(kind)).length));
fill(
  $("#gaps"), data.gaps.map((gap) => make("p.notice.alarm", gap)),
  red > 0 && make("p.notice.alarm", link({ verdict: "red" }, count(red, "result")), ` ${red > 1 ? "are" : "is"} red: regressed, changed or invalid.`),
  data.absent > 0 && make("p.notice", `The installed suite has ${count(data.absent, "more report")} that these results do not cover.`),
);
drawChart();
setUpCases();
show();
