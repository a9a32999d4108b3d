// Stepping through the episode of report/widgets/replay.py.

const replay = JSON.parse(byId("replay-data").textContent);
const slider = byId("replay-step");
const last = replay.steps.length - 1;
const showBoard = replay.board && SCENES[replay.board.kind](byId("replay-scene"), replay.board);
let timer = null;

function showPicture({ picture }) {
  const { text, image } = replay.pictures[picture] ?? {};
  byId("replay-picture").replaceChildren(image ? element("img", { src: image, alt: "The state at this step" }) : element("pre", {}, text ?? ""));
}

function show(number) {
  const step = replay.steps[number];
  slider.value = number;
  showBoard?.(replay.steps.slice(0, number + 1));
  if (replay.pictures.length) showPicture(step);
  byId("replay-count").textContent = number < last ? `Step ${number + 1} of ${last}` : `After step ${last}`;
  byId("replay-events").textContent = step.events.join(" ");
  const unknown = step.state === null && step.actions ? " (never played in training)" : "";
  byId("replay-state").textContent = (step.where ?? step.name) + unknown;
  byId("replay-open").disabled = !replay.held.includes(step.state);
  byId("replay-actions").replaceChildren(...replay.players.map((player, k) =>
    element("tr", {},
      element("td", { class: "name" }, showBoard ? element("i", { style: `background: ${COLOURS[k]}` }) : "", player),
      element("td", { class: "name" }, step.actions ? replay.actions[k][step.actions[k]] : "–"),
      element("td", {}, step.rewards ? rounded(step.rewards[k]) : "–"))));
}

function pause() {
  clearInterval(timer);
  timer = null;
  byId("replay-play").textContent = "Play";
}

function play() {
  if (slider.valueAsNumber === last) show(0);
  byId("replay-play").textContent = "Pause";
  timer = setInterval(() => {
    show(slider.valueAsNumber + 1);
    if (slider.valueAsNumber === last) pause();
  }, 400);
}

byId("replay-play").addEventListener("click", () => (timer ? pause() : play()));
slider.addEventListener("input", () => {
  pause();
  show(slider.valueAsNumber);
});
byId("replay-open").addEventListener("click", () => {
  pause();
  dispatchEvent(new CustomEvent("openstate", { detail: replay.steps[slider.valueAsNumber].state }));
});
show(0);
