// Reading the data of report/widgets/explorer.py and report/widgets/frames.py.

async function unpacked(block) {
  const letters = atob(block);
  const bytes = new Uint8Array(letters.length).map((_, k) => letters.charCodeAt(k));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const data = JSON.parse(byId("explorer-data").textContent);
const states = (await Promise.all(data.blocks.map(unpacked))).flat();
const sizes = data.actions.map((own) => own.length);
const [NASH, PARETO, COOPE, PLAYED, LISTED] = [1, 2, 4, 8, 16];
const CONCEPTS = [
  { bit: NASH, name: "Pure Nash", style: "nash", letter: "N" },
  { bit: PARETO, name: "Pareto-optimal", style: "pareto", letter: "P" },
  { bit: COOPE, name: "CoopE", style: "coope", letter: "C" },
];

const jointOf = (actions) => actions.reduce((joint, action, k) => joint * sizes[k] + action, 0);
const isWaiting = (player) => Boolean(view.state.waiting?.includes(player));
const actionLabel = (player, action, names = data.actionLabels) => (isWaiting(player) && !action ? "waits" : names[player]?.[action] ?? "");
const namesOf = (actions, names) => actions.map((action, k) => actionLabel(k, action, names)).join(", ");
// Those of the open state. A lone player has no column player, and so one column.
const legalActions = (player) => range(sizes[player] ?? 1).filter((action) => view.state.legal?.[player]?.[action] ?? true);
const isPlayedNash = (cell) => cell.played && Boolean(cell.flags & NASH);

/** The digits of `number` in the mixed base `bases`, the last varying fastest. */
function digitsOf(number, bases) {
  const digits = [];
  for (const base of [...bases].reverse()) {
    digits.unshift(number % base);
    number = Math.floor(number / base);
  }
  return digits;
}

/** Every cell of a frame. `payoffs` has one entry if all players are paid alike. */
function cellsOf(state, frame) {
  const payoffs = frame.payoffs.map((text) => text.split(" ").map(Number));
  let listed = 0;
  return [...frame.flags].map((letter, joint) => {
    const flags = letter.charCodeAt(0);
    const place = flags & LISTED ? listed++ : null;
    const actions = digitsOf(joint, sizes);
    return {
      joint,
      actions,
      flags,
      played: Boolean(flags & PLAYED),
      legal: !state.legal || actions.every((action, k) => state.legal[k][action]),
      payoffs: place === null ? frame.rest : payoffs.map((row) => row[place]),
      visits: frame.visits && (place === null ? 0 : frame.visits[place]),
    };
  });
}
