// The address holds the whole state, so any view can be linked to, and Back and Forward work.
const KEPT = ["device", "from", "to", "open"];  // these go along to every view
const FILTERS = ["text", "layer", "verdict", "build", "silent", "impact"];
let state = {};  // what the address says, and what the view has chosen where it says nothing

const address = (values) => `#${new URLSearchParams(Object.entries(values).filter(([, value]) => value).sort())}`;
const picked = (names) => Object.fromEntries(names.map((name) => [name, state[name]]));
// A case keeps all of the view that it was opened from, which is how its "Back" finds that again.
const leadingTo = (changes) => address({ ...(changes.case ? { ...state, on: "" } : picked(KEPT)), ...changes });

function link(changes, ...children) {
  return Object.assign(make("a", { href: leadingTo(changes), "data-link": "" }, children), { changes });
}

function refreshLinks() {
  for (const one of document.querySelectorAll("[data-link]")) one.setAttribute("href", leadingTo(one.changes));
}

// The label of a build that these results may lack is "VERSION DEVICE", with "emulated" if it is.
function deviceInLabel(label) {
  const [, name, detail] = label.split(" ");
  return builds.find((build) => build.label === label)?.device ?? (detail === "emulated" && name !== "cpu" ? detail : name);
}

function labelOn(device, version) {
  const found = builds.find((build) => build.device === device.id && build.version === version);
  return found?.label ?? `${version} ${device.name}${isEmulated(device) ? " emulated" : ""}`;
}

function stateInAddress() {
  const found = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  // Earlier pages named a build and a cell by their positions.
  const [row, column] = found.cell?.split(",") ?? [];
  if (/^\d+$/.test(found.build)) found.build = builds[found.build]?.label;
  if (cases[row]) Object.assign(found, { case: cases[row].name, on: builds[column]?.label });
  // A label gains or loses its last words as other runs of its release come and go.
  for (const name of ["build", "on"].filter((name) => found[name])) {
    const device = deviceOf(deviceInLabel(found[name]));
    if (device && !builds.some(({ label }) => label === found[name])) found[name] = labelOn(device, found[name].split(" ")[0]);
  }
  return found;
}
