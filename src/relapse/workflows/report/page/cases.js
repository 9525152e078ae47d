// The grid of cases by build. It is one tab stop, inside which the arrow keys move.
const grid = $("[role=grid]");
const filters = $(".filters").elements;

function rowOf(one, device) {
  const columns = columnsOf(device);
  const remark = !one.devices.includes(device.id) ? `does not run on ${device.words}`
    : columns.every((at) => one.kinds[at] === "unmeasured") && `not measured on ${device.words}`;
  one.rows ??= {};
  one.rows[device.id] ??= make(
    "div", { role: "row", "data-case": one.name },
    make(
      "div", { role: "rowheader" },
      link({ case: one.name }, { tabindex: -1 }, prose(one.title)), one.highImpact && [" ", make("span.tag.quiet", "high impact")],
      remark && [" ", make("span.tag.quiet", remark)],
      make("small", [one.name !== one.title && one.name, one.layer].filter(Boolean).join(" · ")),
      make("small.hint"),
    ),
    columns.map((at) => {
      const [kind, said] = [one.kinds[at], `${builds[at].label}: ${MARKS[one.kinds[at]][1]}`];
      return make(`div.${looks(kind, device)}`, { role: "gridcell", tabindex: -1, "aria-label": said, title: said, "data-build": builds[at].label }, MARKS[kind][0]);
    }),
  );
  return one.rows[device.id];
}

// The hits that the filters leave on a device. It is null if the build asked for did not run there.
function fitting(hits, device) {
  const label = state.build && (deviceInLabel(state.build) === device.id ? state.build : labelOn(device, state.build.split(" ")[0]));
  const columns = columnsOf(device).filter((at) => !label || builds[at].label === label);
  if (label && !columns.length) return null;
  const fits = (one, at) => {
    const [kind, outcome] = [one.kinds[at], one.cells[at][0]];
    const wanted = { red: RED.includes(kind), unmeasured: kind === "unmeasured", elsewhere: kind === "elsewhere" };
    const byVerdict = state.verdict ? wanted[state.verdict] ?? outcome?.verdict === state.verdict : kind !== "elsewhere";
    return byVerdict && (!state.silent || outcome?.silent);
  };
  const narrowed = label || state.verdict || state.silent;
  return hits.filter(({ index }) => (narrowed ? columns.some((at) => fits(cases[index], at)) : cases[index].devices.includes(device.id)));
}

function drawHead(device) {
  const columns = columnsOf(device);
  const kinds = new Set(cases.filter((one) => one.devices.includes(device.id)).flatMap((one) => columns.map((at) => one.kinds[at])));
  fill($("#cases .key"), Object.keys(MARKS).filter((kind) => kinds.has(kind)).map((kind) => make("span", mark(kind, device), MARKS[kind][1])));
  grid.style.setProperty("--builds", columns.length || 1);
  grid.classList.toggle("crowded", columns.length > 16 || columns.some((at) => builds[at].version.length > 8));
  fill(grid.firstElementChild, make(
    "div", { role: "row" }, make("div", { role: "columnheader" }, `Cases on ${device.words}`),
    columns.map((at) => make(
      builds[at].label === state.build ? "div.chosen" : "div", { role: "columnheader", title: builds[at].machine },
      make("b", builds[at].version.replace(".dev", " dev")), " ", make("small", `${device.id} ${builds[at].detail}`),
    )),
  ));
  const labels = new Set([...columns.map((at) => builds[at].label), state.build].filter(Boolean));
  filters.build.replaceChildren(filters.build[0], ...[...labels].map((label) => make("option", { value: label }, label)));
}

// What a list leaves out is said above it, since a short list would otherwise read as good news.
function omissions(hits, shown, device) {
  const column = builds.findIndex(({ label }) => label === state.build);
  const listed = new Set(shown.map(({ index }) => cases[index]));
  const others = hits.map(({ index }) => cases[index]).filter((one) => !listed.has(one));
  const unmeasured = others.filter((one) => one.kinds[column] === "unmeasured").length;
  const elsewhere = others.filter((one) => !one.devices.includes(device.id));
  const silent = elsewhere.filter((one) => one.cells.some((cell) => cell[0]?.silent)).length;
  const there = elsewhere[0]?.devices[0];
  return [
    unmeasured > 0 && [
      link({ ...picked(FILTERS), silent: "", verdict: "unmeasured" }, count(unmeasured, "case")),
      ` ${unmeasured > 1 ? "were" : "was"} not measured on ${state.build}. `,
    ],
    there && [
      `This list is for ${device.words} alone. It leaves out ${count(elsewhere.length, "case")} that ${elsewhere.length > 1 ? "do" : "does"} not run there`,
      state.silent && `, ${silent} of them with a silent bug on some build`, ". ",
      link({ ...picked(["text", "layer", "silent", "impact"]), view: "cases", device: there }, `See ${deviceOf(there).words}`), ".",
    ],
  ].filter(Boolean);
}

function showCases() {
  const device = deviceOf(state.build && deviceInLabel(state.build)) ?? deviceOf(state.device)
    ?? devices.find((one) => columnsOf(one).length) ?? devices[0];
  Object.assign(state, { view: "cases", device: device.id });
  drawHead(device);
  for (const name of ["layer", "verdict", "build"]) filters[name].value = state[name] ?? "";
  filters.silent.checked = Boolean(state.silent);
  filters.impact.checked = Boolean(state.impact);

  const searching = Boolean(state.text?.trim());
  const narrowed = state.build || state.verdict || state.silent;
  const hits = searching ? search(state.text) : cases.map((_, index) => ({ index, sure: true }));
  const isOfKind = (one) => (!state.layer || one.layer === state.layer) && (!state.impact || one.highImpact);
  const ofKind = hits.filter(({ index }) => isOfKind(cases[index]));
  const here = fitting(ofKind, device);
  // An error may be known from another device alone, so a plain search hides no hit.
  const shown = searching && !narrowed ? ofKind : here ?? [];
  offerDevices($("#cases .devices"), device, (one) => {
    const own = columnsOf(one).length ? fitting(ofKind, one) : null;
    if (!own) return `not run${state.build ? ` on ${state.build.split(" ")[0]}` : ""}`;
    const version = state.build?.split(" ")[0];
    const columns = columnsOf(one).filter((at) => !version || builds[at].version === version);
    const all = cases.filter((each) => each.devices.includes(one.id));
    const measured = all.filter((each) => columns.some((at) => each.kinds[at] !== "unmeasured"));
    return [`${own.length} listed`, make("br"), `${measured.length} of ${all.length} measured`, version && ` on ${version}`];
  });

  grid.lastElementChild.replaceChildren(...shown.map(({ index, line, sure }) => {
    const [one, row] = [cases[index], rowOf(cases[index], device)];
    fill(row.querySelector(".hint"), !sure && [make("span.tag.quiet", "only resembles"), " "], line !== one.title && line);
    return row;
  }));
  grid.hidden = $("#cases .key").hidden = !shown.length;
  if (!grid.querySelector("[tabindex='0']")) rove(grid.querySelector("a"));
  $("output").value = `${shown.length} of ${count(cases.length, "case")}`;
  $("#clear").hidden = !(narrowed || state.text || state.layer || state.impact);

  const omitted = here ? omissions(ofKind, shown, device) : [];
  const isUnrun = !here || (narrowed && !columnsOf(device).length);
  fill(
    $("#omitted"),
    omitted.length > 0 && make("p.notice", omitted),
    state.impact && make("p.notice", "These are known to have hurt a release, a named project or a named model. Any other may hurt yours."),
    isEmulated(device) && make("p.notice", EMULATION),
    shown.length > 0 && !shown[0].sure && make("p.notice", "No case matches. These only resemble it, and may well be other bugs."),
    !shown.length && make(
      "div.empty", make("h2", isUnrun ? "Not run" : "No case matches"),
      make("p", isUnrun ? `These results have no build ${state.build ?? `on ${device.words}`}, so they cannot say which bugs it has.`
        : hits.length ? "The filters hide what there is." : "Try the line that names the exception, an operator, or fewer words."),
      make("p", "A bug that is not listed here may still exist. ", make("code", "relapse check"), " tests your own program."),
      searching && hits.length > 0 && link({ text: state.text }, `Show the ${count(hits.length, "result")} of this search`),
    ),
  );
}

let tabStop;
function rove(element) {
  tabStop?.setAttribute("tabindex", -1);
  (tabStop = element)?.setAttribute("tabindex", 0);
}

function setUpCases() {
  const option = (value, words = value) => make("option", { value }, words);
  filters.layer.append(...[...new Set(cases.map((one) => one.layer))].filter(Boolean).sort().map((layer) => option(layer)));
  filters.verdict.append(
    option("red", "any red one"), ...["pass", "known", "fixed", ...RED, "skipped"].map((verdict) => option(verdict)),
    option("unmeasured", "not measured"), option("elsewhere", "on another device"),
  );
  fill($("#notes"), data.notes.map((note) => make("p.small", prose(note))));

  const place = (target) => {
    const cell = target.closest("[role=gridcell], [role=rowheader]");
    return cell ? [cell.parentElement, [...cell.parentElement.children].indexOf(cell)] : [];
  };
  const open = ({ target }) => {
    if (target.dataset.build) location.hash = leadingTo({ case: target.parentElement.dataset.case, on: target.dataset.build });
  };
  grid.addEventListener("click", open);
  grid.addEventListener("focusin", ({ target }) => rove(target));
  grid.addEventListener("keydown", (event) => {
    if (event.key === "Enter") open(event);
    const [row, at] = place(event.target);
    const rows = [...grid.lastElementChild.children];
    const steps = {
      ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1], PageUp: [-10, 0], PageDown: [10, 0],
      Home: [event.ctrlKey ? -Infinity : 0, -Infinity], End: [event.ctrlKey ? Infinity : 0, Infinity],
    }[event.key];
    if (!steps || event.altKey || event.metaKey) return;
    event.preventDefault();
    const within = (items, index) => items[Math.max(0, Math.min(index, items.length - 1))];
    const cell = within(within(rows, rows.indexOf(row) + steps[0]).children, at + steps[1]);
    (cell.querySelector("a") ?? cell).focus();
  });
}
