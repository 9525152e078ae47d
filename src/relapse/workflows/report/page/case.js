// One case: what to do about it, its repro, and where it was measured.
const PYTHON = /("""[^]*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|(#.*)|\b(and|as|class|def|del|elif|else|except|finally|for|from|if|import|in|is|lambda|not|or|raise|return|try|while|with|yield)\b/;

function listing(source) {
  const kinds = [null, "span.string", "span.comment", "span.keyword"];
  const parts = source.trimEnd().split(PYTHON).map((part, at) => (part && at % 4 ? make(kinds[at % 4], part) : part));
  const block = copyable(source, "the repro", parts);
  block.lastElementChild.tabIndex = 0;  // to be scrolled by keyboard
  return make("div.listing", block);
}

function measurements(one, chosen) {
  const alike = new Map();
  builds.forEach((build, at) => {
    if (one.kinds[at] === "elsewhere") return;
    const id = JSON.stringify([one.kinds[at], one.cells[at][0]?.reason ?? ""]);
    alike.set(id, [...(alike.get(id) ?? []), at]);
  });
  const nowhere = one.devices.filter((device) => !builds.some((build) => build.device === device));
  const items = [...alike.values()].map((columns) => {
    const [kind, shown] = [one.kinds[columns[0]], columns.includes(chosen) ? chosen : columns.at(-1)];
    const tests = one.cells[shown];
    return make(
      "li", make("h3", mark(kind), MARKS[kind][1]),
      make("p.builds", columns.map((at) => make(at === chosen ? "b" : "span", builds[at].label))),
      tests[0]?.reason && make("p", make("code", tests[0].reason)),
      tests.length > 0 && make(
        "details", shown === chosen && { open: "" }, make("summary", `Each test on ${builds[shown].label}`),
        make("p.faint.small", builds[shown].machine),
        tests.map((test, at) => [
          make("p.test", mark(kindOf(test)), make("code", test.variant), make("span.faint", test.verdict)),
          (test.message || (at > 0 && test.reason)) && make("pre", test.message || test.reason),
        ]),
      ),
    );
  });
  return make("ul.measured", items, nowhere.map((device) => make("li", make("h3", mark("unmeasured"), `not measured on any ${device} build`))));
}

function showCase(state, back) {
  const plain = (name) => name.replace(/::.*/, "");
  // A case's name gains or loses its form as other forms come and go.
  const one = cases.find(({ name, id }) => name === state.case || `/${id}`.endsWith(`/${state.case}`))
    ?? cases.find(({ name, issue }) => plain(name) === plain(state.case) || `${issue}` === state.case);
  const heading = (words) => [make("a.back", { href: back }, "← Back"), make("h1", { tabindex: -1 }, words)];
  if (!one) return fill($("#case"), heading("No such case"), make("p", `These results have no case called ${state.case}. `, link({ text: state.case }, "Search for it"), "."));

  const { sheet } = one;
  const facts = sheet?.facts ?? [{ label: "Report", words: one.link, link: one.link }, { label: "Layer", words: one.layer }];
  const forms = cases.filter((other) => other !== one && plain(other.id) === plain(one.id));
  const workarounds = sheet?.controls.filter((control) => control.workaround) ?? [];
  fill(
    $("#case"), heading(prose(one.title)), make("p.faint", make("code", one.name)),
    state.cell && make("p.notice", "This older link names a row's position, which may hold another case by now."),
    one.edited && make("p.notice", "The case has been edited since it was measured, so the repro below is not quite what ran."),
    make("div.columns", make(
      "div",
      sheet ? [
        sheet.cause && make("p.cause", prose(sheet.cause)),
        make("h2", "Workaround"),
        workarounds.length ? workarounds.map((control) => make("p.workaround", prose(control.workaround))) : make("p", "None is known."),
        sheet.controls.length > 0 && [make("h2", "What triggers it, and what avoids it"), make(
          "table", make("thead", make("tr", make("th", "Triggered by"), make("th", "Avoided by"))),
          make("tbody", sheet.controls.map(({ triggers, avoids }) => make("tr", [triggers, avoids].map((words) => make("td", make("code", words)))))),
        )],
        make("h2", "Repro"),
        sheet.arguments && make("p.faint", "This form calls ", make("code", sheet.arguments), "."),
        listing(sheet.source),
        make("h2", "Test your own build"), copyable(sheet.command, "the command"),
      ] : make("p.notice", one.area
        ? prose("This case was not at hand where the page was made, so there is no repro or workaround to show. Run `relapse report` in the suite that has it.")
        : "This is a program of its own, and not a case of the suite, so there is no repro or workaround to show."),
    ), make(
      "div",
      make(
        "dl.facts", facts.filter(({ words }) => words).map(({ label, words, link }) => [make("dt", label), make("dd", outward(link, prose(words)))]),
        forms.length > 0 && [make("dt", "Other forms"), make("dd", forms.map(({ name }) => make("p", link({ case: name }, name.replace(/.*::/, "")))))],
      ),
      make("h2", "Measured"), measurements(one, builds.findIndex(({ label }) => label === state.build)),
    )),
  );
}
