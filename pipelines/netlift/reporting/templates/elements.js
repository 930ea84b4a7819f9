// Building elements and formatting numbers. Strings only ever become text nodes, never markup.
const DATA = JSON.parse(document.getElementById("data").textContent);
const MISSING = "–";
const OVERALL = { name: "overall", label: "Overall", gain: "Overall", is_rate: true, direction: 1 };
const METRICS = new Map([OVERALL, ...DATA.metrics].map((metric) => [metric.name, metric]));
const SHAPES = new Set(["svg", "g", "line", "circle", "rect", "text", "title"]);

// el("td.size", {title: "…"}, child, [children]); empty children are skipped.
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = SHAPES.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  for (const child of children.flat(Infinity)) {
    if (child?.constructor === Object) {
      for (const [name, value] of Object.entries(child)) node.setAttribute(name, value);
    } else if (child) node.append(child);
  }
  return node;
}

const column = (selector, ...content) => el(`th.${selector}`, { scope: "col" }, content);
const rowName = (selector, ...content) => el(`th.${selector}`, { scope: "row" }, content);
const table = (classes, head, rows) => el(`table.${classes}`, el("thead", el("tr", head)), el("tbody", rows));
const scrolling = (label, content, classes = "") =>
  el(`div.scroll.${classes}`, { tabindex: 0, role: "region", "aria-label": label }, content);
const fold = (title, aside, ...content) => el("details", { "data-title": title }, el("summary", title, " ", el("span", aside)), content);
const note = (...content) => el("p.note", content);

const words = (name) => name.replaceAll("_", " ");
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const count = (number) => (number == null ? MISSING : number.toLocaleString("en-US"));
const percent = (share, digits = 1) => (share == null ? MISSING : `${(100 * share).toFixed(digits)}%`);
const dagger = (metric) => (metric.is_conditional ? "\u00a0†" : "");
const metricLabel = (metric) => metric.label + dagger(metric);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function amount(metric, value) {
  const size = Math.abs(value);
  if (metric.name === "duration_seconds") return size < 100 ? `${size.toFixed(1)} s` : `${(size / 60).toFixed(1)} min`;
  const isMoney = metric.name === "cost_usd";
  let text = size.toFixed(size >= 100 ? 0 : size >= 10 && !isMoney ? 1 : 2);
  if (size >= 1000) text = size.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 });
  else if (size < 0.095 && size >= 5e-6) text = size.toPrecision(2);
  return isMoney ? `$${text}` : text;
}

// A level of the metric, such as 63.4% or $0.41.
function plain(metric, value) {
  if (value == null) return MISSING;
  return metric.is_rate ? percent(value) : (value < 0 ? "-" : "") + amount(metric, value);
}

// A difference, in points or in the metric's own unit.
function signed(metric, value) {
  if (value == null) return MISSING;
  const text = metric.is_rate ? Math.abs(100 * value).toFixed(1) : amount(metric, value);
  return /[1-9]/.test(text) ? (value < 0 ? "-" : "+") + text : text;
}

// A net improvement in words, since "+2.0" beside "Abandonment" would read as more of it.
function reading(metric, found) {
  if (!found.net_improvement) return "";
  const way = found.net_improvement * metric.direction > 0 ? "higher" : "lower";
  return `${way}, ${JUDGEMENTS[tone(found)]}`;
}

function estimate(board, level, metric) {
  const cell = level.cells[board.metrics.indexOf(metric)];
  return cell ? Object.fromEntries(DATA.cell.map((name, place) => [name, cell[place] ?? null])) : {};
}

function interval(metric, found) {
  if (!found.status) return DATA.public ? "withheld" : "not measured";
  if (!found.n) return "not measured";
  if (found.status !== "ok") return DATA.statuses[found.status][0];
  return found.ci_low == null ? "baseline" : `${signed(metric, found.ci_low)} to ${signed(metric, found.ci_high)}`;
}

function places(found) {
  if (found.rank == null) return MISSING;
  const [best, worst] = [found.rank_best ?? found.rank, found.rank_worst ?? found.rank];
  return best === worst ? String(best) : `${best}–${worst}`;
}

const tone = (found) => (!found.significant ? "unclear" : found.net_improvement > 0 ? "gain" : "loss");
const JUDGEMENTS = { gain: "better", loss: "worse", unclear: "could be chance" };
const CONDITIONAL = "†\u00a0Depends on what the model itself chose to do: one that makes easy errors has easy recoveries. ";
