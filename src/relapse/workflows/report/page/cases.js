// The grid of cases by build. It is one tab stop, inside which the arrow keys move.
const grid = $("[role=grid]");
const filters = $(".filters").elements;

function rowOf(one) {
  one.hint ??= make("small.hint");
  const only = one.devices.length === 1 && builds.some(({ device }) => device !== one.devices[0]);
  one.row ??= make(
    "div", { role: "row", "data-case": one.name },
    make(
      "div", { role: "rowheader" },
      link({ case: one.name }, { tabindex: -1 }, prose(one.title)),
      make("small", [one.name !== one.title && one.name, one.layer, only && `${one.devices[0]} only`].filter(Boolean).join(" · ")),
      one.hint,
    ),
    one.kinds.map((kind, at) => make(`div.mark.${kind}`, {
      role: "gridcell", tabindex: -1, "aria-label": `${builds[at].label}: ${MARKS[kind][1]}`,
      title: `${builds[at].label}: ${MARKS[kind][1]}`,
    }, MARKS[kind][0])),
  );
  return one.row;
}

function showCases(state) {
  for (const name of ["layer", "verdict"]) filters[name].value = state[name] ?? "";
  filters.silent.checked = Boolean(state.silent);
  const column = builds.findIndex((build) => build.label === state.build);
  filters.build.selectedIndex = column + 1;
  const fits = (one, at) => {
    const [kind, outcome] = [one.kinds[at], one.cells[at][0]];
    const wanted = { red: RED.includes(kind), unmeasured: kind === "unmeasured", elsewhere: kind === "elsewhere" };
    const byVerdict = state.verdict ? wanted[state.verdict] ?? outcome?.verdict === state.verdict : kind !== "elsewhere";
    return byVerdict && (!state.silent || outcome?.silent);
  };
  const columns = column < 0 ? [...builds.keys()] : [column];
  const narrowed = column >= 0 || state.verdict || state.silent;
  const hits = state.text?.trim() ? search(state.text) : cases.map((_, index) => ({ index, sure: true }));
  const inLayer = hits.filter(({ index }) => !state.layer || cases[index].layer === state.layer);
  const shown = inLayer.filter(({ index }) => !narrowed || columns.some((at) => fits(cases[index], at)));

  grid.lastElementChild.replaceChildren(...shown.map(({ index, line }) => {
    const [one, row] = [cases[index], rowOf(cases[index])];
    fill(one.hint, line !== one.title && line);
    return row;
  }));
  grid.hidden = $("#cases .key").hidden = !shown.length;
  [...grid.firstElementChild.firstElementChild.children].forEach((head, at) => head.classList.toggle("chosen", at > 0 && at === column + 1));
  if (!grid.querySelector("[tabindex='0']")) rove(grid.querySelector("a"));
  $("output").value = `${shown.length} of ${count(cases.length, "case")}`;
  $("#clear").hidden = !(narrowed || state.text || state.layer);

  const leftOut = (kind, words) => {
    const number = inLayer.filter(({ index }) => cases[index].kinds[column] === kind).length;
    return number > 0 && state.verdict !== kind && [link({ ...state, silent: "", verdict: kind }, count(number, "case")), words(number > 1)];
  };
  const omitted = [
    leftOut("unmeasured", (many) => ` ${many ? "were" : "was"} not measured on ${state.build}. `),
    leftOut("elsewhere", (many) => ` ${many ? "do" : "does"} not run on ${builds[column].device}.`),
  ].filter(Boolean);
  fill(
    $("#omitted"),
    state.build && column < 0 && make("p.notice", `These results have no build ${state.build}.`),
    omitted.length > 0 && make("p.notice", omitted),
    shown.length > 0 && !shown[0].sure && make("p.notice", "No case matches all of that. These are the nearest."),
    !shown.length && make(
      "div.empty", make("h2", "No case matches"),
      make("p", hits.length ? "The filters hide what there is." : "Try the line that names the exception, an operator, or fewer words."),
      make("p", "A bug that is not listed here may still exist. ", make("code", "relapse check"), " tests your own program."),
      state.text && hits.length > 0 && link({ text: state.text }, `Show the ${count(hits.length, "result")} of this search`),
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
  filters.build.append(...builds.map(({ label }) => option(label)));
  const kinds = new Set(cases.flatMap((one) => one.kinds));
  fill($("#cases .key"), key(Object.keys(MARKS).filter((kind) => kinds.has(kind))));
  fill($("#notes"), data.notes.map((note) => make("p", note)));
  grid.style.setProperty("--builds", builds.length);
  grid.classList.toggle("crowded", builds.length > 16);
  fill(grid.firstElementChild, make(
    "div", { role: "row" }, make("div", { role: "columnheader" }, "Case"),
    builds.map(({ version, device, detail, machine }) => make(
      "div", { role: "columnheader", title: machine }, make("b", version.replace(".dev", " dev")), " ", make("small", `${device} ${detail}`),
    )),
  ));

  const place = (target) => {
    const cell = target.closest("[role=gridcell], [role=rowheader]");
    return cell ? [cell.parentElement, [...cell.parentElement.children].indexOf(cell)] : [];
  };
  const open = ({ target }) => {
    const [row, at] = place(target);
    if (at > 0) location.hash = address({ case: row.dataset.case, build: builds[at - 1].label });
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
