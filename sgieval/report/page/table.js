// The table of submissions. Only one page of it is in the document, so its size costs little.
const PAGE = 50;
const COLUMNS = ["id", "model", "rubric", "status", "score", "why"];
const FILTERS = { model: "models", rubric: "rubrics", discipline: "disciplines", status: "statuses", decided_by: "deciders", flags: "flags" };

const rows = JSON.parse(document.getElementById("data").textContent);
const form = document.getElementById("filters"), table = document.getElementById("rows");
const collator = new Intl.Collator("en", { numeric: true });
let sorted = rows, shown = rows, start = 0;

function filter() {
  const words = form.elements.search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const chosen = [...form.querySelectorAll("select")].filter((select) => select.value);
  shown = sorted.filter((row) => {
    const text = words.length ? `${row.id} ${row.why} ${row.details?.extracted ?? ""}`.toLowerCase() : "";
    return words.every((word) => text.includes(word)) && chosen.every(({ name, value }) => [row[name]].flat().includes(value));
  });
  turnTo(0);
}

function sortBy(column, heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  // No score is neither low nor high, so those rows come last either way.
  const byScore = (a, b) => (a.score == null) - (b.score == null) || sign * (a.score - b.score);
  sorted = [...rows].sort(column === "score" ? byScore : (a, b) => sign * collator.compare(a[column], b[column]));
  filter();
}

function turnTo(place) {
  start = place;
  const end = Math.min(start + PAGE, shown.length), count = (number) => number.toLocaleString("en");
  table.tBodies[0].replaceChildren(...shown.slice(start, end).map(line));
  document.querySelector("#pages output").value = end ? `${count(start + 1)}–${count(end)} of ${count(shown.length)}` : "No submission matches";
  document.getElementById("earlier").disabled = start === 0;
  document.getElementById("later").disabled = end === shown.length;
}

function line(row) {
  const opener = make("button", { "aria-expanded": false }, row.id || "(no id)");
  const cells = { ...row, id: opener, score: points(row.score), status: make("span", { class: row.status }, row.status) };
  const node = make("tr", { class: "line" }, COLUMNS.map((column) => make("td", { class: column }, cells[column])));
  node.onclick = () => {
    const wasOpen = opener.getAttribute("aria-expanded") === "true";
    const colspan = [...node.cells].filter((cell) => cell.offsetWidth).length;
    opener.setAttribute("aria-expanded", !wasOpen);
    if (wasOpen) node.nextSibling.remove();
    else node.after(make("tr", { class: "opened" }, make("td", { colspan }, ...details(row))));
  };
  return node;
}

for (const [name, plural] of Object.entries(FILTERS)) {
  const values = [...new Set(rows.flatMap((row) => row[name]))].sort(collator.compare);
  const options = values.filter(Boolean).map((value) => make("option", { value }, value));
  if (options.length > (name === "flags" ? 0 : 1)) form.append(make("select", { name, "aria-label": plural }, make("option", { value: "" }, `All ${plural}`), options));
}
for (const column of COLUMNS) {
  const heading = make("th", { class: column }, make("button", {}, column[0].toUpperCase() + column.slice(1)));
  heading.onclick = () => sortBy(column, heading);
  table.tHead.rows[0].append(heading);
}
form.oninput = filter;
form.onsubmit = (event) => event.preventDefault();
document.getElementById("earlier").onclick = () => turnTo(start - PAGE);
document.getElementById("later").onclick = () => turnTo(start + PAGE);
turnTo(0);
