// Every estimate on the page as one CSV file, for a reader who has only the page.
const GUARDED = new Map(DATA.guarded);
const quoted = (value) => (typeof value === "string" ? `"${(GUARDED.get(value) ?? value).replaceAll('"', '""')}"` : (value ?? ""));

function saveFigures() {
  const head = ["as_of", "population", "component", "scope", "level", "metric", ...DATA.cell, "baseline", "design"];
  const rows = DATA.boards.flatMap((board) => board.levels.flatMap((level) => board.metrics.flatMap((metric) => {
    const found = estimate(board, level, metric);
    const about = [DATA.asOf, board.population, board.component, board.scope, level.name, metric];
    return found.status ? [[...about, ...DATA.cell.map((name) => found[name]), ...board.saved].map(quoted)] : [];
  })));
  const text = [head, ...rows].map((row) => `${row.join(",")}\r\n`).join("");
  el("a", { href: URL.createObjectURL(new Blob([text], { type: "text/csv" })), download: `netlift-leaderboard-${DATA.asOf}.csv` }).click();
}
