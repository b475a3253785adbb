// The editor, with a tab for each file, and the student's code in it, which is saved at each key.
import { createEditor, defaultKeymap, editHistory, editorCommands, layout, setIgnoreTab } from "./editor.js";

const element = (id) => document.getElementById(id);

function stored(key) {
  try {
    return localStorage.getItem(key);
  } catch {
    return null;
  }
}

function store(key, text) {
  try {
    localStorage.setItem(key, text);
  } catch {
    element("keys").textContent = "This browser will not save your code. Keep a copy of it.";
  }
}

// Version 1.2 kept all files in one text, each under a heading. `keyOf` gives a file's own key.
function splitStored(key, keyOf) {
  const [before, ...pieces] = (stored(key) ?? "").split(/^# --- file (\w+\.py) ---\n/m);
  if (!pieces.length || before.trim()) return;
  const texts = new Map([[key, ""]]);
  for (let at = 0; at < pieces.length; at += 2) texts.set(keyOf(pieces[at]), pieces[at + 1]);
  for (const [own, text] of [...texts].reverse()) store(own, text);
}

// One file's editor.
function openFile(key, template, onTyping, onCheck) {
  const keymap = { ...defaultKeymap, "Mod+Enter": () => (onCheck(), true) };
  const options = { language: "python", tabSize: 4, wordWrap: true, value: stored(key) ?? template };
  const panel = element("editor").appendChild(document.createElement("div"));
  // No bracket closes itself: a beginner's text should be what they typed.
  const editor = createEditor(panel, options, editorCommands(keymap, []), editHistory());
  editor.textarea.setAttribute("aria-describedby", "keys");
  editor.textarea.addEventListener("keydown", (event) => {
    if (!["Tab", "Shift"].includes(event.key)) setIgnoreTab(event.key === "Escape");
  });
  editor.textarea.addEventListener("focus", () => setIgnoreTab(false));

  const mark = (numbers) => {
    for (const line of editor.container.querySelectorAll(".marked")) line.classList.remove("marked");
    for (const number of numbers) editor.lines[number]?.classList.add("marked");
    const first = editor.lines[numbers[0]];
    if (first) editor.container.scrollTop = first.offsetTop - editor.container.clientHeight / 2;
  };
  const number = (lines) => {
    for (const { dataset } of editor.container.querySelectorAll("[data-number]")) {
      delete dataset.number;
      delete dataset.cell;
    }
    for (const { row, number, heading } of lines) {
      const dataset = editor.lines[row]?.dataset ?? {};
      dataset.number = number;
      if (number === "1") dataset.cell = heading;
    }
  };
  let known = editor.value;
  const show = (text) => editor.setOptions({ value: (known = text) });
  editor.on("update", (text) => {
    mark([]);
    number([]);
    if (text === known) return;
    store(key, (known = text));
    onTyping();
  });
  addEventListener("storage", (event) => {
    if (event.key !== key || event.newValue === null) return;
    show(event.newValue); // from another tab of the browser
    onTyping();
  });
  // Every text that was replaced is kept, the newest last. Version 1.2 kept only one.
  const earlier = () => JSON.parse(stored(`${key} replaced`)) ?? unstored ?? [stored(`${key} earlier`)].filter(Boolean);
  let unstored;
  const put = (text, others) => {
    unstored = [...new Set(others)].filter((it) => it !== text && it !== template && it.trim());
    store(`${key} replaced`, JSON.stringify(unstored));
    show(text);
    store(key, text);
  };
  const replace = (text) => put(text, [...earlier(), editor.value]);
  // The text that goes comes round again after all the others.
  const bringBack = () => put(earlier().at(-1), [editor.value, ...earlier()]);
  return { panel, editor, mark, number, replace, bringBack, earlier };
}

// Returns the files' texts, and ways to replace them, to mark their lines and to keep the last result.
// The first of the `templates` is that of the file which is run.
export function openEditor({ name, templates }, onTyping, onCheck) {
  const key = `grade code ${name} ${new URL("./", location).pathname}`;
  const keyOf = (file) => (file === templates[0][0] ? key : `${key} ${file}`);
  if (templates[1]) {
    splitStored(key, keyOf);
    splitStored(`${key} earlier`, (file) => `${keyOf(file)} earlier`);
  }
  document.head.prepend(Object.assign(document.createElement("style"), { textContent: layout }));
  const files = [];
  const opened = new Map();
  const addTab = (file, template = "") => {
    if (!opened.has(file)) {
      const tab = Object.assign(document.createElement("button"), { type: "button", role: "tab", textContent: file });
      opened.set(file, { name: file, tab, ...openFile(keyOf(file), template, onTyping, onCheck) });
      tab.addEventListener("click", () => select(opened.get(file)));
    }
    files.push(opened.get(file));
  };
  // The student's own files follow the assignment's. One that loses its tab keeps its stored text.
  const showTabs = (own) => {
    files.length = templates.length;
    for (const file of own) if (!files.some(({ name }) => name === file)) addTab(file);
    element("tabs").replaceChildren(...files.map(({ tab }) => tab));
    element("tabs").hidden = !files[1];
  };
  for (const [file, template] of templates) addTab(file, template);
  showTabs(JSON.parse(stored(`${key} tabs`)) ?? []);

  let shown;
  const select = (file) => {
    shown = file;
    for (const it of opened.values()) {
      it.panel.hidden = it !== file;
      it.tab.setAttribute("aria-selected", it === file);
      it.editor.textarea.id = it === file ? "code" : "";
    }
    const count = file.earlier().length;
    element("swap").hidden = !count;
    element("swap").textContent = `Bring back the earlier code${count > 1 ? ` (${count} versions)` : ""}`;
  };
  select(files[0]);
  element("swap").addEventListener("click", () => {
    shown.bringBack();
    select(shown);
    onTyping();
  });

  return {
    texts: () => Object.fromEntries(files.map((it) => [it.name, it.editor.value])),
    replace(texts) {
      showTabs(Object.keys(texts));
      store(`${key} tabs`, JSON.stringify(files.slice(templates.length).map((file) => file.name)));
      for (const file of files) if (file.name in texts) file.replace(String(texts[file.name]));
      select(files.includes(shown) ? shown : files[0]);
    },
    // `rows` count through all files, and `before` has how many of them precede each file.
    mark(rows, before) {
      const holds = (file, row) => row > before[file.name] && file.editor.lines[row - before[file.name]];
      select(files.find((file) => holds(file, rows[0])) ?? shown);
      for (const file of files) file.mark(rows.filter((row) => holds(file, row)).map((row) => row - before[file.name]));
    },
    numberByCell(lines, before) {
      for (const file of files) {
        const own = lines.map((line) => ({ ...line, row: line.row - before[file.name] }));
        file.number(own.filter(({ row }) => row > 0));
      }
    },
    keepScore: (text) => store(`${key} score`, text),
    // Reports are large, so they are kept with the tab and take no room from the code.
    keepReport(report) {
      try {
        sessionStorage.setItem(`${key} report`, JSON.stringify(report));
      } catch {}
    },
    keptReport() {
      try {
        return JSON.parse(sessionStorage.getItem(`${key} report`));
      } catch {
        return null;
      }
    },
  };
}
