// The list of states, which is searched and sorted. Entries are drawn as the reader comes to them.

const ENTRIES_AT_ONCE = 200;
const [NAME_START, NAME_END] = [50, 70]; // The characters that the list keeps of a long name.

const playedCount = (state, concept) => state.final.counts[concept][1];
const ORDERS = [
  states.some((state) => "step" in state) && ["Order in the replay", (state) => state.step ?? Number.MAX_SAFE_INTEGER],
  data.hasVisits && ["Most visits", (state) => -state.visits],
  states.some((state) => state.share) && ["Most of the policy's steps", (state) => -(state.share ?? 0)],
  ["Most pure Nash equilibria", (state) => -playedCount(state, 0)],
  ["Most CoopE", (state) => -playedCount(state, 2)],
  ["Most Pareto-optimal cells", (state) => -playedCount(state, 1)],
  ["Number", (state) => state.number],
].filter(Boolean);

const stateList = byId("state-list");
let matching = [];

/** The best matches come first, and equally good ones are in the chosen order. */
function findStates(wanted) {
  const [, rank] = ORDERS[byId("sort").value];
  const kindOf = wanted.trim() ? matcher(wanted) : () => SAME;
  return states
    .map((state) => ({ state, kind: kindOf(state), rank: rank(state) }))
    .filter(({ kind }) => kind !== undefined)
    .sort((a, b) => a.kind - b.kind || a.rank - b.rank || b.state.visits - a.state.visits || a.state.number - b.state.number)
    .map(({ state }) => state);
}

/** The start of a long name, and then the part that was searched for, or else its end. */
function listedName({ name }) {
  if (name.length <= NAME_START + NAME_END) return name;
  const found = folded(name).indexOf(folded(byId("search").value), NAME_START);
  const from = Math.min(name.length - NAME_END, found > NAME_START ? Math.max(NAME_START, found - 20) : Infinity);
  return `${name.slice(0, NAME_START)}…${name.slice(from, from + NAME_END)}${from + NAME_END < name.length ? "…" : ""}`;
}

function equilibriumFacts(state) {
  const [pure, coope, mixed] = [playedCount(state, 0), playedCount(state, 2), state.final.mixed];
  if (pure) return [`${whole(pure)} pure Nash`, `${whole(coope)} CoopE`];
  return [mixed?.count && !mixed.joined && mixed.complete ? `${whole(mixed.count)} mixed Nash, no pure` : "no pure Nash"];
}

function stateEntry(state) {
  const facts = [`#${state.number}`, data.hasVisits && counted(state.visits, "visit"), ...equilibriumFacts(state)];
  return element("button", { value: state.number, tabindex: -1, "aria-current": state === view.state, click: () => openState(state) },
    listedName(state), element("small", {}, facts.filter(Boolean).join(" · ")));
}

function drawMoreStates() {
  const drawn = stateList.childElementCount;
  stateList.append(...matching.slice(drawn, drawn + ENTRIES_AT_ONCE).map(stateEntry));
}

function drawStateList() {
  const wanted = byId("search").value;
  matching = findStates(wanted);
  byId("matches").textContent = `${whole(matching.length)} of ${counted(states.length, "state")}`;
  byId("elsewhere").hidden = !wanted.trim() || states.length === data.total;
  byId("search-command").textContent = inspectCommand(wanted.trim());
  stateList.replaceChildren();
  stateList.scrollTop = 0;
  drawMoreStates();
  markInStateList();
}

function markInStateList() {
  const entries = [...stateList.children];
  const current = entries.find((entry) => Number(entry.value) === view.state?.number);
  for (const entry of entries) entry.setAttribute("aria-current", entry === current);
  setTabStop(stateList, current ?? entries[0]);
}

function scrollStateList() {
  stateList.scrollTop = stateList.querySelector("[aria-current=true]")?.offsetTop ?? 0;
}

byId("sort").append(...options(ORDERS.map(([name]) => name)));
useArrowKeys(stateList, "button");
stateList.addEventListener("scroll", () => {
  if (stateList.scrollTop + 3 * stateList.clientHeight > stateList.scrollHeight) drawMoreStates();
});
byId("search").addEventListener("keydown", ({ key, isComposing }) => {
  if (isComposing || !matching.length) return;
  if (key === "Enter") openState(matching[0]);
  if (key === "ArrowDown") stateList.firstChild.focus({ preventScroll: true });
});
