// Keeps the report with the browser's history, so Back and reload need no upload. What is typed is
// kept for as long as the tab: for each visit, which is a page and its links to itself.
const [answer, form, file, graded] = ["answer", "form", "file", "graded"].map((id) => document.getElementById(id));
const boxes = [...form.querySelectorAll("textarea")];
const texts = () => Object.fromEntries(boxes.map((box) => [box.name, box.value]));
const hasCode = () => boxes.some((box) => box.value.trim());
const isNewVisit = !history.state?.visit;
const visit = history.state?.visit ?? String(Math.random());
const keyOf = (name) => `grade draft ${document.querySelector("h1").textContent} ${name}`;

function remember() {
  history.replaceState({ visit, report: shownReport, title: document.title, texts: texts() }, "", location.href);
}

function keepDraft() {
  try {
    for (const name of [visit, "last"]) sessionStorage.setItem(keyOf(name), JSON.stringify(texts()));
  } catch {
    remember(); // storage may be forbidden or full
  }
}

function draft(name) {
  try {
    return JSON.parse(sessionStorage.getItem(keyOf(name)));
  } catch {
    return null;
  }
}

// A page that is fetched anew has no boxes for the student's own modules.
function addBox(name) {
  const label = Object.assign(document.createElement("label"), { htmlFor: name, textContent: `And ${name.replace("code:", "")}` });
  const box = Object.assign(boxes[0].cloneNode(), { id: name, name });
  box.dataset.file = name.replace("code:", "");
  boxes.at(-1).after(label, box);
  boxes.push(box);
  return box;
}

function fill(kept) {
  for (const [name, text] of Object.entries(kept ?? {})) {
    if (name.startsWith("code")) (boxes.find((box) => box.name === name) ?? addBox(name)).value = text;
  }
}

function sayWhatIsGraded() {
  const names = [...file.files].map((it) => it.name);
  const isWhole = !boxes[1] || names.some((name) => /\.zip$/i.test(name));
  const rest = isWhole ? `and not the box${boxes[1] ? "es" : ""}` : "with what your other boxes hold";
  if (names.length) graded.textContent = `Will be graded: the file${names[1] ? "s" : ""} ${names.join(", ")}, ${rest}.`;
  else graded.textContent = hasCode() ? `Will be graded: the code in the box${boxes[1] ? "es" : ""}.` : "";
}

function restore() {
  const kept = history.state ?? {};
  if (kept.report && kept.report !== shownReport) {
    answer.innerHTML = shownReport = kept.report;
    document.title = kept.title;
    addSteppers(answer);
  }
  fill(draft(visit) ?? kept.texts);
  sayWhatIsGraded();
}

let shownReport;
if ("posted" in answer.dataset) {
  shownReport = answer.innerHTML;
  addSteppers(answer);
}
if (isNewVisit) {
  // The boxes come back empty after an upload that is too large, and on a page that is opened anew.
  if (!hasCode()) fill(draft("last"));
  keepDraft();
}
// This also turns the entry into one that is fetched with GET.
if (isNewVisit || shownReport) remember();
// Here the form itself shows what counts, so the server need not work it out.
document.getElementById("shown").remove();
form.addEventListener("input", ({ target }) => {
  if (!boxes.includes(target)) return;
  const others = boxes.filter((box) => box !== target).map((box) => box.dataset.file.split("/").pop());
  if (![...file.files].every(({ name }) => others.includes(name))) file.value = "";
  keepDraft();
  sayWhatIsGraded();
});
file.addEventListener("change", sayWhatIsGraded);
addEventListener("hashchange", () => history.state || remember());
addEventListener("pageshow", restore);
restore();
