// Two releases compared on one device, and the chart beside them.
// Each test is in one list, so the tiles add up.
const LISTS = {
  lost: ["lost", "passed before, and fails now"],
  gained: ["gained", "failed before, and passes now"],
  changed: ["changed", "fails in another way"],
  failing: ["still failing", "fails in the same way on both"],
  passing: ["still passing", "passes on both"],
  unknown: ["not compared", "lacks a result on one release or both, so it is neither lost nor gained"],
};
// This list is another view of the same tests, and so has no tile.
const COSTS = ["with other costs", "a count, a time or the memory changed, or may have"];
const UNKNOWN = ["new", "untested", "unconfirmed", "fresh", "unmeasured"];

function compare(device, from, to) {
  const found = Object.fromEntries([...Object.keys(LISTS), ...UNKNOWN].map((shift) => [shift, []]));
  Object.assign(found, { costs: [], costed: 0 });
  for (const one of cases) {
    const tests = one.tests[device.id];
    for (const [variant, role, places, endings, table, commands, costTable] of tests) {
      const [old, now] = [places[from], places[to]];
      let shift = data.tables[table][old][now] ?? "unmeasured";
      const [before, after] = [outcomes[endings[old]], outcomes[endings[now]]];
      if (shift === "passing" && before?.fails !== false) shift = "fresh";
      const costs = data.tables[costTable][old][now];
      if (costs) found.costed += 1;
      if (costs?.length) found.costs.push({ one, shift: "costs", variant, costs });
      // Whether a control ran is of no interest once its case is listed.
      const matters = role === "compiled" || (shift === "untested" && RED.includes((after ?? before).verdict));
      if (!matters && ["untested", "unmeasured", "fresh", "passing"].includes(shift)) continue;
      const span = device.sides[from]?.spans[to];
      const command = shift === "lost" && span && commands[now].replace("%SPAN%", span);
      found[shift].push({ one, shift, variant, before, after, command });
    }
    const variant = `${device.name}-compiled`;
    if (one.sheet?.devices.includes(device.name) && !tests.some(([own]) => own === variant)) {
      found.unmeasured.push({ one, shift: "unmeasured", variant });
    }
  }
  found.unknown = UNKNOWN.flatMap((shift) => found[shift]);
  found.total = sum(Object.keys(LISTS).map((list) => found[list].length));
  found.compared = found.total - found.unknown.length;
  return found;
}

// A line that says what became of a test on one release, whatever list it is in.
function ending(release, outcome, device) {
  const kind = outcome?.fails == null && outcome?.verdict !== "invalid" ? "unmeasured" : kindOf(outcome);
  const how = isEmulated(device) ? " under emulation" : "";
  const words = !outcome ? `not run on ${device.words}`
    : kind === "unmeasured" || outcome.fails === null ? `no answer on ${device.words}`
      : `${outcome.fails ? "fails" : "passes"}${how}`;
  return make(
    "p.said", make("span", release.replace(/.*\.dev/, "dev")), mark(kind, device),
    make("span", make("b", words), outcome?.reason && [" ", make("code", outcome.reason)]),
  );
}

function costLine([words, trend], device) {
  const [sign, looks] = { grew: ["▲", ".bad"], shrank: ["▼", ".good"] }[trend] ?? ["?", ""];
  return make("p.cost", make(`b${looks}`, { "aria-hidden": true }, sign), prose(words), isEmulated(device) && make("span.faint", " under emulation"));
}

function change({ one, shift, variant, before, after, command, costs }, device) {
  const same = ["failing", "passing"].includes(shift);
  const failure = after?.fails ? after : before;
  // A release to go to is no advice where the case's range has just been proved wrong.
  const advice = adviceOn(one, device).filter(({ kind }) => kind === "workaround" || (kind === "upgrade" && after?.verdict === "known"));
  return make(
    "li", { "data-test": `${one.id}[${variant}]`, "data-shift": shift },
    link({ case: one.name }, prose(one.title)), failure?.silent && [" ", make("span.tag", "silent")],
    make("small", `${one.name}[${variant}]`),
    costs ? costs.map((cost) => costLine(cost, device)) : same ? ending("both", after, device) : [ending(state.from, before, device), ending(state.to, after, device)],
    after?.fails && advice.map((piece) => make("p.said", make("span", "try"), make("i"), make("span", advised(piece)))),
    command && copyable(command, "the bisect command"),
  );
}

// The two newest releases that were measured on a device about as fully as any.
function usualPair(device) {
  const ran = [...releases.keys()].filter((at) => device.sides[at]);
  if (ran.length < 2) return [releases.length - 2, releases.length - 1];
  const answers = ran.map((at) => compare(device, at, at).compared);
  const median = [...answers].sort((a, b) => a - b)[answers.length >> 1];
  const full = ran.filter((_, at) => answers[at] >= median / 2);
  return (full.length > 1 ? full : ran).slice(-2);
}

// Fills in the device and the releases that the address leaves open.
function chooseUpgrade() {
  const named = [state.from, state.to].map((name) => releases.findIndex((release) => release.name === name));
  const fits = ({ sides }) => sides.filter(Boolean).length > 1 && named.every((at) => at < 0 || sides[at]);
  const device = deviceOf(state.device) ?? devices.find(fits) ?? devices.find(({ sides }) => sides.some(Boolean)) ?? devices[0];
  const lacking = [state.from, state.to].filter((name, side) => name && named[side] < 0);
  const [from, to] = named.map((at, side) => (at < 0 ? (device.usual ??= usualPair(device))[side] : at));
  Object.assign(state, { device: device.id, from: releases[from].name, to: releases[to].name });
  return { device, from, to, lacking };
}

const notRun = (device, pair) => [...new Set(pair)].filter((at) => !device.sides[at]).map((at) => releases[at].name).join(" or ");

function answer(found, device, pair) {
  const [lost, gained, unknown] = [found.lost, found.gained, found.unknown].map((list) => list.length);
  if (pair[0] === pair[1]) return "Choose two different releases to compare them.";
  if (!found.compared) {
    const absent = notRun(device, pair);
    return [
      make("b.bad", `Nothing was compared on ${device.words}.`), " ",
      absent ? `No test ran there on ${absent}` : "These two releases have no test in common there",
      ", so these results cannot say what you would lose or gain.",
    ];
  }
  return [
    `Going from ${state.from} to ${state.to} `,
    make(lost ? "b.bad" : "b", `loses ${lost ? count(lost, "test") : "no measured test"} on ${device.words}`), " and ",
    make(gained ? "b.good" : "b", `gains ${gained || "none"}`), ". ",
    unknown ? `Of ${count(found.total, "test")}, ${unknown} could not be compared, and could go either way. ` : `All of its ${count(found.total, "test")} could be compared. `,
    found.new.length > 0 && make("b.bad", `${state.to} fails ${found.new.length} of those.`),
  ];
}

const unfolded = () => (state.open ?? "lost").split(",");

function list(name, entries, device) {
  const [title, meaning] = LISTS[name] ?? COSTS;
  const items = make("ul");
  const details = make(
    "details", { "data-list": name },
    make("summary", make("h2", `${entries.length} ${title} on ${device.words}`), make("span.faint", meaning)), items,
  );
  details.draw = () => items.firstChild || fill(items, entries.map((entry) => change(entry, device)));
  return details;
}

function unfold(details, open) {
  if (open) details.draw();
  details.open = open;
  const others = unfolded().filter((name) => name !== details.dataset.list && name !== "none");
  remember({ open: [...others, ...(open ? [details.dataset.list] : [])].join() || "none" });
}

function tile(name, found, device) {
  const size = found[name].length;
  // Where nothing was compared, "0 lost" would read as good news.
  const number = found.compared || name === "unknown" ? size : "?";
  const button = make(
    `button.tile.${size ? `is-${name}` : "is-empty"}`, { type: "button", "data-tile": name }, !size && { disabled: "" },
    make("b", number), " ", LISTS[name][0], " ", make("small", device.label),
  );
  return Object.assign(button, { onclick: () => goToList(name) });
}

function goToList(name) {
  const details = $(`[data-list=${name}]`);
  unfold(details, true);
  details.scrollIntoView();
  details.firstChild.focus({ preventScroll: true });
}

function costSummary({ costs, costed, compared }) {
  if (!costs.length) {
    const words = costed ? "No cost changed that was measured on both releases." : "No test has counts of graphs, graph breaks and recompiles for both releases.";
    return compared > 0 && make("p.costs.faint", words);
  }
  const dearer = costs.filter((entry) => entry.costs.some(([, trend]) => trend === "grew")).length;
  const button = make("button", { type: "button" }, `${count(costs.length, "test")} with other costs`);
  return make("p.costs", Object.assign(button, { onclick: () => goToList("costs") }), ` A cost grew in ${dearer || "none"} of them.`);
}

function showCommand() {
  const { device, from, to } = chooseUpgrade();
  const program = $("#program").value.trim() || "train.py";
  const flag = `--for ${/^[\w./][\w./-]*$/.test(program) ? program : `'${program.replaceAll("'", "'\\''")}'`}`;
  const files = [from, to].map((at) => releases[at].files);
  if (files.some((own) => !own.length) || notRun(device, [from, to])) {
    return fill($("#mine div"), copyable(`relapse list ${flag}`, "the list command"));
  }
  const merging = files.some((own) => own.length > 1);
  const merge = `all=$(mktemp -d)/all.json && relapse report ${[...new Set(files.flat())].join(" ")} -o "$all" && `;
  const sides = [from, to].map((at, side) => `${merging ? '"$all"' : files[side]}:${releases[at].name}${device.sides[at].emulated ? "+emulated" : ""}`);
  fill(
    $("#mine div"), copyable(`${merging ? merge : ""}relapse diff ${sides.join(" ")} ${flag}`, "the diff command"),
    make("p.faint", prose("Run it in the folder where this page was made. Without those results, `relapse list --for` ranks all cases.")),
  );
}

let shownUpgrade;
function showUpgrade() {
  const { device, from, to, lacking } = chooseUpgrade();
  if (shownUpgrade !== (shownUpgrade = `${[device.id, from, to, lacking]}`)) drawUpgrade(device, [from, to], lacking);
  for (const details of document.querySelectorAll("[data-list]")) {
    if ((details.open = unfolded().includes(details.dataset.list))) details.draw();
  }
}

function drawUpgrade(device, pair, lacking) {
  [...$(".pair").elements].forEach((select, side) => {
    releases.forEach(({ name }, at) => (select[at].textContent = device.sides[at] ? name : `${name} (not run)`));
    select.selectedIndex = pair[side];
  });
  const everywhere = new Map(devices.map((one) => [one, compare(one, ...pair)]));
  offerDevices($("#upgrade .devices"), device, (one) => {
    const { lost, gained, compared, total } = everywhere.get(one);
    if (!compared) return notRun(one, pair) ? `not run on ${notRun(one, pair)}` : "nothing compared";
    return [make(lost.length ? "span.bad" : "span", `${lost.length} lost`), `, ${gained.length} gained`, make("br"), `${compared} of ${total} compared`];
  });

  const found = everywhere.get(device);
  const sides = pair.map((at) => device.sides[at]);
  const remarks = [
    ...lacking.map((name) => `These results have no release ${name}.`),
    ...new Set(sides.flatMap((side) => side?.remarks ?? []).filter((remark) => !data.gaps.includes(remark))),
  ];
  fill($("#answer"), answer(found, device, pair));
  fill(
    $("#totals"), remarks.map((remark) => make("p.notice", prose(remark))),
    isEmulated(device) && make("p.notice", EMULATION),
    make("div.tiles", Object.keys(LISTS).map((name) => tile(name, found, device))), costSummary(found),
  );
  fill(
    $("#comparison"),
    [...Object.keys(LISTS), "costs"].filter((name) => found[name].length).map((name) => list(name, found[name], device)),
    sides.map((side, at) => side && make("p.faint.small", `${at ? "To" : "From"}: ${side.machine}`)),
  );
  drawChart(device);
  showCommand();
}

function drawChart(device) {
  const parts = { silent: ["silent"], known: ["known"], regressed: RED, pass: ["pass", "fixed"], unmeasured: ["unmeasured"] };
  const words = { silent: "wrong result", known: "error or crash", regressed: "not as declared", pass: "passes", unmeasured: "not measured" };
  const own = cases.filter((one) => one.devices.includes(device.id));
  const used = new Set();
  const bar = (version, at) => {
    const { label = labelOn(device, version), detail } = builds[at] ?? {};
    const sizes = Object.entries(parts).map(([part, kinds]) => [part, own.filter((one) => kinds.includes(one.kinds[at] ?? "unmeasured")).length]);
    const drawn = sizes.filter(([part, size]) => size && used.add(part));
    const [failing, ran] = [own.filter((one) => one.cells[at]?.[0]?.fails).length, own.length - sizes.at(-1)[1]];
    const said = `${label}: ${drawn.map(([part, size]) => `${size} ${words[part]}`).join(", ")}`;
    return make([state.from, state.to].includes(version) ? "li.chosen" : "li", link(
      { build: label }, { title: said, "aria-label": said },
      make("span", version.replace(".dev", " "), " ", make("small", detail)),
      make("span.bar", drawn.map(([part, size]) => make(`i.${part}`, { style: `flex: ${size}` }))),
      make("span", ran ? [make("b", failing), ` of ${ran}`] : "not run"),
    ));
  };
  const bars = releases.map(({ name }) => {
    const columns = columnsOf(device).filter((at) => builds[at].version === name);
    return columns.length ? columns.map((at) => bar(name, at)) : bar(name);
  });
  const legend = Object.keys(parts).filter((part) => used.has(part));
  fill($("#by-build"), `Known bugs on ${device.words}`, make("span.faint", ` ${count(own.length, "case")}`));
  fill($("#chart div"), make("p.key", legend.map((part) => make("span", make(`i.swatch.${part}`), words[part]))), make("ol", bars));
}

function setUpUpgrade() {
  for (const select of $(".pair").elements) fill(select, releases.map(({ name }) => make("option", { value: name }, name)));
  $("#comparison").addEventListener("click", (event) => {
    const details = event.target.closest("summary")?.parentElement;
    if (!details) return;
    event.preventDefault();
    const isStuck = details.getBoundingClientRect().top < 0;
    unfold(details, !details.open);
    if (isStuck) details.scrollIntoView();
  });
}
