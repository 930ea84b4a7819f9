// Small SVG charts. Positions are percentages, so a chart fills any width and its text keeps its size.
function scale(values, { margin = 6, least = 1e-9, flip = false, most = 5 } = {}) {
  const known = values.filter((value) => value != null);
  let [low, high] = known.length ? [Math.min(...known), Math.max(...known)] : [0, 0];
  if (high - low < least) [low, high] = [low - least / 2, high + least / 2];
  const decade = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = decade * [1, 2, 5, 10, 20].find((factor) => (high - low) / (factor * decade) <= most);
  const ticks = [];
  for (let place = Math.ceil(low / step - 1e-9); place * step <= high + step * 1e-9; place++) ticks.push(place * step || 0);
  const share = (value) => margin + ((100 - 2 * margin) * (flip ? high - value : value - low)) / (high - low);
  return { ticks, share, at: (value) => `${share(value).toFixed(2)}%` };
}

const tick = (metric, value, format) => (format === signed && !value ? "0" : format(metric, value).replace(/\.0+(?=%?$)|(?<=\.\d{2,})0$/, ""));
const strip = (height, ...shapes) => el("svg", { height, "aria-hidden": true }, shapes);
const upright = (classes, x) => el(`line.${classes}`, { x1: x, x2: x, y1: 0, y2: "100%" });
const across = (classes, x1, x2) => el(`line.${classes}`, { x1, x2, y1: "50%", y2: "50%" });
const dot = (classes, cx, cy = "50%", ...more) => el(`circle.dot.${classes}`, { cx, cy, r: 4 }, more);
const ruler = (x, metric, format) =>
  strip(18, x.ticks.map((value) => el("text", { x: x.at(value), y: 12 }, tick(metric, value, format))));
const effectScale = (found) =>
  scale([0, ...found.flatMap((row) => [row.net_improvement, row.ci_low, row.ci_high])], { least: 1e-4, most: 7 });

// A filled dot marks a significant difference, so that colour is not the only cue.
function whisker(x, found, height) {
  if (found.net_improvement == null) return null;
  return strip(
    height,
    x.ticks.map((value) => upright(value ? "grid" : "zero", x.at(value))),
    el(
      `g.${tone(found)}`,
      found.ci_low != null && across("whisker", x.at(found.ci_low), x.at(found.ci_high)),
      dot("", x.at(found.net_improvement)),
    ),
  );
}

function bar(x, value) {
  const [from, to] = [x.share(Math.min(0, value)), x.share(Math.max(0, value))];
  return strip(22, el("rect.bar", { x: `${from}%`, width: `${to - from}%`, y: 5, height: 12, rx: 2 }), upright("zero", x.at(0)));
}

function chart(label, height, ...shapes) {
  return el("div.chart", el("svg", { height, role: "img", "aria-label": label }, shapes));
}

function rules(y, metric, format) {
  return y.ticks.map((value) => [
    el(`line.${value ? "grid" : "zero"}`, { x1: 0, x2: "100%", y1: y.at(value), y2: y.at(value) }),
    el("text.end", { x: -6, y: y.at(value), dy: 4 }, tick(metric, value, format)),
  ]);
}

const below = (x, text) => el("text", { x, y: "100%", dy: 18 }, text);
const joined = (points, classes) =>
  points.slice(1).map((to, place) => el(`line.link.${classes}`, { x1: points[place][0], y1: points[place][1], x2: to[0], y2: to[1] }));

// Rows are [date, value, low, high]; the last two may be missing. Thin points are hollow.
function timeline(rows, metric, format, isThin = () => false) {
  const x = scale(rows.map((row) => Date.parse(row[0])), { margin: 8, least: 1 });
  const y = scale([0, ...rows.flatMap((row) => row.slice(1))], { flip: true, least: 0.01, margin: 10 });
  const points = rows.map((row) => [x.at(Date.parse(row[0])), y.at(row[1])]);
  const said = rows.map((row) => `${row[0]}: ${format(metric, row[1])}`);
  return chart(
    said.join("; "),
    130,
    rules(y, metric, format),
    joined(points, ""),
    rows.map(([, , low, high], place) => [
      low != null && el("line.link", { x1: points[place][0], x2: points[place][0], y1: y.at(low), y2: y.at(high) }),
      dot(isThin(place) ? "hollow.unclear" : "", ...points[place], el("title", said[place])),
    ]),
    [0, rows.length - 1].map((place) => below(points[place][0], rows[place][0])),
  );
}

function histogram(low, high, observed, draws) {
  const x = scale([low, high, observed], { margin: 3 });
  const [width, tallest] = [(high - low) / draws.length, Math.max(...draws)];
  const side = x.share(observed) > 50 ? "end" : "start";
  return chart(
    `Shuffled data gave ${low.toFixed(1)} to ${high.toFixed(1)}; the real data gave ${observed.toFixed(1)}`,
    130,
    draws.map((number, place) => {
      const [from, height] = [low + place * width, (85 * number) / tallest];
      const size = `${x.share(from + width) - x.share(from)}%`;
      return el("rect.bar", { x: x.at(from), width: size, y: `${100 - height}%`, height: `${height}%` });
    }),
    el("line.zero", { x1: 0, x2: "100%", y1: "100%", y2: "100%" }),
    upright("whisker", x.at(observed)),
    el(`text.tag.${side}`, { x: x.at(observed), dx: side === "end" ? -8 : 8, y: 10 }, `observed ${observed.toFixed(1)}`),
    x.ticks.map((value) => below(x.at(value), count(value))),
  );
}
