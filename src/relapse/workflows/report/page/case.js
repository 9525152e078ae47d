// One case: what to do about it, its repro, and where it was measured.
const PYTHON = /("""[^]*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|(#.*)|\b(and|as|class|def|del|elif|else|except|finally|for|from|if|import|in|is|lambda|not|or|raise|return|try|while|with|yield)\b/;

function listing(source) {
  const kinds = [null, "span.string", "span.comment", "span.keyword"];
  const parts = source.trimEnd().split(PYTHON).map((part, at) => (part && at % 4 ? make(kinds[at % 4], part) : part));
  const block = copyable(source, "the repro", parts);
  block.lastElementChild.tabIndex = 0;  // to be scrolled by keyboard
  return make("div.listing", block);
}

// The script of this form on one of its devices, and the command that tests a build there.
function repro({ sheet }, device) {
  const [script, command] = [make("div"), make("div")];
  const buttons = sheet.devices.map((name) => make("button", { type: "button" }, name));
  const choose = (name) => {
    buttons.forEach((button) => (button.ariaPressed = button.textContent === name));
    const flag = name === "cuda" && isEmulated(device) ? " --emulate-gpu" : buttons.length > 1 ? ` --device=${name}` : "";
    fill(script, listing(sheet.scripts[name]));
    fill(command, copyable(sheet.command + flag, "the command"));
  };
  for (const button of buttons) button.onclick = () => choose(button.textContent);
  choose(sheet.devices.includes(device.name) ? device.name : sheet.devices[0]);
  return [
    make("div.titled", make("h2", "Repro"), buttons.length > 1 && make("div.switch", { role: "group", "aria-label": "The repro's device" }, buttons)),
    script, make("h2", "Test your own build"), command,
  ];
}

// The failure that the reader came for: on the build that they chose, or else the latest near it.
function symptom(one, device, chosen) {
  const failing = [...builds.keys()].filter((at) => one.cells[at][0]?.fails);
  const own = failing.filter((at) => builds[at].device === device.id);
  const real = failing.filter((at) => builds[at].device !== "emulated");
  const named = (version) => own.find((at) => builds[at].version === version);
  const at = failing.includes(chosen) ? chosen : named(state.to) ?? named(state.from) ?? own.at(-1) ?? real.at(-1) ?? failing.at(-1);
  if (at === undefined) return make("p.notice", "No build in these results shows this form of the bug.");
  const on = deviceOf(builds[at].device);
  return make(
    "div.symptom", make("h2", mark(one.kinds[at], on), `How it fails on ${on.words}, with ${builds[at].version}`),
    make("pre", one.cells[at][0].reason),
  );
}

function whatToDo(one) {
  const { advice, controls, devices: own } = one.sheet;
  const isTested = advice.some(({ kind }) => kind === "workaround");
  return make(
    "div", { id: "advice" }, make("h2", "What to do"),
    one.kinds.includes("regressed") && make("p.notice.alarm", "A build in these results fails where the case is declared good, so its range cannot be trusted."),
    advice.map((piece) => make(`p.advice.${piece.kind}`, piece.devices.length < own.length && make("b", `On ${piece.devices.join(" and ")}: `), advised(piece))),
    !advice.length && make("p", "No fixed release is known."),
    !isTested && make("p.faint", "No workaround has been tested.", controls.length > 0 && " The table below has the change that makes the repro pass."),
  );
}

function measurements(one, device, chosen) {
  const alike = new Map();
  for (const at of columnsOf(device).filter((at) => one.cells[at].length)) {
    const id = JSON.stringify([one.kinds[at], one.cells[at][0].reason]);
    alike.set(id, [...(alike.get(id) ?? []), at]);
  }
  const chip = (at) => make(at === chosen ? "b" : "span", `${builds[at].version} ${builds[at].detail}`.trim());
  const items = [...alike.values()].map((columns) => {
    const [kind, shown] = [one.kinds[columns[0]], columns.includes(chosen) ? chosen : columns.at(-1)];
    const tests = one.cells[shown];
    return make(
      "li", make("h3", mark(kind, device), kind === "unmeasured" ? "no answer" : MARKS[kind][1], isEmulated(device) && " (emulated)"),
      make("p.builds", columns.map(chip)),
      tests[0].reason && make("p", make("code", tests[0].reason)),
      make(
        "details", shown === chosen && { open: "" }, make("summary", `Each test on ${builds[shown].label}`),
        make("p.faint.small", builds[shown].machine),
        tests.map((test, at) => [
          make("p.test", mark(kindOf(test), device), make("code", test.variant), make("span.faint", test.verdict)),
          (test.message || (at > 0 && test.reason)) && make("pre", test.message || test.reason),
        ]),
      ),
    );
  });
  const ran = [...alike.values()].flat().map((at) => builds[at].version);
  const rest = releases.filter(({ name }) => !ran.includes(name));
  return make(
    "section", { "data-device": device.id }, make("h2", `On ${device.words}`),
    make("ul.measured", items, rest.length > 0 && make("li", make("h3", mark("unmeasured"), "not run"), make("p.builds", rest.map(({ name }) => make("span", name))))),
  );
}

function backFromCase() {
  const { case: _, on, cell, ...rest } = state;
  return address(rest.from || rest.to ? rest : { view: "cases", ...rest });
}

function showCase() {
  const plain = (name) => name.replace(/::.*/, "");
  // A case's name gains or loses its form as other forms come and go.
  const one = cases.find(({ name, id }) => name === state.case || `/${id}`.endsWith(`/${state.case}`))
    ?? cases.find(({ name, issue }) => plain(name) === plain(state.case) || `${issue}` === state.case);
  const heading = (words) => [make("a.back", { href: backFromCase() }, "← Back"), make("h1", { tabindex: -1 }, words)];
  if (!one) return fill($("#case"), heading("No such case"), make("p", `These results have no case called ${state.case}. `, link({ text: state.case }, "Search for it"), "."));

  const { sheet } = one;
  const chosen = builds.findIndex(({ label }) => label === (state.on ?? state.build));
  const device = deviceOf([builds[chosen]?.device, state.device].find((id) => one.devices.includes(id)) ?? one.devices[0]);
  const facts = sheet?.facts ?? [{ label: "Report", words: one.link, link: one.link }, { label: "Layer", words: one.layer }];
  const forms = cases.filter((other) => other !== one && plain(other.id) === plain(one.id));
  fill(
    $("#case"), heading(prose(one.title)), make("p.faint", make("code", one.name)),
    state.cell && make("p.notice", "This older link names a row's position, which may hold another case by now."),
    one.edited && make("p.notice", "The case has been edited since it was measured, so the repro below is not quite what ran."),
    make("div.columns", make(
      "div", symptom(one, device, chosen),
      sheet ? [
        sheet.cause && make("p.cause", prose(sheet.cause)),
        whatToDo(one),
        sheet.controls.length > 0 && [make("h2", "What triggers it, and what avoids it"), make(
          "table", make("thead", make("tr", make("th", "Triggered by"), make("th", "Avoided by"))),
          make("tbody", sheet.controls.map(({ triggers, avoids }) => make("tr", [triggers, avoids].map((words) => make("td", make("code", words)))))),
        )],
        repro(one, device),
      ] : make("p.notice", one.area
        ? prose("This case was not at hand where the page was made, so there is no repro or workaround to show. Run `relapse report` in the suite that has it.")
        : "This is a program of its own, and not a case of the suite, so there is no repro or workaround to show."),
    ), make(
      "div",
      make(
        "dl.facts", facts.filter(({ words }) => words).map(({ label, words, link }) => [make("dt", label), make("dd", outward(link, prose(words)))]),
        forms.length > 0 && [make("dt", "Other forms"), make("dd", forms.map(({ name }) => make("p", link({ case: name }, name.replace(/.*::/, "")))))],
      ),
      [device, ...one.devices.map(deviceOf).filter((other) => other !== device)].map((on) => measurements(one, on, chosen)),
    )),
  );
}
