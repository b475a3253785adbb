// Sorts, searches and filters the table of students, and keeps that view for the way back.
// A large class shows its first rows at first.
const element = (id) => document.getElementById(id);
const table = element("students");
const rows = [...table.tBodies[0].rows];
const texts = new Map(rows.map((row) => [row, [...row.cells].map((cell) => cell.textContent)]));
// Without accents and apostrophes of any kind. Other punctuation only parts the words.
const folded = (text) => text.normalize("NFKD").replace(/[\p{M}'`\u2018\u2019\u02bc]/gu, "").replace(/\p{P}/gu, " ").toLowerCase();
let room = Number(table.dataset.atFirst);
let order = null;
// The row that a link points to shows even if the filter hides it, until the filter is changed.
let linked = null;
const memory = `table ${location.pathname}`;

function show() {
  const [words, status] = [folded(element("search").value).split(/\s+/), element("status").value];
  let found = 0;
  for (const row of rows) {
    const [who, own] = texts.get(row);
    const fits = (!status || own === status) && words.every((it) => folded(who).includes(it));
    found += fits;
    row.hidden = !((fits && found <= room) || row === linked);
  }
  element("found").textContent = `${found} of ${rows.length}`;
  element("all").hidden = found <= room;
  const view = { search: element("search").value, status, order, all: room === Infinity };
  stored(() => sessionStorage.setItem(memory, JSON.stringify(view)));
}

// A browser may forbid storage. The view is then not kept.
function stored(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

function sort(column, sign) {
  const headings = [...table.querySelectorAll("thead th")];
  headings.forEach((it) => it.removeAttribute("aria-sort"));
  headings[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const number = (text) => (Number.isNaN(parseFloat(text)) ? -1e9 : parseFloat(text));
  const byNumber = (one, other) => number(one) - number(other);
  const compare = headings[column].matches(".number") ? byNumber : new Intl.Collator(undefined, { numeric: true }).compare;
  rows.sort((a, b) => sign * compare(texts.get(a)[column], texts.get(b)[column]));
  table.tBodies[0].replaceChildren(...rows);
  order = [column, sign];
}

function restore() {
  const view = stored(() => JSON.parse(sessionStorage.getItem(memory)));
  if (!view) return;
  element("search").value = view.search;
  element("status").value = view.status;
  if (view.all) room = Infinity;
  if (view.order?.[0] < table.tHead.rows[0].cells.length) sort(...view.order);
}

function follow() {
  const target = element(decodeURI(location.hash.slice(1)));
  linked = target;
  for (let it = target?.closest("details"); it; it = it.parentElement.closest("details")) it.open = true;
  show();
  target?.scrollIntoView();
}

function showAll() {
  room = Infinity;
  show();
}

table.querySelectorAll("thead th").forEach((heading, column) => {
  heading.querySelector("button").addEventListener("click", () => {
    sort(column, heading.getAttribute("aria-sort") === "ascending" ? -1 : 1);
    show();
  });
});
element("filters").hidden = false;
element("filters").addEventListener("input", () => {
  linked = null;
  show();
});
element("all").addEventListener("click", showAll);
addEventListener("beforeprint", () => {
  showAll();
  document.querySelectorAll("details").forEach((it) => (it.open = true));
});
addEventListener("hashchange", follow);
restore();
follow();
