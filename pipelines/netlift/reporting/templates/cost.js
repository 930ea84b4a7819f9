// Net improvement against cost, with the frontier.
const COST = METRICS.get("cost_usd");

const SIDES = [["end", -8, -8], ["start", 8, 17], ["start", 9, 4], ["end", -9, 4], ["start", 8, -8], ["end", -8, 17], ["", 0, -10], ["", 0, 20]];

// Gives each name the first free side of its dot. The frontier chooses first. A name with no room gets a
// `number` in its place, for a key below the chart.
function placeTags(points, width, height) {
  const boxes = points.map(({ x, y }) => [(x * width) / 100 - 5, (y * height) / 100 - 5, 10, 10]);
  const isFree = ([left, top, w, h]) =>
    left > -10 && left + w < width + 18 && !boxes.some(([l, t, bw, bh]) => left < l + bw && l < left + w && top < t + bh && t < top + h);
  const tag = (point, text, mustFit) => {
    const [x, y, size] = [(point.x * width) / 100, (point.y * height) / 100, 6.8 * text.length];
    const boxAt = ([side, dx, dy]) => [x + dx - { end: size, start: 0, "": size / 2 }[side], y + dy - 11, size, 14];
    const found = SIDES.find((each) => isFree(boxAt(each))) ?? (mustFit ? null : SIDES[0]);
    if (!found) return null;
    boxes.push(boxAt(found));
    return el(`text.tag.${found[0]}`, { x: `${point.x}%`, y: `${point.y}%`, dx: found[1], dy: found[2] }, text);
  };
  let numbered = 0;
  return [...points].sort((a, b) => b.best - a.best).map((point) =>
    ((point.best || points.length <= 12) && tag(point, point.name, true)) || tag(point, String((point.number = ++numbered)), false));
}

function costScale(costs) {
  if (Math.min(...costs) <= 0 || Math.max(...costs) < 8 * Math.min(...costs)) return scale([0, ...costs], { least: 1e-4 });
  const logs = costs.map(Math.log10);
  const [x, low, high] = [scale(logs), Math.min(...logs), Math.max(...logs)];
  const ticks = [];
  for (let power = Math.floor(low); power <= high; power++) {
    for (const factor of high - low > 2.5 ? [1] : high - low > 1.5 ? [1, 3] : [1, 2, 5]) ticks.push(factor * 10 ** power);
  }
  const share = (value) => x.share(Math.log10(value));
  return { isLog: true, share, ticks: ticks.filter((value) => share(value) >= 0 && share(value) <= 100) };
}

function costChart(board, width) {
  const rows = board.levels.map((level) => ({
    name: level.name, best: board.frontier.includes(level.name),
    cost: estimate(board, level, "cost_usd"), ...estimate(board, level, "overall"),
  })).filter((row) => row.cost.rate != null);
  if (!rows.length) return [el("p.intro", "These logs give no cost: none is declared, and tokens or prices are missing.")];
  const measures = ["Raw cost", "Sessions with a cost", ...(isRanked(board) ? ["Adjusted cost", "Overall"] : [])];
  const figures = table(
    "text",
    [column("", capital(words(board.component))), measures.map((name) => column("number", name))],
    rows.map((row) => el("tr", rowName("", row.name), [
      plain(COST, row.cost.rate), count(row.cost.n), plain(COST, row.cost.adjusted_rate), signed(OVERALL, row.net_improvement),
    ].slice(0, measures.length).map((text) => el("td.number", text)))),
  );
  const points = rows.filter((row) => row.cost.adjusted_rate != null && row.net_improvement != null);
  const listing = scrolling("Costs", figures);
  if (points.length < 2) return [el("p.intro", "Cost per session. A frontier needs at least two estimates of both cost and score."), listing];
  const x = costScale(points.map((row) => row.cost.adjusted_rate));
  const y = scale([0, ...points.flatMap((row) => [row.net_improvement, row.ci_low, row.ci_high])], { flip: true, least: 0.01, most: 7 });
  for (const row of points) Object.assign(row, { x: x.share(row.cost.adjusted_rate), y: y.share(row.net_improvement) });
  const best = points.filter((row) => row.best).sort((a, b) => a.x - b.x);
  const height = points.length > 12 ? 420 : 300;
  return [
    el("p.intro", "Up and left is better. Filled dots on the dashed line are the frontier: nothing else is both cheaper and better. It joins point estimates, so close neighbours may swap."),
    el("p", el("strong", "On the frontier, cheapest first: "), `${board.frontier.join(", ")}.`),
    note("Overall net improvement, in points"),
    chart(
      "Overall net improvement against cost per session; the figures follow in a table",
      height,
      rules(y, OVERALL, signed),
      x.ticks.map((value) => below(`${x.share(value)}%`, tick(COST, value, plain))),
      el("g.gain", joined(best.map((row) => [`${row.x}%`, `${row.y}%`]), "dashed")),
      points.map((row) => el(
        `g.${row.best ? "gain" : "unclear"}`,
        el("title", `${row.name}: ${signed(OVERALL, row.net_improvement)} at ${plain(COST, row.cost.adjusted_rate)}`),
        row.ci_low != null && el("line.link.faint", { x1: `${row.x}%`, x2: `${row.x}%`, y1: y.at(row.ci_low), y2: y.at(row.ci_high) }),
        dot("", `${row.x}%`, `${row.y}%`),
      )),
      placeTags(points, width - 64, height),
    ),
    el("p.note.axis-title", `Cost per session on the same work${x.isLog ? " (log scale)" : ""}`),
    el("p.note.numbers", points.filter((row) => row.number).sort((a, b) => a.number - b.number).map((row) => el("span", el("strong", `${row.number} `), row.name))),
    fold("The figures", `${rows.length} with a cost`, listing),
  ];
}
