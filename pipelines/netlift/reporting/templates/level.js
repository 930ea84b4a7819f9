// One level in detail.
// A panel with nothing to draw takes one line, after the others.
const panel = (title, explanation, ...content) =>
  content.length ? el("div", el("h3", title), note(explanation), content) : el("p.note.empty", el("strong", `${title}: `), explanation);

// Rows are [sessions, rate, net improvement] after their key. A level with no estimate shows only its rates.
const isCompared = (board, level) => estimate(board, level, board.rawMetric).status === "ok";
const FEW = 30;

function strataPanel(board, level) {
  const [metric, rows] = [METRICS.get(board.rawMetric), level.strata ?? []];
  const compared = isCompared(board, level);
  if (!rows.length) return panel("By kind of task", "There are no figures to show.");
  const [place, format] = compared ? [4, signed] : [3, plain];
  const x = scale([0, ...rows.map((row) => row[place])], { margin: 2 });
  return panel(
    "By kind of task",
    `${metric.label}${compared ? " against the average on like sessions, in points" : ""}. Not tested; faint bars have under ${FEW} sessions.`,
    table(
      "bars",
      [column("", "Task, complexity"), el("td"), column("", compared ? "Difference" : "Raw"), column("", "Sessions")],
      rows.map((row) => el(
        `tr.${row[2] < FEW ? "faint" : ""}`,
        rowName("", `${capital(row[0] ?? "unknown")}, ${row[1] ?? "unknown"}`),
        el("td.plot", row[place] != null && bar(x, row[place])),
        el("td", format(metric, row[place])),
        el("td.size", count(row[2])),
      )),
    ),
  );
}

function chancePanel(board, level) {
  const [title, found] = ["Against chance", estimate(board, level, "overall")];
  if (!level.shuffles || found.p_adjusted == null) {
    return panel(title, found.status === "ok" ? "No permutation test was run for it." : "There is no estimate to test.");
  }
  const [low, high, observed, draws] = level.shuffles[0];
  const p = found.p_adjusted < 0.001 ? "p < 0.001" : `p = ${found.p_adjusted.toFixed(3)}`;
  return panel(
    title,
    `The bars show what chance alone gives: its overall score in ${count(sum(draws))} permutations, in standard errors. ` +
      `The line is the real data (${p}, allowing for every ${words(board.component)} being tested).`,
    histogram(low, high, observed, draws),
  );
}

function errorsPanel(level) {
  const rows = level.errors ?? [];
  if (!rows.length) return panel("Kinds of shell error", `The logs show no failed command${DATA.public ? ", or too few users had one" : ""}.`);
  const [x, total] = [scale([0, rows[0][1]], { margin: 2 }), sum(rows.map((row) => row[1]))];
  return panel(
    "Kinds of shell error",
    `${count(total)} commands failed or timed out${DATA.public ? ", without the kinds that few users met" : ""}.`,
    table(
      "bars",
      [column("", "Kind"), el("td"), column("", "Share"), column("", "Commands")],
      rows.map(([kind, calls]) =>
        el("tr", rowName("", capital(words(kind))), el("td.plot", bar(x, calls)), el("td", percent(calls / total, 0)), el("td.size", count(calls)))),
    ),
  );
}

function trendPanels(board, level) {
  const [metric, weeks, history] = [METRICS.get(board.rawMetric), level.weeks ?? [], level.history ?? []];
  const rival = isCompared(board, level);
  const weekly = weeks.map((row) => [row[0], row[rival ? 3 : 2], row[1]]).filter((row) => row[1] != null);
  const panels = [
    history.length > 1 &&
      panel("Trend over reports", "Overall net improvement in each report, with its interval. Neighbouring reports share most of their sessions.",
        timeline(history, OVERALL, signed)),
    weekly.length > 1 &&
      panel("Trend by week", `${metric.label}${rival ? " against the average on like sessions, in points" : ""}. Not tested; hollow dots have under ${FEW} sessions.`,
        timeline(weekly.map((row) => row.slice(0, 2)), metric, rival ? signed : plain, (place) => weekly[place][2] < FEW)),
  ].filter(Boolean);
  return panels.length ? panels : panel("Trend", "A trend needs two weeks of live sessions, or two reports.");
}

function versionsPanel(level) {
  const rows = (level.versions ?? []).map(([newer, older, net_improvement, ci_low, ci_high]) =>
    ({ newer, older, net_improvement, ci_low, ci_high, status: "ok", n: 1 }));
  if (!rows.length) return panel("Versions", "No other version of its family has an estimate here.");
  const x = effectScale(rows);
  return panel(
    "Versions",
    "The overall change from each version to the next, in points.",
    el("table.bars", el("tbody", rows.map((row) => el(
      "tr",
      rowName("", `${row.older} `, el("span.word", `→ ${row.newer}`)),
      el("td.plot", whisker(x, row, 40)),
      el("td", el(`strong.${tone(row)}`, signed(OVERALL, row.net_improvement)), el("br"), el("span.size", interval(OVERALL, row))),
    )))),
  );
}

function levelDetail(board, level) {
  const overall = estimate(board, level, "overall");
  const placing = overall.rank
    ? `has rank ${places(overall)}, with ${signed(OVERALL, overall.net_improvement)} points overall (${interval(OVERALL, overall)})`
    : `is not ranked (${interval(OVERALL, overall)})`;
  const panels = [
    strataPanel(board, level), errorsPanel(level), chancePanel(board, level), trendPanels(board, level),
    board.component === "model" ? versionsPanel(level) : [],
  ].flat();
  const head = ["Raw", "Adjusted", "Net improvement", "Interval", "Rank", "Sessions", "Not measured"];
  const rows = board.metrics.map((name) => {
    const [metric, row] = [METRICS.get(name), estimate(board, level, name)];
    const cells = [
      plain(metric, row.rate), plain(metric, row.adjusted_rate), signed(metric, row.net_improvement),
      interval(metric, row), places(row), count(row.n), percent(row.null_share, 0),
    ];
    return el("tr", rowName("", metricLabel(metric)), cells.map((text) => el("td.number", text)));
  });
  return [
    el("p", el("strong", level.name), ` ${placing}.`, overall.n > 0 && ` Sessions: ${count(overall.n)}.`),
    el("div.panels", panels.filter((node) => !node.matches(".empty"))),
    panels.filter((node) => node.matches(".empty")),
    fold("Every metric", level.name, note("A positive net improvement is always good: on cost, it means cheaper."), scrolling("Every metric", table("text", [column("", "Metric"), head.map((name) => column("number", name))], rows))),
  ];
}
