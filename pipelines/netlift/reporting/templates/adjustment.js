// Why raw and adjusted figures differ, and whether the adjustment can be trusted.
const MIXES = [
  ["complexities", "Complexity", ["low", "medium", "high", "unknown"]],
  ["categories", "Kind of task", ["chat", "work", "coding", "unknown"]],
];

function mixBar(rows, kinds) {
  const total = sum(rows.map((row) => row[1]));
  const parts = kinds.flatMap((kind, place) => rows.filter((row) => row[0] === kind).map((row) => [kind, place, row[1] / total]));
  const said = parts.map(([kind, , share]) => `${kind} ${percent(share, 0)}`).join(", ");
  const spans = parts.map(([kind, place, share]) => {
    const span = el(`span.mix-${place}`, share > 0.5 ? `${kind} ${percent(share, 0)}` : share > 0.17 && percent(share, 0));
    span.style.width = `${100 * share}%`;
    return span;
  });
  return el("div.stack", { role: "img", "aria-label": said || "withheld", title: said }, spans);
}

// On a benchmark every task counts alike for every level, so only the tasks that it never ran can move one.
const tasksRun = (level) => (level.overlap ? percent(1 - level.overlap[0][1], 0) : MISSING);

function adjustment(board, chosen) {
  const metric = chosen === OVERALL ? METRICS.get(board.rawMetric) : chosen;
  const rows = board.levels.map((level) => ({ level, ...estimate(board, level, metric.name) }));
  const adjusted = rows.some((row) => row.adjusted_rate != null);
  const x = scale(rows.filter((row) => row.adjusted_rate != null).flatMap((row) => [row.rate, row.adjusted_rate]), { least: metric.is_rate ? 0.05 : 1e-4 });
  const keys = (name, kinds) =>
    kinds.map((kind, place) => rows.some((row) => row.level[name]?.some(([found]) => found === kind)) && el("span.key", el(`i.mix-${place}`), kind));
  const head = [
    column("name", capital(words(board.component))),
    column("raw", adjusted ? "○\u00a0Raw" : "Raw"),
    adjusted && [column("effect", "●\u00a0Adjusted"), column("plot", { "aria-label": "Plot" }, ruler(x, metric, plain))],
    board.isPaired ? column("mix", "Share of the tasks run") : MIXES.map(([name, title, kinds]) => column("mix", title, el("br"), keys(name, kinds))),
  ];
  const move = ({ rate, adjusted_rate }) =>
    adjusted_rate != null &&
    strip(26, x.ticks.map((value) => upright("grid", x.at(value))), across("link", x.at(rate), x.at(adjusted_rate)),
      dot("hollow.unclear", x.at(rate)), dot("", x.at(adjusted_rate)));
  const body = rows.map((row) =>
    el(
      "tr",
      levelName(board, row.level),
      el("td.raw", plain(metric, row.rate)),
      adjusted && [el("td.effect", plain(metric, row.adjusted_rate)), el("td.plot", move(row))],
      board.isPaired ? el("td.mix", tasksRun(row.level)) : MIXES.map(([name, , kinds]) => el("td.mix", mixBar(row.level[name] ?? [], kinds))),
    ),
  );
  const cause = board.isPaired
    ? "had run every task equally often. The two differ where it never ran some tasks, which are filled in from its gaps to the others, or repeated some."
    : `had served all the sessions. The two differ where it got other work than the rest. Held equal: ${board.adjustedFor || "nothing"}.`;
  const explanation = adjusted
    ? `as logged, and as it would be if each ${cause}`
    : "as logged, beside the work that each was given. Nothing is adjusted until there is a comparison.";
  const grid = table(`adjusted.${lengthOf(rows)}`, head, body);
  return [
    el("p.intro", `${metric.label} ${explanation}`, chosen === OVERALL && " Overall has no raw value; choose any other metric above."),
    lengthOf(rows) ? scrolling("Raw against adjusted", grid, "tall") : grid,
    DATA.public && note("Kinds of task with few users are left out of the bars."),
  ];
}

function fairness(board) {
  const labels = (rows) => (rows ?? []).map(([name]) => words(name)).join(", ") || "none";
  const head = ["", "In shared strata", "Work bridged", "Unknown calls", "Unequal after adjusting", "Unequally measured", "Hidden confounder"];
  const rows = board.levels.map((level) => {
    const strength = level.confounder?.[0][0];
    const cells = [
      percent(level.overlap?.[0][0], 0), percent(level.overlap?.[0][1], 0), percent(level.unknown?.[0][0], 0),
      labels(level.imbalance), labels(level.gaps), strength > 1 ? `${strength.toFixed(2)}×` : MISSING,
    ];
    return el("tr", rowName("", level.name), cells.map((text) => el("td", text)));
  });
  const flagged = board.levels.filter((level) => level.imbalance || level.gaps).length;
  const weights = board.weights.map(([name, weight, source]) =>
    el("tr", rowName("", metricLabel(METRICS.get(name))), el("td.number", percent(weight)), el("td", source)));
  return [
    fold(
      "Weights in Overall", "for the comparison shown",
      weights.length
        ? table("text", [column("", "Metric"), column("number", "Share"), column("", "Source")], weights)
        : el("p", "No metric has a weight here yet."),
      note("Default weights are a judgement, and the settings can change them. They follow the mix of tasks; metrics that the logs do not measure drop out."),
    ),
    isRanked(board) && fold(
      "Is the comparison fair?", flagged ? `${flagged} of ${board.levels.length} flagged` : "nothing flagged",
      el("p", `${board.design} The estimator is ${board.method}, with errors clustered by ${board.clusteredBy}.`),
      scrolling("Balance and overlap", table("text", head.map((name) => column("", name)), rows)),
      note(
        "A stratum is a set of like sessions. Bridged work lies in strata that a level never served, and is filled in through the others. ",
        "To undo an overall result, a hidden confounder would have to make both the level and a good outcome that many times as likely (the E-value of the interval).",
      ),
    ),
  ];
}
