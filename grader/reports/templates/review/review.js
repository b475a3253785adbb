// Each form edits one entry of one file. "Saved" is shown only once the server has written it.
const token = new URLSearchParams(location.search).get("token");
const forms = [...document.querySelectorAll("form[data-entry]")];
const entries = new Map(forms.map((form) => [form, JSON.parse(form.dataset.entry)]));
const typed = (form) => Object.fromEntries([...new FormData(form)].map(([name, text]) => [name, text.trim()]));
// What each form held when it was last in step with its file.
const settled = new Map(forms.map((form) => [form, typed(form)]));
let saving = Promise.resolve(true);

function editOf(form) {
  const { name, key, was } = entries.get(form);
  const all = typed(form);
  const changed = Object.entries(all).filter(([it, text]) => !(it in key) && text !== settled.get(form)[it]);
  const named = Object.keys(key).map((it) => [it, all[it] ?? key[it]]);
  return { name, key: Object.fromEntries(named), was, cells: Object.fromEntries(changed) };
}

const isChanged = (form) => Object.keys(editOf(form).cells).length > 0;

async function post(path, edit) {
  try {
    const response = await fetch(`${path}?token=${token}`, { method: "POST", body: JSON.stringify(edit) });
    return await response.json();
  } catch {
    return { error: "grade review does not answer. Start it again, and open its new address." };
  }
}

function say(form, text, isGood) {
  const output = form.querySelector("output");
  output.textContent = text;
  output.className = isGood ? "good" : "bad";
}

// One at a time, so that each knows what the one before has written.
function save(form) {
  saving = saving.then(async () => {
    if (!isChanged(form)) return true;
    const [edit, sent] = [editOf(form), typed(form)];
    say(form, "Saving", true);
    const answer = await post("/save", edit);
    if (answer.error) {
      say(form, `Not saved: ${answer.error}`, false);
      return false;
    }
    settled.set(form, sent);
    Object.assign(edit.was, edit.cells);
    say(form, isChanged(form) ? "" : "Saved", true);
    document.getElementById("progress").textContent = answer.progress;
    if (answer.final) document.getElementById("final").textContent = answer.final;
    return true;
  });
  return saving;
}

async function go(link) {
  const saved = await Promise.all(forms.filter((it) => "atOnce" in it.dataset).map(save));
  if (link && saved.every(Boolean)) location.href = link.href;
}

const marks = forms.filter((form) => form.matches(".mark"));
for (const form of forms) {
  form.addEventListener("input", () => say(form, "", true));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (!(await save(form))) return;
    sessionStorage.setItem("saved", forms.indexOf(form));
    location.reload();
  });
  if (!("atOnce" in form.dataset)) continue;
  form.addEventListener("change", () => save(form));
  form.addEventListener("keydown", async (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    const next = marks[marks.indexOf(form) + 1];
    if (next) next.elements.points.focus();
    else if (marks.includes(form)) go(document.getElementById("unmarked"));
    else save(form);
  });
}

const justSaved = forms[sessionStorage.getItem("saved") ?? -1];
sessionStorage.removeItem("saved");
if (justSaved) say(justSaved, "Saved", true);
(document.querySelector("[data-open]") ?? marks[0]?.elements.points)?.focus();

for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    go(link);
  });
}
addEventListener("keydown", (event) => {
  const link = event.altKey && !event.ctrlKey && document.querySelector(`[data-key="${event.code}"]`);
  if (!link) return;
  event.preventDefault();
  go(link);
});
addEventListener("beforeunload", (event) => forms.some(isChanged) && event.preventDefault());

// Before a ruling is saved, it shows whose score it would change.
const ruling = document.getElementById("ruling");
let asked = 0;

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

async function preview(event) {
  const [number, place] = ["number", "preview"].map((id) => document.getElementById(id));
  if (event.target.id === "score") Object.assign(number, { checked: true, value: event.target.value });
  const mine = ++asked;
  const { error, changes } = isChanged(ruling) ? await post("/preview", editOf(ruling)) : {};
  if (mine !== asked) return;
  if (!changes) return place.replaceChildren(element("p", error ?? "", "bad"));
  const lower = changes.filter((it) => it.lower).length;
  const count = `${changes.length} score${changes.length === 1 ? "" : "s"}`;
  const list = element("ul", "");
  list.append(...changes.map((it) => element("li", `${it.student}: ${it.before} \u2192 ${it.after}`, it.lower ? "bad" : "")));
  place.replaceChildren(element("p", `Saving changes ${count}${lower ? `, and lowers ${lower}` : ""}.`, lower ? "bad" : ""), list);
}

ruling?.addEventListener("input", preview);
