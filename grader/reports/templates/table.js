// Sorts, searches and filters the table of students. A large class shows its first rows at first.
const element = (id) => document.getElementById(id);
const table = element("students");
const rows = [...table.tBodies[0].rows];
const texts = new Map(rows.map((row) => [row, [...row.cells].map((cell) => cell.textContent)]));
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
let room = Number(table.dataset.atFirst);

function show() {
  const [words, status] = [folded(element("search").value).split(/\s+/), element("status").value];
  let found = 0;
  for (const row of rows) {
    const [id, name, own] = texts.get(row);
    const fits = (!status || own === status) && words.every((it) => folded(`${id} ${name}`).includes(it));
    found += fits;
    row.hidden = !(fits && (found <= room || `#${row.id}` === decodeURI(location.hash)));
  }
  element("found").textContent = `${found} of ${rows.length}`;
  element("all").hidden = found <= room;
}

function follow() {
  const target = element(decodeURI(location.hash.slice(1)));
  if (target?.tagName === "DETAILS") target.open = true;
  if (target?.tagName === "TR") element("search").value = element("status").value = "";
  show();
  target?.scrollIntoView();
}

function showAll() {
  room = Infinity;
  show();
}

table.querySelectorAll("thead th").forEach((heading, column) => {
  heading.querySelector("button").addEventListener("click", () => {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    table.querySelectorAll("thead th").forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const number = (text) => (text === "" ? -1e9 : Number(text));
    const byNumber = (one, other) => number(one) - number(other);
    const compare = heading.matches(".number") ? byNumber : new Intl.Collator(undefined, { numeric: true }).compare;
    rows.sort((a, b) => sign * compare(texts.get(a)[column], texts.get(b)[column]));
    table.tBodies[0].replaceChildren(...rows);
    show();
  });
});
element("filters").hidden = false;
element("filters").addEventListener("input", show);
element("all").addEventListener("click", showAll);
addEventListener("beforeprint", () => {
  showAll();
  // Similar files are long, and are printed only where the reader has opened them.
  document.querySelectorAll("details:not([id])").forEach((it) => (it.open = true));
});
addEventListener("hashchange", follow);
follow();
