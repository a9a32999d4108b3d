// The explorer's controls.

const AFTERWARDS = { own: "its own policy", best: "best play" };

const view = {
  state: null,
  times: [], // Those at which the state was recorded. The slider's last place is the end of training.
  believed: null, // The game in the table at the chosen time. See `gameOf`.
  truth: null, // The true game, if the page has it.
  rows: 0, // The two players of the heat map.
  columns: 1,
  chosen: [], // A joint action, which also fixes the other players.
  follows: true, // Whether `chosen` moves with the likeliest play. It does until the reader chooses.
  colour: data.opposed ? 1 : 0, // The players' mean, or a player counted from 1.
};

const openGames = () => [view.believed, view.truth].filter(Boolean);
const showBoard = data.board && SCENES[data.board.kind](byId("state-board"), data.board);

/** A frame of the open state with its cells, the cells to ring, and where on the page it is drawn. */
function gameOf(frame, likeliest, table, panel) {
  return { frame, cells: cellsOf(view.state, frame), likeliest: likeliest ?? [], table: byId(table), panel: byId(panel) };
}

function openState(state) {
  Object.assign(view, { state, times: data.times.filter((time) => state.earlier?.[time]), follows: true, chosen: [] });
  byId("state-name").textContent = state.name;
  byId("state-facts").textContent = [
    `State ${state.number}`,
    data.hasVisits && counted(state.visits, "visit"),
    "step" in state && "in the replay",
    data.times.length && !view.times.length && "the page holds only its final game",
  ].filter(Boolean).join(" · ");
  byId("state-board").toggleAttribute("hidden", !state.pieces);
  if (state.pieces) showBoard([state]);
  byId("not-held").hidden = true;
  fixers.forEach((select, player) => [...select.options].forEach((option, action) => {
    option.disabled = !legalActions(player).includes(action);
    option.textContent = actionLabel(player, action);
  }));
  const known = Object.keys(state.true ?? {});
  byId("afterwards").replaceChildren(...known.map((value) => element("option", { value }, AFTERWARDS[value])));
  if (known.includes(state.restsOn)) byId("afterwards").value = state.restsOn;
  byId("time-control").hidden = !view.times.length;
  byId("time").max = view.times.length;
  byId("time").value = view.times.length;
  markInStateList();
  loadGames();
  remember();
}

/** The games of the open state at the chosen time. */
function loadGames() {
  const { state } = view;
  const time = view.times[byId("time").value];
  const [frame, truth] = [state.earlier?.[time] ?? state.final, state.true?.[byId("afterwards").value]];
  view.believed = gameOf(frame, frame.likeliest, "heat-map", "equilibria");
  view.truth = truth && gameOf(truth, state.final.likeliest, "true-map", "true-equilibria");
  byId("time-text").textContent = time === undefined ? "End of training" : `After ${whole(time)} ${data.unit}`;
  const { cells, likeliest } = view.believed;
  const then = time === undefined || !state.verdict ? "" : `${likeliestText(frame, time)} At the end of training: `;
  byId("verdict").textContent = then + (state.verdict ?? "");
  if (view.follows && likeliest.length) view.chosen = cells[likeliest[0]].actions;
  if (!view.chosen.length) view.chosen = (cells.find(isPlayedNash) ?? cells.find((cell) => cell.legal)).actions;
  byId("explorer").classList.toggle("with-truth", Boolean(truth));
  drawCounts(view.believed);
  openGames().forEach(drawEquilibria);
  drawPolicy(view.believed);
  drawGames();
}

/** What was played at an earlier time, of which there is no verdict. */
function likeliestText(frame, time) {
  const when = `After ${whole(time)} ${data.unit}`;
  if (frame.ties > 1) return `${when}, ${whole(frame.ties)} joint actions were equally likely.`;
  return `${when}, the likeliest play was (${namesOf(digitsOf(frame.likeliest[0], sizes))}).`;
}

function drawGames() {
  for (const control of ["rows", "columns", "colour"]) byId(control).value = view[control];
  byId("colour").parentElement.hidden = openGames().every(({ frame }) => frame.payoffs.length === 1);
  drawOverview(view.believed);
  drawKey();
  openGames().forEach(drawHeatMap);
  markChosen(view.believed);
}

/** Only a change of slice draws anything again, so the keyboard's focus stays where it is. */
function choose(actions, game = view.believed) {
  const isNewSlice = otherPlayers().some((k) => actions[k] !== view.chosen[k]);
  Object.assign(view, { chosen: actions, follows: false });
  if (isNewSlice) openGames().forEach(drawHeatMap);
  markChosen(game);
}

function markChosen(described) {
  fixers.forEach((select, player) => {
    select.value = view.chosen[player];
    select.parentElement.hidden = !otherPlayers().includes(player);
  });
  openGames().forEach(markChosenCell);
  markInOverview();
  describeCell(described, described.cells[jointOf(view.chosen)]);
}

/** The address holds the open state, the search and the order, so a reload or a link keeps them. */
function remember() {
  const address = new URL(location);
  const kept = { state: view.state === firstState ? "" : view.state.number, search: byId("search").value, sort: byId("sort").selectedIndex || "" };
  address.search = new URLSearchParams(Object.entries(kept).filter(([, value]) => value !== ""));
  try {
    history.replaceState(null, "", address);
  } catch {
    // A page in a sandboxed frame, as in some notebooks, has no address of its own.
  }
}

const stateNumbered = (number) => states.find((state) => String(state.number) === String(number));

const fixers = data.actionLabels.map((names, player) => {
  const fix = ({ target }) => choose(view.chosen.map((action, k) => (k === player ? Number(target.value) : action)));
  return element("select", { change: fix }, ...options(names));
});
byId("fixed").append(...fixers.map((select, k) => element("label", {}, `${data.playerLabels[k]} plays`, select)));

for (const [side, other] of [["rows", "columns"], ["columns", "rows"]]) {
  byId(side).append(...options(data.playerLabels));
  byId(side).parentElement.hidden = sizes.length < 2;
  byId(side).addEventListener("change", ({ target }) => {
    if (Number(target.value) === view[other]) view[other] = view[side];
    view[side] = Number(target.value);
    drawGames();
  });
}

for (const [id, which] of [["heat-map", "believed"], ["true-map", "truth"]]) {
  const cellOf = ({ target }) => view[which].cells[target.closest("td")?.dataset.joint];
  const chosenCell = () => view[which].cells[jointOf(view.chosen)];
  useArrowKeys(byId(id), "td", () => legalActions(view.columns).length);
  fill(byId(id), {
    focusin: (event) => choose(cellOf(event).actions, view[which]),
    mouseover: (event) => describeCell(view[which], cellOf(event) ?? chosenCell()),
    mouseleave: () => view[which] && describeCell(view[which], chosenCell()),
  }, []);
}

byId("colour").append(...options(["Mean payoff", ...data.playerLabels]));
byId("colour").addEventListener("change", ({ target }) => {
  view.colour = Number(target.value);
  drawGames();
});
byId("afterwards").addEventListener("change", loadGames);
byId("time").addEventListener("input", () => {
  view.follows ||= view.believed.likeliest.includes(jointOf(view.chosen));
  loadGames();
});
for (const id of ["search", "sort"]) {
  byId(id).addEventListener("input", () => {
    drawStateList();
    remember();
  });
}
addEventListener("openstate", ({ detail }) => {
  openState(stateNumbered(detail));
  scrollStateList();
  byId("state-name").focus({ preventScroll: true });
  byId("explorer").scrollIntoView();
});
addEventListener("beforeprint", () => {
  for (const game of openGames()) game.table.parentElement.nextElementSibling.replaceChildren(...printedHeatMap(game));
});

byId("explorer").setAttribute("aria-busy", false); // First, since what is hidden cannot be scrolled.
const [firstState] = findStates("");

/** Show what the address asks for: on loading, and again when the reader goes back or forward. */
function followAddress() {
  const asked = new URLSearchParams(location.search);
  const [number, found] = [asked.get("state"), stateNumbered(asked.get("state"))];
  byId("search").value = asked.get("search") ?? "";
  byId("sort").selectedIndex = asked.get("sort") in ORDERS ? asked.get("sort") : 0;
  drawStateList();
  if ((found ?? firstState) !== view.state) openState(found ?? firstState);
  scrollStateList();
  if (found || !number) return;
  byId("not-held").textContent = `This page does not hold state ${number}, so it shows state ${firstState.number}.`;
  byId("not-held").hidden = false;
}

addEventListener("popstate", followAddress);
followAddress();
