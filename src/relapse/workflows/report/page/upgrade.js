// Two releases compared, and the chart beside them.
const SHIFTS = {
  lost: ["Lost", "passed before, and fails now"],
  gained: ["Gained", "failed before, and passes now"],
  unconfirmed: ["Passed by an older judge", "may have a bug that today's judge would see"],
  changed: ["Changed", "fails in another way"],
  new: ["Newly measured, and failing", "was not measured before"],
  fresh: ["Newly measured, and passing", "was not measured before"],
  untested: ["No longer measured", "had a result before, and has none now"],
  failing: ["Still failing", "fails in the same way on both"],
  unmeasured: ["Measured on neither", "nothing here says whether these pass"],
};

function compare(from, to) {
  const found = Object.fromEntries([...Object.keys(SHIFTS), "passing"].map((shift) => [shift, []]));
  for (const one of cases) {
    for (const [variant, role, places, endings, table, commands] of one.tests) {
      const [old, now] = [places[from], places[to]];
      let shift = data.tables[table][old][now] ?? "unmeasured";
      const [before, after] = [outcomes[endings[old]], outcomes[endings[now]]];
      if (shift === "passing" && before?.fails !== false) shift = "fresh";
      // Whether a control ran is of no interest once its case is listed.
      const matters = role === "compiled" || (shift === "untested" && RED.includes((after ?? before).verdict));
      if (!matters && ["untested", "unmeasured", "fresh", "passing"].includes(shift)) continue;
      const span = releases[from].spans[to];
      const command = shift === "lost" && span && commands[now].replace("%SPAN%", span);
      found[shift].push({ one, variant, before, after, command });
    }
    const neverRun = one.sheet?.devices.map((device) => `${device}-compiled`).filter((name) => !one.tests.some(([own]) => own === name));
    found.unmeasured.push(...(neverRun ?? []).map((variant) => ({ one, variant })));
  }
  return found;
}

function change({ one, variant, before, after, command }, shift, state) {
  const silent = (after?.fails ? after : before)?.silent;
  const said = (label, outcome) => outcome?.reason && make("p.said", make("span", label), make("code", outcome.reason));
  const workarounds = one.sheet?.controls.map((control) => control.workaround).filter(Boolean) ?? [];
  return make(
    "li", { "data-test": `${one.id}[${variant}]` },
    link({ ...state, case: one.name }, prose(one.title)), silent && [" ", make("span.tag", "silent")],
    make("small", `${one.name}[${variant}]`),
    shift !== "failing" && before?.fails && said("was", before), said("now", after),
    after?.fails && workarounds.map((words) => make("p.said", make("span", "try"), make("span", prose(words)))),
    command && copyable(command, "the bisect command"),
  );
}

// The two newest releases that were measured about as fully as any.
function usualPair() {
  const answers = releases.map((_, at) => compare(at, at)).map((f) => f.passing.length + f.failing.length);
  const median = [...answers].sort((a, b) => a - b)[answers.length >> 1];
  const full = [...releases.keys()].filter((at) => answers[at] >= median / 2);
  const pair = (full.length > 1 ? full : [...releases.keys()]).slice(-2);
  return [pair[0], pair.at(-1)];
}

let shownPair;
function showUpgrade(state) {
  const asked = [state.from, state.to];
  const named = asked.map((name) => releases.findIndex((release) => release.name === name));
  const [from, to] = named.map((at, side) => (at < 0 ? usual[side] : at));
  const pair = { from: releases[from].name, to: releases[to].name };
  for (const name in pair) $(".pair").elements[name].value = pair[name];
  if (shownPair === (shownPair = `${asked}`)) return;  // what the reader has unfolded stays so

  const found = compare(from, to);
  const open = ["unconfirmed", "new", "fresh", "untested", "unmeasured"].flatMap((shift) => found[shift]);
  const shared = ["lost", "gained", "changed", "failing", "passing"].flatMap((shift) => found[shift]);
  const devices = (tests) => new Set(tests.map(({ variant }) => variant.split("-")[0]));
  const blind = [...devices(open)].filter((device) => !devices(shared).has(device));
  const lost = found.lost.length;
  fill($("#answer"), from === to ? "Choose two different releases to compare them." : [
    shared.length ? [
      `Going from ${pair.from} to ${pair.to} `,
      make(lost ? "b.bad" : "b", `loses ${lost ? count(lost, "test") : "no measured test"}`), " and ",
      make(found.gained.length ? "b.good" : "b", `gains ${found.gained.length || "none"}`), ". ",
    ] : make("b.bad", "These two have no test in common, so they cannot be compared. "),
    open.length > 0 && `Of ${count(open.length + shared.length, "test")}, ${open.length} could not be compared, and could go either way. `,
    shared.length > 0 && blind.length > 0 && `Nothing was compared on ${blind.join(" or ")}.`,
  ]);

  const sides = [from, to].map((at) => `results.json:${releases[at].name}`).join(" ");
  fill($("#mine div"), copyable(`relapse diff ${sides} --for train.py`, "the diff command"));

  const tile = (kind, number, label) => make(`div.${number ? kind : "none"}`, make("dt", label), make("dd", number));
  const remarks = [
    ...asked.filter((name, side) => name && named[side] < 0).map((name) => `These results have no release ${name}.`),
    ...new Set([...releases[from].remarks, ...releases[to].remarks].filter((r) => !data.gaps.includes(r))),
  ];
  fill(
    $("#comparison"),
    remarks.map((remark) => make("p.notice", remark)),
    make(
      "dl.tiles", tile("lost", lost, "lost"), tile("gained", found.gained.length, "gained"),
      tile("other", found.changed.length, "changed"), tile("other", found.failing.length, "still failing"),
      tile("open", open.length, "not compared"),
    ),
    Object.entries(SHIFTS).filter(([shift]) => found[shift].length).map(([shift, [title, meaning]]) => make(
      `details.${shift}-tests`, { "data-shift": shift }, ["lost", "gained", "changed", "new"].includes(shift) && { open: "" },
      make("summary", make("h2", title, " ", `(${found[shift].length})`), make("span.faint", meaning)),
      make("ul", found[shift].map((entry) => change(entry, shift, pair))),
    )),
    [from, to].map((at, side) => make("p.faint.small", `${side ? "To" : "From"}: ${releases[at].machine}`)),
  );
}

function drawChart() {
  const parts = { silent: ["silent"], known: ["known"], regressed: RED, pass: ["pass", "fixed"], unmeasured: ["unmeasured"] };
  const words = { silent: "wrong result", known: "error or crash", regressed: "not as declared", pass: "passes", unmeasured: "not measured" };
  const used = new Set();
  const bar = (build, at) => {
    const own = cases.filter((one) => one.kinds[at] !== "elsewhere");
    const sizes = Object.entries(parts).map(([part, kinds]) => [part, own.filter((one) => kinds.includes(one.kinds[at])).length]);
    const drawn = sizes.filter(([part, size]) => size && used.add(part));
    const [failing, ran] = [own.filter((one) => one.cells[at][0]?.fails).length, own.length - sizes.at(-1)[1]];
    const said = `${build.label}: ${drawn.map(([part, size]) => `${size} ${words[part]}`).join(", ")}`;
    return make("li", link(
      { build: build.label }, { title: said, "aria-label": said },
      make("span", build.version, " ", make("small", build.detail)),
      make("span.bar", drawn.map(([part, size]) => make(`i.${part}`, { style: `flex: ${size}` }))),
      make("span", make("b", failing), ` of ${ran}`),
    ));
  };
  const lists = [...new Set(cases.flatMap((one) => one.devices))].sort().map((device) => [
    make("h3", device, make("span.faint", ` ${count(cases.filter((one) => one.devices.includes(device)).length, "case")}`)),
    make("ol", builds.map((build, at) => build.device === device && bar(build, at))),
    !builds.some((build) => build.device === device) && make("p.notice", "Not measured on any build."),
  ]);
  const legend = Object.keys(parts).filter((part) => used.has(part));
  fill($("#chart div"), make("p.key", legend.map((part) => make("span", make(`i.swatch.${part}`), words[part]))), lists);
}
