// This shows the view that the address names, and keeps the reader's place in each.
const box = $("[role=search] input");
const left = new Map();  // by address: where the reader was when they left it
let view;

function viewOf({ case: name, view: asked, cell }) {
  if (name) return "case";
  if (asked === "cases" || cell || FILTERS.some((filter) => filter in state)) return "cases";
  return releases.length > 1 ? "upgrade" : "cases";
}

function show({ navigated = false } = {}) {
  const [earlier, focused] = [view, document.activeElement];
  if (earlier) left.set(address(state), { focused, y: scrollY });
  state = stateInAddress();
  view = viewOf(state);
  for (const name of ["upgrade", "cases", "case"]) $(`#${name}`).hidden = name !== view;
  for (const name of ["upgrade", "cases"]) $(`#to-${name}`).ariaCurrent = name === view ? "page" : null;
  if (box.value !== (state.text ?? "")) box.value = state.text ?? "";
  ({ upgrade: showUpgrade, cases: showCases, case: showCase })[view]();
  refreshLinks();
  document.title = `${$(`#${view} h1`).textContent} · Relapse`;
  if (!navigated) return;
  const was = left.get(address(state));
  const stays = view === earlier && view !== "case" && focused.checkVisibility?.();
  if (!stays) (was?.focused.checkVisibility?.() && was.focused !== document.body ? was.focused : $(`#${view} h1`)).focus({ preventScroll: true });
  scrollTo(0, was?.y ?? 0);
}

// Puts into the address what needs no new drawing and no step of the history.
function remember(changes) {
  history.replaceState(history.state, "", address(Object.assign(state, changes)));
  refreshLinks();
}

function edit({ target }) {
  if (target.id === "program") return showCommand();
  const value = target.type === "checkbox" ? target.checked : target.value;
  const inList = view === "cases" || target === box;
  const changes = { ...(view === "cases" && picked(FILTERS)), view: inList && "cases", [target.name]: value };
  if (target.name === "device" && state.build) changes.build = labelOn(deviceOf(value), state.build.split(" ")[0]);
  // A search is one step of the history, however many keys it took.
  history[target === box && state.text && view === "cases" ? "replaceState" : "pushState"](null, "", leadingTo(changes));
  show();
}

history.scrollRestoration = "manual";
addEventListener("hashchange", () => show({ navigated: true }));
// The page is loaded anew after a reload, and often on the way back from a report.
for (const type of ["scrollend", "click"]) addEventListener(type, () => history.replaceState({ y: scrollY }, ""), true);
addEventListener("input", edit);
addEventListener("submit", (event) => {
  event.preventDefault();
  if (view === "cases") grid.querySelector("a")?.focus();
});
// A field of one line would run a traceback's lines together.
box.addEventListener("paste", (event) => {
  event.preventDefault();
  const text = event.clipboardData.getData("text").replace(/\s+/g, " ").trim().slice(-8000);
  box.setRangeText(text, box.selectionStart, box.selectionEnd, "end");
  edit(event);
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && view === "case") location.hash = backFromCase();
  if (event.key === "/" && ![box, $("#program")].includes(event.target) && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    box.focus();
    box.select();
  }
});

for (const [id, changes] of [["#to-upgrade", {}], ["#to-cases", { view: "cases" }], ["#clear", { view: "cases" }]]) {
  Object.assign($(id), { changes }).dataset.link = "";
}
$("#to-upgrade").hidden = releases.length < 2;
fill(
  $("#gaps"), data.gaps.map((gap) => make("p.notice.alarm", gap)),
  devices.map((device) => {
    const red = sum(cases.map((one) => columnsOf(device).filter((at) => RED.includes(one.kinds[at])).length));
    const results = link({ verdict: "red", device: device.id }, count(red, "result"));
    return red > 0 && make("p.notice.alarm", results, ` on ${device.words} ${red > 1 ? "are" : "is"} red: regressed, changed or invalid.`);
  }),
  data.absent > 0 && make("p.notice", `The installed suite has ${count(data.absent, "more report")} that these results do not cover.`),
);
setUpUpgrade();
setUpCases();
show();
scrollTo(0, history.state?.y ?? 0);
