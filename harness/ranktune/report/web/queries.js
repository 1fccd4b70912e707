// The report's table of queries, and its copy buttons.

const data = JSON.parse(find("#data").textContent);
const FIRST_ROWS = 15;
const queries = data.rows.map(([id, text, before, after], place) => ({
  id, text, before, after, change: after - before, pages: data.pages[place], open: false,
  searched: `${id} ${text}`.toLowerCase(),
}));
const view = { show: "all", sort: null, direction: 1, rows: FIRST_ROWS };
const filters = { all: () => true, won: (query) => query.change > 0, lost: (query) => query.change < 0 };

function hitItem(hit, rank, mark) {
  const title = element("span", "", hit.title || hit.id, " ", mark);
  title.title = hit.id;
  const line = [
    element("span", "quiet", `${rank + 1}`),
    title,
    gradeMark(hit.grade),
    element("span", "number quiet", hit.score === null ? "" : scoreText(hit.score)),
  ];
  if (!hit.parts.length) return element("li", "", element("div", "hit", ...line));
  const details = element("details", "", element("summary", "hit", ...line), partsTable(hit.parts));
  details.open = rank === 0;
  return element("li", "", details);
}

function sideBySide({ baseline, best }) {
  const earlier = baseline.map((hit) => hit.id);
  const later = best.map((hit) => hit.id);
  const marks = [
    (hit) => (later.includes(hit.id) ? null : element("span", "move down", "out")),
    (hit, rank) => moveMark(earlier.indexOf(hit.id), rank),
  ];
  const columns = [baseline, best].map((hits, side) => element(
    "div", "card",
    element("h3", "", data.sides[side]),
    element("ol", "", ...hits.map((hit, rank) => hitItem(hit, rank, marks[side](hit, rank)))),
    hits.length ? null : element("p", "quiet", "No hits."),
  ));
  const cell = element("td", "", element("div", "pair", ...columns));
  cell.colSpan = findAll("#query-table > thead th").filter((th) => th.offsetWidth).length;
  return element("tr", "opened", cell);
}

function queryRows(query) {
  const id = query.id === query.text ? null : element("span", "quiet", query.id);
  const opener = element(query.pages ? "button" : "span", "opener", query.text, " ", id);
  const row = element(
    "tr", query.pages ? "query opens" : "query",
    element("td", "", opener),
    element("td", "number quiet roomy", query.before.toFixed(3)),
    element("td", "number", query.after.toFixed(3)),
    element("td", `number ${changeClass(query.change)}`, changeText(query.change)),
  );
  if (!query.pages) return [row];
  opener.ariaExpanded = query.open;
  row.onclick = () => {
    opener.ariaExpanded = query.open = !query.open;
    if (query.open) row.after(sideBySide(query.pages));
    else row.nextElementSibling.remove();
  };
  return query.open ? [row, sideBySide(query.pages)] : [row];
}

function showQueries() {
  const words = find("#search").value.toLowerCase().split(/\s+/);
  const kept = queries
    .filter(filters[view.show])
    .filter((query) => words.every((word) => query.searched.includes(word)));
  const order = view.sort === "text" ? new Intl.Collator().compare : (one, other) => one - other;
  if (view.sort) kept.sort((one, other) => view.direction * order(one[view.sort], other[view.sort]));
  const shown = kept.slice(0, view.rows);
  find("#query-table > tbody").replaceChildren(...shown.flatMap(queryRows));
  find("#shown").textContent = kept.length
    ? `${shown.length.toLocaleString("en")} of ${kept.length.toLocaleString("en")}`
    : "No query matches.";
  find("#more").hidden = shown.length === kept.length;
}

for (const button of findAll("[data-sort]")) {
  button.onclick = () => {
    view.direction = view.sort === button.dataset.sort ? -view.direction : 1;
    view.sort = button.dataset.sort;
    for (const th of findAll("th[aria-sort]")) th.ariaSort = null;
    button.parentElement.ariaSort = view.direction > 0 ? "ascending" : "descending";
    showQueries();
  };
}
for (const button of findAll("[data-show]")) {
  button.onclick = () => {
    view.show = button.dataset.show;
    for (const other of findAll("[data-show]")) other.ariaPressed = other === button;
    showQueries();
  };
}
find("#more").onclick = () => {
  view.rows += 100;
  showQueries();
};
find("#search").oninput = showQueries;
matchMedia("(max-width: 720px)").addEventListener("change", showQueries);
showQueries();

for (const button of findAll(".copy")) {
  button.onclick = async () => {
    const text = button.parentElement.querySelector("pre");
    try {
      await navigator.clipboard.writeText(text.textContent);
      button.textContent = "Copied";
    } catch {
      // A page served over plain HTTP has no clipboard, so the text is selected for the reader.
      text.parentElement.open = true;
      getSelection().selectAllChildren(text);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  };
}
addEventListener("beforeprint", () => findAll(".good .file details").forEach((each) => (each.open = true)));
