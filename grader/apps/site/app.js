// The page: taking a file or the editor's text, having it checked, and showing the report.
import { grade, interrupt, start } from "./python.js";
import { openEditor } from "./writing.js";

const element = (id) => document.getElementById(id);
const settings = JSON.parse(element("settings").textContent);
const { sizes, mostBytes, mostPackedBytes } = settings;
const TAGS = `a br button code dd details div dl dt em figcaption figure footer h2 h3 input kbd li mark ol
  p pre section span strong summary table tbody td tfoot th thead tr`.split(/\s+/);
const ATTRIBUTES = /^(class|colspan|scope|tabindex|title|min|max|value|aria-.*|data-.*)$/;
const VALUES = { id: /^(score|total|line-\d+)$/, href: /^#/, type: /^(button|range)$/ };

function say(text, { busy = false, bad = false } = {}) {
  element("status").textContent = text;
  element("status").classList.toggle("bad", bad);
  element("progress").hidden = !busy;
}

function sayBusy(text, share) {
  if (element("status").textContent !== text) say(text, { busy: true });
  if (share === undefined) element("progress").removeAttribute("value");
  else element("progress").value = share;
}

// Gives whether Python is ready. After a failure, the next call starts again.
let loading;
function loaded() {
  element("retry").hidden = true;
  return (loading ??= start(sizes, sayBusy).then(
    () => {
      say("Ready. Write your code, or choose your file.");
      return true;
    },
    (error) => {
      loading = null;
      say(`The grader cannot start: ${error.message}. Your code is kept.`, { bad: true });
      element("retry").hidden = false;
      return false;
    },
  ));
}

// The student's code ran beside the code that wrote this HTML, so only known markup gets in.
function harmless(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  for (const node of template.content.querySelectorAll("*")) {
    if (!TAGS.includes(node.localName)) node.remove();
    for (const { name, value } of [...node.attributes]) {
      if (!(ATTRIBUTES.test(name) || VALUES[name]?.test?.(value))) node.removeAttribute(name);
    }
  }
  return template.content;
}

const typed = () => Object.entries(editor.texts()).map(([name, text]) => new File([text], name));
const codeNow = () => JSON.stringify(editor.texts());
// `source` gives the files to check. `report` is the last one, with the `code` that it is for.
let latest, report, source = typed;
const editor = openEditor(settings, onTyping, () => check());

function onTyping() {
  source = typed;
  element("older").hidden = !report || report.code === codeNow();
}

function showReport() {
  if (!report) return;
  element("result").replaceChildren(harmless(String(report.html)));
  element("report").hidden = false;
  addSteppers(element("result"));
  element("check").textContent = "Check again";
  element("older").hidden = report.code === codeNow();
  if (report.code !== codeNow()) return;
  // The first cause's line comes first.
  const marked = [...element("result").querySelectorAll(".place a, .listing .marked[id]")];
  editor.mark(marked.map((it) => +(it.hash ?? it.id).split("-").pop()), report.rows);
  editor.numberByCell(linesOfCells(), report.rows);
}

// The report counts a notebook's lines within each cell. The first line of a cell has its heading.
function linesOfCells() {
  const lines = [];
  let heading = "";
  for (const node of element("result").querySelectorAll(".listing > :is(.heading, .line[id])")) {
    if (node.matches(".heading")) heading = node.textContent.trim();
    else if (heading.startsWith("Cell ")) lines.push({ row: +node.id.split("-").pop(), number: node.dataset.number, heading });
  }
  return lines;
}

// Files that are refused change nothing: not the code, the report, nor what is checked next.
function refuse(why) {
  showReport();
  say(why, { bad: true });
  element("status").scrollIntoView({ block: "nearest" });
}

async function check(taken = source) {
  const own = (latest = { taken });
  const before = codeNow();
  interrupt();
  element("result").replaceChildren();
  element("report").hidden = element("older").hidden = true;
  try {
    const files = await taken();
    const names = files.map((it) => it.name).join(", ");
    if (!files.some((it) => it.size)) return refuse(taken === typed ? "Write your code, or choose a file." : `${names} is empty.`);
    for (const { name, size } of files) {
      const isCode = files[1] ? /\.py$/i.test(name) : !/\.(ipynb|zip)$/i.test(name);
      if (isCode && size > mostBytes) return refuse(`${name} is larger than ${mostBytes / 1024} KB. Choose just your Python file.`);
    }
    if (files.reduce((sum, file) => sum + file.size, 0) > mostPackedBytes) {
      return refuse(`That is more than ${mostPackedBytes / 2 ** 20} MB. Choose just your own work.`);
    }
    const read = async (file) => ({ name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) });
    const handed = await Promise.all(files.map(read));
    if (!(await loaded()) || own !== latest) return;
    sayBusy(`Checking ${names}\u2026`);
    const tabs = taken === typed ? null : JSON.parse(before);
    const answer = await grade(settings.name, handed, tabs, () => own === latest, sayBusy);
    if (own !== latest) return;
    if (answer.refused) return refuse(String(answer.refused));
    const isUntouched = codeNow() === before;
    if (isUntouched && taken !== typed) {
      editor.replace(answer.texts);
      source = taken;
    }
    report = { html: answer.html, rows: answer.rows, code: isUntouched ? codeNow() : null };
    editor.keepReport(report);
    showReport();
    const total = element("total")?.textContent ?? "";
    editor.keepScore(total);
    say(`Checked ${taken === typed ? "your code" : names}: ${total}.`);
    // Someone who has gone on typing is not taken away from the editor.
    if (isUntouched) element("status").scrollIntoView({ block: "start" });
  } catch (error) {
    if (own !== latest) return;
    showReport();
    if (["NotReadableError", "NotFoundError", "AbortError"].includes(error.name)) return chooseAgain();
    const cause = error.message.trim().split("\n").pop();
    say(`The check stopped: ${cause}. You can check again.`, { bad: true });
  }
}

// A browser will not read a chosen file once it has changed, unless it was chosen in this way.
async function chooseAgain() {
  say("The file has changed. Choose it once more.");
  if (!window.showOpenFilePicker) return element("file").click();
  const handles = await showOpenFilePicker({ multiple: element("file").multiple }).catch(() => []);
  if (handles.length) check(() => Promise.all(handles.map((it) => it.getFile())));
}

function takeChosen() {
  const files = [...element("file").files];
  element("file").value = ""; // so that choosing the same file again counts as a change
  if (files.length) check(() => files);
}

element("file").addEventListener("change", takeChosen);
element("form").addEventListener("submit", (event) => {
  event.preventDefault();
  check();
});
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", async (event) => {
  const files = [...event.dataTransfer.files];
  if (!files.length) return;
  event.preventDefault();
  const items = [...event.dataTransfer.items].filter((it) => it.kind === "file");
  const handles = await Promise.all(items.map((it) => it.getAsFileSystemHandle?.().catch(() => null)));
  check(() => Promise.all(files.map((file, at) => handles[at]?.getFile?.() ?? file)));
});
// The page may still be scrolling to the editor's caret, which would take the button from the click.
element("check").addEventListener("pointerdown", (event) => event.target.setPointerCapture(event.pointerId));
element("retry").addEventListener("click", () => (latest ? check(latest.taken) : loaded()));
report = editor.keptReport();
showReport();
loaded();
takeChosen(); // one may have chosen before this script had arrived
