// Keeps the report and the code with the browser's history, so Back and reload need no upload.
const [answer, form, file, graded] = ["answer", "form", "file", "graded"].map((id) => document.getElementById(id));
const boxes = [...form.querySelectorAll("textarea")];
const texts = () => boxes.map((box) => box.value);

function remember(changes) {
  try {
    history.replaceState({ ...history.state, ...changes }, "", location.href);
  } catch {} // Safari allows only so many in a minute; the next one has it all
}

function sayWhatIsGraded() {
  const names = [...file.files].map((it) => it.name);
  if (names.length) graded.textContent = `Will be graded: the file${names[1] ? "s" : ""} ${names.join(", ")}, and not the box.`;
  else graded.textContent = texts().join("").trim() ? "Will be graded: the code in the box." : "";
}

function restore() {
  const kept = history.state ?? {};
  if (kept.report && kept.report !== shownReport) {
    answer.innerHTML = shownReport = kept.report;
    document.title = kept.title;
    addSteppers(answer);
  }
  kept.texts?.forEach((text, at) => (boxes[at].value = text));
  sayWhatIsGraded();
}

let shownReport;
if ("posted" in answer.dataset) {
  shownReport = answer.innerHTML;
  addSteppers(answer);
  // This also turns the entry into one that is fetched with GET.
  remember({ report: shownReport, title: document.title, texts: history.state?.texts ?? texts() });
}
// Here the form itself shows what counts, so the server need not work it out.
document.getElementById("shown").remove();
form.addEventListener("input", ({ target }) => {
  if (!boxes.includes(target)) return;
  file.value = "";
  remember({ texts: texts() });
  sayWhatIsGraded();
});
file.addEventListener("change", sayWhatIsGraded);
form.addEventListener("formdata", ({ formData }) => file.files.length && boxes.forEach((box) => formData.delete(box.name)));
addEventListener("hashchange", () => history.state || remember({ report: shownReport, title: document.title, texts: texts() }));
addEventListener("pageshow", restore);
restore();
