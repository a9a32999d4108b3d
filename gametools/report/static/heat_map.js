// The heat map of one game. `view` is described in explorer.js.

const [PALE, DEEP] = [[214, 232, 246], [8, 72, 130]];
const BLUR = data.hasVisits ? 1e-3 : 1e-12; // The last digits of learned payoffs are mostly noise.
const PRINTED_LINE = 72; // The characters of payoffs that fit across a sheet of paper.
const [MOST_PRINTED_ACTIONS, MOST_PRINTED_CELLS] = [50, 128];

const payoffOf = (cell, player) => cell.payoffs[player] ?? cell.payoffs[0];
const otherPlayers = () => range(sizes.length).filter((k) => k !== view.rows && k !== view.columns);
const shownPlayers = (game) => (game.frame.payoffs.length === 1 ? [0] : [view.rows, view.columns]);
const marksOf = (cell) => CONCEPTS.filter(({ bit }) => cell.flags & bit)
  .map(({ style, letter }) => element("b", { class: `mark ${style}` }, letter));

/** Colours span the played cells of the whole game, so that slices can be compared. */
function scaleOf(game) {
  const value = (cell) => view.colour
    ? payoffOf(cell, view.colour - 1)
    : cell.payoffs.reduce((sum, own) => sum + own / cell.payoffs.length, 0);
  const values = game.cells.filter((cell) => cell.legal && cell.played).map(value).sort((a, b) => a - b);
  const [lowest, highest] = [values[0] ?? 0, values.at(-1) ?? 0];
  const depth = (cell) => (highest > lowest ? (value(cell) - lowest) / (highest - lowest) : 0);
  return { lowest, highest, depth };
}

const colourAt = (depth) => `rgb(${PALE.map((pale, k) => Math.round(pale + depth * (DEEP[k] - pale)))})`;
const paint = (depth) => `background: ${colourAt(depth)}; color: ${depth > 0.62 ? "#fff" : "#000"}`;

/** The cell at a row and a column, where the other players take their part of `fixed`. */
function cellAt(game, fixed, row, column) {
  const actions = fixed.map((action, k) => (k === view.rows ? row : k === view.columns ? column : action));
  return game.cells[jointOf(actions)];
}

/** For each player shown, a map from each payoff in a slice to its text. */
function payoffTexts(game, fixed) {
  const slice = legalActions(view.rows).flatMap((row) => legalActions(view.columns).map((column) => cellAt(game, fixed, row, column)));
  return shownPlayers(game).map((player) => distinctNumbers(slice.map((cell) => payoffOf(cell, player)), BLUR));
}

/** The parts of a table for some rows and columns of a slice. */
function heatMapParts(game, fixed, rows, columns) {
  const [scale, texts] = [scaleOf(game), payoffTexts(game, fixed)];
  const heading = (scope, player, action) =>
    element("th", { scope, title: actionLabel(player, action, data.actions) }, element("span", {}, actionLabel(player, action)));

  function entry(cell) {
    const node = element("td", { tabindex: -1, "data-joint": cell.joint });
    node.classList.toggle("untried", !cell.played);
    node.classList.toggle("likeliest", game.likeliest.includes(cell.joint));
    return fill(node, { style: cell.played ? paint(scale.depth(cell)) : "" }, [
      ...shownPlayers(game).map((player, k) => element("div", {}, texts[k].get(payoffOf(cell, player)))),
      element("div", { class: "marks" }, ...marksOf(cell)),
    ]);
  }

  const width = `width: ${88 / columns.length}%`;
  return [
    element("colgroup", {}, element("col"), ...columns.map(() => element("col", { style: width }))),
    element("thead", {}, element("tr", {}, element("th"), ...columns.map((column) => heading("col", view.columns, column)))),
    element("tbody", {}, ...rows.map((row) =>
      element("tr", {}, heading("row", view.rows, row), ...columns.map((column) => entry(cellAt(game, fixed, row, column)))))),
  ];
}

function drawHeatMap(game) {
  game.table.replaceChildren(...heatMapParts(game, view.chosen, legalActions(view.rows), legalActions(view.columns)));
}

/** Within the heat map only, and clear of its headings: scrollIntoView would move the page too. */
function markChosenCell({ table }) {
  const [box, cell] = [table.parentElement, table.querySelector(`[data-joint="${jointOf(view.chosen)}"]`)];
  table.querySelector(".chosen")?.classList.remove("chosen");
  cell.classList.add("chosen");
  setTabStop(table, cell);
  const [outer, corner, inner] = [box, table.querySelector("th"), cell].map((node) => node.getBoundingClientRect());
  const overhang = (start, end, first, last) => Math.min(start - first, 0) + Math.max(end - last, 0);
  box.scrollTop += overhang(inner.top - 3, inner.bottom + 3, corner.bottom, outer.top + box.clientHeight);
  box.scrollLeft += overhang(inner.left - 3, inner.right + 3, corner.right, outer.left + box.clientWidth);
}

/** Paper has no controls, so it gets every slice of a small game, and says which it has of a large one. */
function printedHeatMap(game) {
  const slices = legalSlices();
  const isSmall = game.cells.filter((cell) => cell.legal).length <= MOST_PRINTED_CELLS;
  if (!otherPlayers().length) return printedSlice(game, view.chosen);
  const named = (fixed) => otherPlayers().map((k) => `${data.playerLabels[k]} plays ${actionLabel(k, fixed[k])}`).join(", ");
  const rest = isSmall ? [] : [element("p", { class: "small" }, `Only one of the ${counted(slices.length, "slice")} is printed.`)];
  return [...rest, ...(isSmall ? slices : [view.chosen]).flatMap((fixed) => [element("h4", {}, named(fixed)), ...printedSlice(game, fixed)])];
}

/** The chosen joint action, moved to each legal choice of the other players. */
function legalSlices() {
  return otherPlayers().reduce(
    (slices, player) => slices.flatMap((fixed) => legalActions(player).map((action) => fixed.with(player, action))),
    [view.chosen]);
}

/** Paper cannot scroll, so it gets the table in parts of a few columns. */
function printedSlice(game, fixed) {
  function aroundChosen(player) {
    const legal = legalActions(player);
    const first = Math.min(legal.indexOf(view.chosen[player]) - MOST_PRINTED_ACTIONS / 2, legal.length - MOST_PRINTED_ACTIONS);
    return [legal.slice(Math.max(0, first)).slice(0, MOST_PRINTED_ACTIONS), legal.length];
  }
  const [[rows, allRows], [columns, allColumns]] = [view.rows, view.columns].map(aroundChosen);
  const longest = payoffTexts(game, fixed).flatMap((own) => [...own.values()]).reduce((most, text) => Math.max(most, text.length), 7);
  const across = Math.floor(PRINTED_LINE / (longest + 1));
  const tables = range(Math.ceil(columns.length / across)).map((part) =>
    element("table", { class: "heat-map" }, ...heatMapParts(game, fixed, rows, columns.slice(part * across, (part + 1) * across))));
  if (rows.length === allRows && columns.length === allColumns) return tables;
  const cut = `Only ${rows.length} of ${counted(allRows, "row")} and ${columns.length} of ` +
    `${counted(allColumns, "column")} are printed: those around the chosen cell.`;
  return [element("p", { class: "small" }, cut), ...tables];
}

function visitsText(cell) {
  if (!cell.played) return "Untried";
  if (!data.pooled) return `Played ${counted(cell.visits, "time")}`;
  return `Each player has played it at least ${counted(cell.visits, "time")}, here or in states that look the same to them`;
}

function describeCell(game, cell) {
  const heading = element("strong", {}, namesOf(cell.actions, data.actions));
  const paid = cell.payoffs.length === 1
    ? `${rounded(cell.payoffs[0], MOST_DIGITS)}${sizes.length > 1 ? " to everyone" : ""}`
    : cell.payoffs.map((own, k) => `${rounded(own, MOST_DIGITS)} to ${data.playerLabels[k]}`).join(", ");
  const facts = [
    game.frame.visits && visitsText(cell),
    CONCEPTS.filter(({ bit }) => cell.flags & bit).map(({ name }) => name).join(", "),
    cell.joint === game.frame.target && "The manager's latest target",
  ];
  const sentences = facts.filter(Boolean).map((fact) => ` ${fact}.`);
  byId("cell-facts").replaceChildren(heading, ` ${game === view.truth ? "truly " : ""}pays ${paid}.`, ...sentences);
}

function drawKey() {
  const { lowest, highest } = scaleOf(view.believed);
  const texts = distinctNumbers([lowest, highest]);
  byId("lowest").textContent = view.truth ? "lowest" : texts.get(lowest);
  byId("highest").textContent = view.truth ? "highest in each game" : texts.get(highest);
  byId("cell-order").textContent = openGames().some((game) => shownPlayers(game).length === 2)
    ? `In each cell, the payoff of ${data.playerLabels[view.rows]} is above that of ${data.playerLabels[view.columns]}.`
    : sizes.length > 1 ? "All players have the same payoffs here." : "";
  if (sizes.some((size, k) => !isWaiting(k) && legalActions(k).length < size)) byId("cell-order").append(" Illegal actions are left out.");
}
