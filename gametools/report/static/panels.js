// What stands beside the heat map: every joint action, the equilibria, and the policy.

const MOST_OVERVIEW_CELLS = 4096;
const MOST_LISTED_EQUILIBRIA = 100;
const MOST_LISTED_ACTIONS = 8;

const product = (numbers) => numbers.reduce((a, b) => a * b, 1);
const otherSizes = () => otherPlayers().map((k) => legalActions(k).length);
const slicesAcross = () => product(otherSizes().slice(Math.floor(otherSizes().length / 2)));
const remark = (...parts) => element("p", { class: "small" }, ...parts);

/** A small copy of every slice, for games of three or more players. */
function drawOverview(game) {
  byId("overview-panel").hidden = !otherPlayers().length || game.cells.length > MOST_OVERVIEW_CELLS;
  if (byId("overview-panel").hidden) return;
  const scale = scaleOf(game);
  const [rows, columns] = [view.rows, view.columns].map(legalActions);

  function slice(fixed, number) {
    const svg = shape("svg", { viewBox: `0 0 ${columns.length} ${rows.length}` });
    for (const [y, row] of rows.entries()) {
      for (const [x, column] of columns.entries()) {
        const cell = cellAt(game, fixed, row, column);
        if (!cell.played) continue;
        svg.append(shape("rect", { x, y, width: 1, height: 1, fill: colourAt(scale.depth(cell)), "shape-rendering": "crispEdges" }));
        if (!isPlayedNash(cell)) continue;
        svg.append(shape("circle", { cx: x + 0.5, cy: y + 0.5, r: 0.28, fill: "#fff", stroke: "#1c2530", "stroke-width": 0.1 }));
      }
    }
    const title = otherPlayers().map((k) => `${data.players[k]}: ${actionLabel(k, fixed[k], data.actions)}`).join(", ");
    return element("button", { title, tabindex: -1, click: () => choose(legalSlices()[number]) }, svg);
  }

  byId("overview").style.gridTemplateColumns = `repeat(${slicesAcross()}, minmax(0, 1fr))`;
  byId("overview").replaceChildren(...legalSlices().map(slice));
}

function markInOverview() {
  const slices = [...byId("overview").children];
  const current = slices[otherPlayers().reduce((number, k) => number * legalActions(k).length + legalActions(k).indexOf(view.chosen[k]), 0)];
  for (const slice of slices) slice.setAttribute("aria-current", slice === current);
  setTabStop(byId("overview"), current);
}

function drawCounts({ frame }) {
  const kinds = data.hasVisits ? ["Untried", "Played", "Confirmed"] : ["Count"];
  byId("counts").replaceChildren(
    element("tr", {}, element("th"), ...kinds.map((kind) => element("th", {}, kind))),
    ...CONCEPTS.map((concept, k) => {
      const counts = data.hasVisits ? frame.counts[k] : [frame.counts[k][1]];
      return element("tr", {},
        element("td", { class: "name" }, concept.name.replace("-optimal", "")),
        ...counts.map((count) => element("td", {}, whole(count))));
    }));
}

/** CoopE come first, and then the most played. */
function drawPureEquilibria(game, list) {
  const found = game.cells.filter(isPlayedNash).sort((a, b) => (b.flags & COOPE) - (a.flags & COOPE) || b.visits - a.visits);
  const more = found.length - MOST_LISTED_EQUILIBRIA;
  list.replaceChildren(
    ...found.slice(0, MOST_LISTED_EQUILIBRIA).map((cell) =>
      element("button", { tabindex: -1, click: () => choose(cell.actions, game) }, ...marksOf(cell), " ", namesOf(cell.actions))),
    more > 0 ? remark(`and ${whole(more)} more`) : "");
  setTabStop(list, list.querySelector("button"));
}

function mixedRemarks(game) {
  const { mixed } = game.frame;
  if (!mixed) {
    const isKnown = game.cells.every((cell) => cell.played || !cell.legal);
    if (!isKnown || game.cells.some(isPlayedNash)) return [];
    const text = "No pure equilibrium: in every equilibrium, players choose at random.";
    const isListed = data.inspect.isSaved && (game === view.truth || (!view.truth && game.frame === view.state.final));
    return [isListed ? remark(`${text} To list them: `, element("code", {}, `${inspectCommand(`#${view.state.number}`)} --mixed`)) : remark(text)];
  }
  const more = mixed.count - mixed.listed.length;
  const rest = [
    more > 0 && `There ${more > 1 ? "are" : "is"} ${whole(more)} more.`,
    mixed.joined && "Some mixtures of the equilibria are equilibria too.",
    !mixed.complete && "There may be other mixed equilibria.",
    mixed.complete && !mixed.joined && !mixed.count && "There is no mixed equilibrium.",
  ].filter(Boolean);
  return [...mixed.listed.map((text) => element("p", {}, element("b", {}, "Mixed: "), `${text}.`)), remark(rest.join(" "))];
}

function drawEquilibria(game) {
  drawPureEquilibria(game, game.panel.querySelector(".pure"));
  game.panel.querySelector(".mixed").replaceChildren(...mixedRemarks(game));
}

function playerChances(own, player) {
  const used = range(sizes[player]).filter((k) => own[k] > 0).sort((a, b) => own[b] - own[a]);
  const [shown, others] = [used.slice(0, MOST_LISTED_ACTIONS).sort((a, b) => a - b), used.slice(MOST_LISTED_ACTIONS)];
  const rows = shown.map((k) => [actionLabel(player, k), own[k]]);
  if (others.length) rows.push([counted(others.length, "other"), others.reduce((sum, k) => sum + own[k], 0)]);
  return element("div", { class: "chances" },
    element("b", {}, data.playerLabels[player]),
    ...rows.flatMap(([name, chance]) => [
      element("span", {}, name),
      element("i", { style: `--chance: ${100 * chance}%` }),
      element("span", {}, percent(chance)),
    ]));
}

function drawPolicy({ frame }) {
  byId("policy-panel").hidden = !frame.policy;
  if (!frame.policy) return;
  byId("policy").replaceChildren(...frame.policy.map(playerChances));
  const actions = digitsOf(frame.likeliest[0], sizes);
  byId("likeliest").replaceChildren(...(frame.ties > 1
    ? [`${whole(frame.ties)} joint actions are equally likely${frame.likeliest.length ? "" : ", so none has a ring"}.`]
    : ["Likeliest: ", element("button", { click: () => choose(actions) }, namesOf(actions)), ` with a chance of ${percent(frame.chance)}.`]));
}

useArrowKeys(byId("overview"), "button", slicesAcross);
for (const list of document.querySelectorAll(".pure")) useArrowKeys(list, "button");
