// Every level against every metric.
function heatCells(board, metric, levels, showRaw, withSizes) {
  const found = levels.map((level) => estimate(board, level, metric.name));
  const largest = Math.max(...found.map((row) => Math.abs(row.net_improvement ?? 0)));
  return found.map((row, place) => {
    const title = `${levels[place].name}, ${metric.label}: ${interval(metric, row)} (${count(row.n)} sessions)`;
    if (showRaw) return el("td.plain", { title }, plain(metric, row.rate), withSizes && row.n > 0 && el("span.note", ` (${count(row.n)})`));
    const strength = Math.abs(row.net_improvement) > largest / 2 ? "strong" : "";
    return el(`td.${tone(row)}.${strength}`, { title }, signed(metric, row.net_improvement), row.rank_worst === 1 && "\u00a0★");
  });
}

// `figures` is main, all or raw.
function heatMap(board, figures) {
  const showRaw = figures === "raw";
  const metrics = board.metrics.slice(showRaw ? 1 : 0).map((name) => METRICS.get(name));
  const estimated = (level, metric) => showRaw || estimate(board, level, metric.name).status === "ok";
  const levels = board.levels.filter((level) => metrics.some((metric) => estimated(level, metric)));
  const known = metrics.filter((metric) => levels.some((level) => estimated(level, metric)));
  if (!known.length) return [el("p.intro", "Nothing has enough data for an estimate yet. The raw values can still be shown.")];
  // Doing nothing gives the lowest count, so counts are not highlighted.
  const contested = known.filter((metric) => metric.is_rate || metric.name === "cost_usd");
  const surprises = levels.slice(1)
    .map((level) => [level, contested.filter((metric) => estimate(board, level, metric.name).rank_worst === 1)])
    .filter(([, best]) => best.length);
  const main = new Set(["overall", "cost_usd", ...board.weights.map(([name]) => name), ...surprises.flatMap(([, best]) => best.map((metric) => metric.name))]);
  const shown = figures === "main" && board.weights.length ? known.filter((metric) => main.has(metric.name)) : known;
  const [wide, explained] = [levels.length > 8, showRaw && levels.length < 4];
  const cells = shown.map((metric) => heatCells(board, metric, levels, showRaw, !wide));
  const names = levels.map((level) => level.name);
  const labels = shown.map((metric) => [{ title: metric.description ?? board.blend }, (showRaw ? metric.label : metric.gain) + dagger(metric)]);
  const rows = (wide ? names : labels).map((name, row) =>
    el("tr", rowName("", name), wide ? cells.map((ofMetric) => ofMetric[row]) : cells[row], explained && el("td.meaning", shown[row].description)),
  );
  const head = [el("td"), (wide ? labels : names).map((name) => column("", name)), explained && column("meaning", "Meaning")];
  const grid = table(`heat.${wide ? "wide" : ""}.${showRaw ? "means" : ""}.${explained ? "explained" : ""}`, head, rows);
  if (!wide) grid.style.setProperty("--columns", levels.length + (showRaw ? levels.length / 2 : 0));
  const bests = surprises.map(([level, best]) => `${level.name} on ${best.map((metric) => metric.gain.toLowerCase().replace(/^lower /, "")).join(", ")}`);
  return [
    el(
      "p.intro",
      showRaw
        ? `Plain means, not adjusted and not tested${wide ? "" : ", with the sessions behind each in brackets"}.`
        : "Positive is always good. Shaded cells differ by more than chance, allowing for every test on this page, and ★ marks a clear first place.",
    ),
    !showRaw && bests.length > 0 && el("p", el("strong", "Without the top score, but best at something: "), `${bests.join("; ")}.`),
    scrolling("Metrics", grid, wide ? "tall" : ""),
    note(
      !showRaw && "Rates are in points, and other metrics in their own unit. ",
      shown.some((metric) => !metric.is_rate && metric.direction < 0) && "Counts and costs also fall when a model does less. ",
      !showRaw && levels.length < board.levels.length && `${board.levels.length - levels.length} without any estimate appear under raw values only. `,
      shown.some((metric) => metric.is_conditional) && CONDITIONAL,
    ),
  ];
}
