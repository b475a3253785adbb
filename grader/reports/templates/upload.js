// Keeps the report and the code with the browser's history, so Back and reload need no upload.
const [answer, code, file, graded] = ["answer", "code", "file", "graded"].map((id) => document.getElementById(id));

function remember(changes) {
  try {
    history.replaceState({ ...history.state, ...changes }, "", location.href);
  } catch {} // Safari allows only so many in a minute; the next one has it all
}

function sayWhatIsGraded() {
  const names = [...file.files].map((it) => it.name);
  if (names.length) graded.textContent = `Will be graded: the file${names[1] ? "s" : ""} ${names.join(", ")}, and not the box.`;
  else graded.textContent = code.value.trim() ? "Will be graded: the code in the box." : "";
}

function restore() {
  const kept = history.state ?? {};
  if (kept.report && kept.report !== shownReport) {
    answer.innerHTML = shownReport = kept.report;
    document.title = kept.title;
    addSteppers(answer);
  }
  if (kept.code !== undefined) code.value = kept.code;
  sayWhatIsGraded();
}

let shownReport;
if ("posted" in answer.dataset) {
  shownReport = answer.innerHTML;
  addSteppers(answer);
  // This also turns the entry into one that is fetched with GET.
  remember({ report: shownReport, title: document.title, code: history.state?.code ?? code.value });
}
// Here the form itself shows what counts, so the server need not work it out.
document.getElementById("shown").remove();
code.addEventListener("input", () => {
  file.value = "";
  remember({ code: code.value });
  sayWhatIsGraded();
});
file.addEventListener("change", sayWhatIsGraded);
code.form.addEventListener("formdata", ({ formData }) => file.files.length && formData.delete("code"));
addEventListener("hashchange", () => history.state || remember({ report: shownReport, title: document.title, code: code.value }));
addEventListener("pageshow", restore);
restore();
