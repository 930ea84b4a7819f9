// The switches, and the drawing of whatever they choose. The choice lives in the address, after the #,
// so that a reload, a copied link and Back all show the same figures.
const byId = (id) => document.getElementById(id);
const SCOPES = new Map(DATA.scopes);
const SWITCHES = ["population", "component", "scope", "metric", "figures", "level"];
const FIGURES = { main: "Main metrics", all: "All metrics", raw: "Raw values" };
const openFolds = new Set();
const readChoice = () => new URLSearchParams(location.hash.slice(1));
let board, drawnHash;

function draw(id, content) {
  const drawn = byId(id).querySelector(".drawn");
  for (const node of drawn.querySelectorAll("details")) openFolds[node.open ? "add" : "delete"](node.dataset.title);
  drawn.replaceChildren(...el("div", content).childNodes);
  for (const node of drawn.querySelectorAll("details")) node.open = openFolds.has(node.dataset.title);
}

function offer(id, values, label, wanted) {
  const select = byId(id);
  // Replacing the options under an open list would close it.
  const options = values.map((value) => el("option", { value }, label(value)));
  if (options.length !== select.length || options.some((option, place) => !option.isEqualNode(select[place]))) select.replaceChildren(...options);
  select.value = values.includes(wanted) ? wanted : values[0];
  select.disabled = values.length < 2;
  return select.value;
}

function chooseBoard(choice) {
  let boards = DATA.boards;
  const labels = {
    population: (name) => capital(boards.find((found) => found.population === name).populationLabel),
    component: (name) => capital(words(name)),
    scope: (name) => SCOPES.get(name) ?? capital(words(name)),
  };
  for (const [key, label] of Object.entries(labels)) {
    const chosen = offer(key, [...new Set(boards.map((found) => found[key]))], label, choice.get(key));
    boards = boards.filter((found) => found[key] === chosen);
  }
  return boards[0];
}

function drawAll() {
  const choice = readChoice();
  board = chooseBoard(choice);
  const metric = METRICS.get(offer("metric", board.metrics, (name) => metricLabel(METRICS.get(name)), choice.get("metric")));
  const figures = offer("figures", Object.keys(FIGURES), (name) => FIGURES[name], choice.get("figures") ?? (isRanked(board) ? "main" : "raw"));
  offer("level", board.levels.map((level) => level.name), String, choice.get("level"));
  byId("other-board").textContent = board === DATA.boards[0] ? "" : `The figures below are for: ${board.title}.`;
  draw("leaderboard", leaderboard(board, metric));
  draw("heat", heatMap(board, figures));
  draw("adjustment", adjustment(board, metric));
  draw("detail", levelDetail(board, board.levels[byId("level").selectedIndex], metric));
  drawCost();
  draw("method", fairness(board));
  for (const link of document.querySelectorAll("nav a")) link.hash = changed(choice, "section", link.dataset.section);
  drawnHash = location.hash;
}

const drawCost = () => draw("cost", costChart(board, byId("cost").clientWidth));
const showSection = () => byId(readChoice().get("section"))?.scrollIntoView();

function changed(choice, key, value) {
  const result = new URLSearchParams(choice);
  result.delete("section");
  result.set(key, value);
  return result;
}

// What the reader is looking at stays in place, though the sections above it may change their height.
function choose(key, value) {
  const barEnd = byId("switches").getBoundingClientRect().bottom;
  const inView = byId(key).closest("section") ?? [...document.querySelectorAll("section")].findLast((node) => node.getBoundingClientRect().top < barEnd + 40);
  const anchor = inView ?? byId("switches");
  const before = anchor.getBoundingClientRect().top;
  location.hash = changed(readChoice(), key, value);
  drawAll();
  scrollBy(0, anchor.getBoundingClientRect().top - before);
}

function showLevel(name) {
  choose("level", name);
  byId("level").focus({ preventScroll: true });
  byId("detail").scrollIntoView();
}

// A name such as atlas-2 should not break at its hyphen.
for (const node of document.querySelectorAll("h1, .lead, .findings dd")) {
  node.replaceChildren(...node.textContent.split(/(\s)/).map((word) => (word.includes("-") ? el("span.word", word) : word)));
}

if (DATA.boards.length) {
  for (const node of document.querySelectorAll("[hidden]")) node.hidden = false;
  for (const id of SWITCHES) byId(id).addEventListener("change", () => choose(id, byId(id).value));
  for (const link of document.querySelectorAll("nav a")) link.addEventListener("click", () => byId(link.dataset.section).scrollIntoView());
  byId("save").addEventListener("click", saveFigures);
  addEventListener("hashchange", () => location.hash !== drawnHash && drawAll());
  let width = innerWidth;
  addEventListener("resize", () => width !== innerWidth && ((width = innerWidth), drawCost()));
  drawAll();
  // After a reload or Back, the browser restores the place itself.
  if (performance.getEntriesByType("navigation")[0]?.type === "navigate") showSection();
}
