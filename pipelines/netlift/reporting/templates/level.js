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
      `The line is the real data (${p}, allowing for every test on this page${board.isPaired ? "" : " and for reading it every night"}).`,
    histogram(low, high, observed, draws),
  );
}

function errorsPanel(level) {
  const rows = level.errors ?? [];
  if (!rows.length) return panel("Kinds of shell error", `The logs show no failed command${DATA.public ? ", or too few users had one" : ""}.`);
  const [x, total] = [scale([0, rows[0][1]], { margin: 2 }), sum(rows.map((row) => row[1]))];
  return panel(
    "Kinds of shell error",
    `${count(total)} commands failed or timed out in its sessions, those of sub-agents included${DATA.public ? ", without the kinds that few users met" : ""}.`,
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

// Overall, cost, the chosen metric and the parts of Overall. A gain on one often comes with a loss on another.
function versionsPanel(board, level, chosen) {
  const gaps = (level.versions ?? []).map(([newer, older, metric, net_improvement, ci_low, ci_high, significant]) =>
    ({ newer, older, metric, net_improvement, ci_low, ci_high, significant, status: "ok", n: 1 }));
  if (!gaps.length) return panel("Versions", "No other version of its family has an estimate here.");
  const names = [...new Set(["overall", "cost_usd", "duration_seconds", board.rawMetric, chosen.name, ...board.weights.map(([name]) => name)])];
  const pairs = [...new Map(gaps.map((gap) => [JSON.stringify([gap.older, gap.newer]), gap])).values()];
  const line = (gap) => {
    const metric = METRICS.get(gap.metric);
    const before = estimate(board, board.levels.find((each) => each.name === gap.older), metric.name).adjusted_rate;
    const change = metric.direction * gap.net_improvement;
    const [low, high] = [gap.ci_low, gap.ci_high].map((end) => metric.direction * end).sort((a, b) => a - b);
    const share = !metric.is_rate && before > 0 && `${percent(Math.abs(change) / before, 0)} ${change > 0 ? "more" : "less"}, `;
    return el(
      "tr",
      rowName("", metricLabel(metric)),
      el("td", el("strong", signed(metric, change)), el("br"), el("span.size", share, gap.net_improvement ? JUDGEMENTS[tone(gap)] : "the same")),
      el("td.size", `${signed(metric, low)} to ${signed(metric, high)}`),
    );
  };
  return panel(
    "Versions",
    "The change from each version to the next, on the same work. Rates are in points.",
    pairs.map(({ older, newer }) => table(
      "bars",
      [column("", `${older} `, el("span.word", `→ ${newer}`)), column("", "Change"), column("", `${board.confidence} interval`)],
      names.flatMap((name) => gaps.filter((gap) => gap.older === older && gap.newer === newer && gap.metric === name)).map(line),
    )),
  );
}

function levelDetail(board, level, chosen) {
  const overall = estimate(board, level, "overall");
  const placing = overall.rank
    ? `has rank ${places(overall)}, with ${signed(OVERALL, overall.net_improvement)} points overall (${interval(OVERALL, overall)})`
    : `is not ranked (${interval(OVERALL, overall)})`;
  const panels = [
    strataPanel(board, level), errorsPanel(level), chancePanel(board, level), trendPanels(board, level),
    board.component === "model" ? versionsPanel(board, level, chosen) : [],
  ].flat();
  const head = ["Net improvement", `${board.confidence} interval`, "Raw", "Adjusted", "Rank", "Sessions", "Not measured"];
  const rows = board.metrics.map((name) => {
    const [metric, row] = [METRICS.get(name), estimate(board, level, name)];
    const cells = [
      interval(metric, row), plain(metric, row.rate), plain(metric, row.adjusted_rate),
      places(row), count(row.n), percent(row.null_share, 0),
    ];
    const gain = el(`td.number.${tone(row)}`, el("strong", signed(metric, row.net_improvement)), el("small", reading(metric, row)));
    return el("tr", rowName("", metricLabel(metric)), gain, cells.map((text) => el("td.number", text)));
  });
  return [
    el("p", el("strong", level.name), ` ${placing}.`, overall.n > 0 && ` Sessions: ${count(overall.n)}.`),
    el("div.panels", panels.filter((node) => !node.matches(".empty"))),
    panels.filter((node) => node.matches(".empty")),
    fold("Every metric", level.name, note("A positive net improvement is always good: on cost it means cheaper, and on abandonment less of it."), scrolling("Every metric", table("text", [column("", "Metric"), head.map((name) => column("number", name))], rows))),
  ];
}
