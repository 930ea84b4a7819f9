// The leaderboard, or a table of raw figures where nothing can be ranked.
const isRanked = (board) => board.levels.some((level) => estimate(board, level, "overall").status === "ok");
const lengthOf = (rows) => (rows.length > 12 ? "long" : "");
// On a phone the headings go, and a cell shows its label itself.
const labelled = (classes, label, ...content) => el(`td.${classes}`, { "data-label": label }, content);

function levelName(board, level) {
  const button = el("button", { type: "button", title: "Show in detail" }, level.name);
  button.addEventListener("click", () => showLevel(level.name));
  return rowName("name", button);
}

function statusNotes(rows) {
  const shown = new Set(rows.filter((row) => row.n).map((row) => row.status));
  return Object.entries(DATA.statuses).map(([status, [short, why]]) => shown.has(status) && `${capital(short)}: ${why}. `);
}

function rankedTable(board, metric, rows) {
  const raw = metric === OVERALL ? METRICS.get(board.rawMetric) : metric;
  const [x, users] = [effectScale(rows), rows.some((row) => row.n_users)];
  const head = [
    column("rank", "Rank"),
    column("name", capital(words(board.component))),
    column("effect", metric.gain),
    column("plot", { "aria-label": "Plot" }, ruler(x, metric, signed)),
    column("range", `${board.confidence} interval`),
    column("raw", `Raw ${raw.label.toLowerCase()}`),
    column("size", "Sessions"),
    users && column("users", "Users"),
  ];
  const body = rows.map((row) =>
    el(
      `tr.${row.rank ? "" : "thin"}`,
      el("td.rank", places(row)),
      levelName(board, row.level),
      el(`td.effect.${tone(row)}`, signed(metric, row.net_improvement)),
      el("td.plot", whisker(x, row, lengthOf(rows) ? 26 : 42)),
      el("td.range", interval(metric, row)),
      labelled("raw", "raw", plain(raw, estimate(board, row.level, raw.name).rate)),
      labelled("size", "sessions", count(row.n)),
      users && el("td.users", count(row.n_users || null)),
    ),
  );
  const unit = metric.is_rate ? "in percentage points" : "in its own unit";
  const ranges = rows.some((row) => row.rank_best !== row.rank_worst);
  return [
    el("p.intro", `Net improvement ${unit}, against ${board.baseline} on the same work, with ${board.confidence} intervals. Positive is good. `, metric === OVERALL && board.blend),
    table(`board.${lengthOf(rows)}`, head, body),
    note(
      ranges && "A rank such as 2–4 means that the data allows any of those places. ",
      `A filled dot marks a difference beyond chance, allowing for every test on this page. An interval alone does not allow for them. ${board.design} `,
      statusNotes(rows),
      metric.is_conditional && CONDITIONAL,
    ),
  ];
}

function rawTable(board, metric, rows) {
  const telling = ["task_success", "shell_reliability", "correction", "confirmation"].filter((name) => board.metrics.includes(name));
  const names = metric === OVERALL ? [...telling.slice(0, 3), "cost_usd"] : [metric.name];
  const metrics = names.filter((name) => board.metrics.includes(name)).map((name) => METRICS.get(name));
  const head = [
    column("name", capital(words(board.component))),
    ["Sessions", ...metrics.map((shown) => shown.label)].map((name) => column("", name)),
    column("why", "Not ranked"),
  ];
  const body = rows.map((row) =>
    el(
      "tr",
      levelName(board, row.level),
      labelled("", "Sessions", count(row.n)),
      metrics.map((shown) => labelled("", shown.label, plain(shown, estimate(board, row.level, shown.name).rate))),
      labelled("why", "Not ranked", interval(metric, row)),
    ),
  );
  return [
    el("p.intro", "Raw means per session, in order of use. They are not adjusted for the kind of task, so they are no ranking."),
    table(`unranked.${lengthOf(rows)}`, head, body),
    note(statusNotes(rows)),
  ];
}

function leaderboard(board, metric) {
  const rows = board.levels.map((level) => ({ level, ...estimate(board, level, metric.name) }));
  rows.sort((a, b) => (a.rank ?? 1e9) - (b.rank ?? 1e9) || (b.n ?? 0) - (a.n ?? 0));
  return [
    metric === OVERALL
      ? board !== DATA.boards[0] && el("p", `${board.title}: `, el("strong", board.verdict))
      : el("p", el("strong", `${metric.label}: `), `${metric.description} Only Overall names a winner.`),
    (rows.some((row) => row.rank) ? rankedTable : rawTable)(board, metric, rows),
    board.caveats.map((text) => el("p.caveat", text)),
  ];
}
