// Each form edits one entry of one file. Only what a person has typed is saved, and "Saved" is
// shown only once the server has written it. All else on the page follows the folder.
const FOLLOW_EVERY = 2000;
const token = new URLSearchParams(location.search).get("token");
const element = (id) => document.getElementById(id);
const forms = [...document.querySelectorAll("form[data-entry]")];
const entries = new Map(forms.map((form) => [form, JSON.parse(form.dataset.entry)]));
// By each field's name, what was typed into it and is not yet in the file.
const typed = new Map(forms.map((form) => [form, {}]));
let saving = Promise.resolve(true);
let edits = 0;
// Whether the page is loading itself again, to show other things.
let isFollowing = false;

function editOf(form) {
  const { shown, key, ...entry } = entries.get(form);
  const own = typed.get(form);
  const changed = Object.entries(own).filter(([name, text]) => !(name in key) && text !== (shown[name] ?? ""));
  const named = Object.keys(key).map((name) => [name, own[name] ?? key[name]]);
  return { ...entry, key: Object.fromEntries(named), cells: Object.fromEntries(changed) };
}

const isChanged = (form) => Object.keys(editOf(form).cells).length > 0;
const isBeingFilled = (form) => isChanged(form) || Object.keys(entries.get(form).key).some((it) => typed.get(form)[it]);

async function ask(path, body) {
  try {
    const response = await fetch(`${path}?token=${token}`, body && { method: "POST", body: JSON.stringify(body) });
    return await response.json();
  } catch {
    return { error: "grade review does not answer. Start it again, and open its new address.", isDown: true };
  }
}

function say(form, text, isGood) {
  const output = form.querySelector("output");
  output.textContent = text;
  output.className = isGood ? "good" : "bad";
}

function refuse(form, error) {
  form.dataset.refused = error;
  say(form, `Not saved: ${error}`, false);
}

// What has been typed into each form and is not saved, by the form.
function unsaved() {
  const texts = forms.filter(isBeingFilled).map((form) => [form, Object.values(typed.get(form)).join(", ")]);
  const comment = element("line-comment")?.elements.comment;
  return comment?.value.trim() ? [...texts, [comment.form, comment.value]] : texts;
}

// One at a time, so that each knows what the one before has written.
function save(form) {
  edits++;
  saving = saving.then(async () => {
    if (!isChanged(form)) return true;
    const edit = editOf(form);
    say(form, "Saving", true);
    const answer = await ask("/save", edit);
    edits++;
    if (answer.error) {
      refuse(form, answer.error);
      return false;
    }
    Object.assign(entries.get(form).shown, edit.cells);
    Object.assign(edit.was, edit.cells);
    say(form, isChanged(form) ? "" : "Saved", true);
    element("progress").textContent = answer.progress;
    if (answer.final) element("final").textContent = answer.final;
    return true;
  });
  return saving;
}

function reloadAsSaved(form) {
  sessionStorage.setItem("saved", form.id);
  location.reload();
}

const saveAll = async () => (await Promise.all(forms.filter((it) => "atOnce" in it.dataset).map(save))).every(Boolean);

async function go(link) {
  if ((await saveAll()) && link) location.href = link.href;
}

const marks = forms.filter((form) => form.matches(".mark"));
for (const form of forms) {
  form.addEventListener("input", ({ target }) => {
    // A browser that fills a form in again after Back sends this event too.
    if (target !== document.activeElement && target.type !== "radio") return;
    if (target.id === "score") Object.assign(element("number"), { checked: true, value: target.value });
    const name = target.id === "score" ? "ruling" : target.name;
    typed.get(form)[name] = target.value.trim();
    delete form.dataset.refused;
    say(form, "", true);
    if (form.id === "ruling") preview(form);
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (!(await saveAll())) return;
    if (!isChanged(form)) say(form, "Nothing was changed, so there is nothing to save.", false);
    else if (await save(form)) reloadAsSaved(form);
  });
  if (!("atOnce" in form.dataset)) continue;
  form.addEventListener("change", () => save(form));
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.matches("input")) return;
    event.preventDefault();
    const next = marks[marks.indexOf(form) + 1];
    if (!marks.includes(form)) save(form);
    else if (next) next.elements.points.focus();
    else go(element("unmarked"));
  });
}

async function changeItem(form, name) {
  if (!(await saveAll())) return;
  const answer = await ask("/item", { item: entries.get(form).key.item, name });
  if (answer.error) say(form, `Not saved: ${answer.error}`, false);
  else location.reload();
}

addEventListener("click", async (event) => {
  const { target } = event;
  const form = target.closest("form");
  if (target.matches("nav a")) {
    event.preventDefault();
    go(target);
  } else if (target.matches(".keep")) {
    typed.get(form).points = form.elements.points.value = target.value;
    form.elements.points.focus();
    save(form);
  } else if (target.matches("#withdraw")) {
    typed.set(form, { ruling: "", comment: "" });
    form.elements.ruling[0].checked = true;
    form.elements.comment.value = "";
    say(form, "Save to withdraw the ruling and its comment.", true);
    form.querySelector("button").focus();
    preview(form);
  } else if (target.matches(".rename")) {
    const name = prompt("The item's new name. Its marks stay.", entries.get(form).key.item);
    if (name?.trim()) changeItem(form, name);
  } else if (target.matches(".remove")) {
    changeItem(form);
  }
});
addEventListener("keydown", (event) => {
  const link = event.altKey && !event.ctrlKey && document.querySelector(`[data-key="${event.code}"]`);
  if (!link) return;
  event.preventDefault();
  go(link);
});
addEventListener("beforeunload", (event) => !isFollowing && unsaved().length && event.preventDefault());

// Before a ruling is saved, it shows whose score it would change.
let asked = 0;

function made(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

async function preview(form) {
  const mine = ++asked;
  const { error, changes } = isChanged(form) ? await ask("/preview", editOf(form)) : {};
  if (mine !== asked) return;
  if (!changes) return element("preview").replaceChildren(made("p", error ?? "", "bad"));
  const lower = changes.filter((it) => it.lower).length;
  const count = `${changes.length} score${changes.length === 1 ? "" : "s"}`;
  const list = made("ul", "");
  list.append(...changes.map((it) => made("li", `${it.student}: ${it.before} \u2192 ${it.after}`, it.lower ? "bad" : "")));
  element("preview").replaceChildren(made("p", `Saving changes ${count}${lower ? `, and lowers ${lower}` : ""}.`, lower ? "bad" : ""), list);
}

// Live parts are replaced, and fields that nobody is typing in get the file's text. A page that
// should show other things altogether is loaded again, once nothing typed would be lost.
// What was refused does not hold that up: the new page quotes it.
const liveParts = (page) => [...page.querySelectorAll("[data-live]")];
const outline = (page) => [...page.querySelectorAll("[data-live], form")].map((it) => `${it.id} ${it.dataset.shows}`).join();
const served = new Map(liveParts(document).map((it) => [it.id, it.innerHTML]));
let stamp = element("links").dataset.stamp;

function takeFields(form, fresh) {
  const [entry, now] = [entries.get(form), JSON.parse(fresh.dataset.entry)];
  const { cells } = editOf(form);
  for (const name of Object.keys(now.was).filter((it) => !(it in cells))) {
    if (now.shown[name] !== entry.shown[name]) {
      if (name in form.elements && name !== "ruling") form.elements[name].value = now.shown[name];
      delete typed.get(form)[name];
    }
    [entry.was[name], entry.shown[name]] = [now.was[name], now.shown[name]];
  }
}

function takePart(fresh) {
  const part = element(fresh.id);
  if (served.get(fresh.id) === fresh.innerHTML) return;
  served.set(fresh.id, fresh.innerHTML);
  const focused = part.contains(document.activeElement) && document.activeElement.getAttribute("href");
  part.replaceChildren(...fresh.childNodes);
  [...part.querySelectorAll("a")].find((it) => it.getAttribute("href") === focused)?.focus();
}

async function follow() {
  await saving;
  const [before, state] = [edits, await ask("/state")];
  if (state.isDown) return;
  if (state.error) {
    // One of the files cannot be read. The page stays, with all that was typed into it.
    if (!element("error")) element("trouble").replaceChildren(made("p", state.error, "note doubt"));
    served.delete("trouble");
    stamp = "";
    return;
  }
  if (state.stamp === stamp) return;
  const fresh = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  if (before !== edits) return;
  if (outline(fresh) !== outline(document)) {
    const left = unsaved();
    if (!left.every(([form]) => form.dataset.refused)) return;
    sessionStorage.setItem("refused", left.map(([form, text]) => `Not saved: ${form.dataset.refused} You typed: ${text}`).join("\n"));
    isFollowing = true;
    location.reload();
    return;
  }
  stamp = state.stamp;
  for (const form of forms) takeFields(form, fresh.getElementById(form.id));
  liveParts(fresh).forEach(takePart);
}

async function keepFollowing() {
  if (!document.hidden) await follow().catch(() => {}); // the next try may find the server again
  setTimeout(keepFollowing, FOLLOW_EVERY);
}

const justSaved = element(sessionStorage.getItem("saved"));
sessionStorage.removeItem("saved");
if (justSaved) say(justSaved, "Saved", true);
const refused = sessionStorage.getItem("refused");
sessionStorage.removeItem("refused");
if (refused) element("trouble").after(Object.assign(made("p", refused, "note doubt"), { id: "refused", role: "alert" }));
(document.querySelector("[data-open]") ?? marks[0]?.elements.points)?.focus();
addSteppers(document);
addEventListener("pageshow", (event) => event.persisted && follow());
setTimeout(keepFollowing, FOLLOW_EVERY);
