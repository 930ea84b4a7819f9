// The switches, and the drawing of whatever they choose.
const byId = (id) => document.getElementById(id);
const draw = (id, content) => byId(id).querySelector(".drawn").replaceChildren(...el("div", content).childNodes);
const SCOPES = new Map(DATA.scopes);
let board;

// Keeps the current choice if it is still on offer, and returns the choice.
function offer(id, values, label) {
  const [select, before] = [byId(id), byId(id).value];
  select.replaceChildren(...values.map((value) => el("option", { value }, label(value))));
  select.value = values.includes(before) ? before : values[0];
  return select.value;
}

function chooseBoard() {
  let boards = DATA.boards;
  for (const key of ["population", "component", "scope"]) {
    const values = [...new Set(boards.map((found) => found[key]))];
    const chosen = offer(key, values, (value) => (key === "scope" && SCOPES.get(value)) || capital(words(value)));
    byId(key).disabled = values.length < 2;
    boards = boards.filter((found) => found[key] === chosen);
  }
  const wasRanked = board && isRanked(board);
  board = boards[0];
  if (wasRanked !== isRanked(board)) byId("figures").value = isRanked(board) ? "main" : "raw";
  offer("metric", board.metrics, (name) => metricLabel(METRICS.get(name)));
  offer("level", board.levels.map((level) => level.name), String);
  drawLeaderboard();
  drawHeatMap();
  draw("adjustment", adjustment(board));
  drawLevel();
  draw("cost", costChart(board, byId("cost").clientWidth));
  draw("method", fairness(board));
}

const drawLeaderboard = () => draw("leaderboard", leaderboard(board, METRICS.get(byId("metric").value)));
const drawHeatMap = () => draw("heat", heatMap(board, byId("figures").value));
const drawLevel = () => draw("detail", levelDetail(board, board.levels[byId("level").selectedIndex]));

function showLevel(place) {
  byId("level").selectedIndex = place;
  drawLevel();
  byId("level").focus({ preventScroll: true });
  byId("detail").scrollIntoView();
}

// A name such as atlas-2 should not break at its hyphen.
for (const node of document.querySelectorAll("h1, .lead, .findings dd")) {
  node.replaceChildren(...node.textContent.split(/(\s)/).map((word) => (word.includes("-") ? el("span.word", word) : word)));
}

if (DATA.boards.length) {
  for (const node of document.querySelectorAll("[hidden]")) node.hidden = false;
  for (const id of ["population", "component", "scope"]) byId(id).addEventListener("change", chooseBoard);
  byId("metric").addEventListener("change", drawLeaderboard);
  byId("figures").addEventListener("change", drawHeatMap);
  byId("level").addEventListener("change", drawLevel);
  chooseBoard();
}
