// The editor, and the student's code in it, which is saved at each key.
import { createEditor, defaultKeymap, editHistory, editorCommands, layout, setIgnoreTab } from "./editor.js";

// Returns the editor's text, and ways to replace it, to mark its lines and to keep its last score.
export function openEditor({ name, template }, onTyping, onCheck) {
  const key = `grade code ${name} ${new URL("./", location).pathname}`;
  const swap = document.getElementById("swap");
  const stored = (which) => {
    try {
      return localStorage.getItem(which);
    } catch {
      return null;
    }
  };
  const store = (which, text) => {
    try {
      localStorage.setItem(which, text);
    } catch {
      document.getElementById("keys").textContent = "This browser will not save your code. Keep a copy of it.";
    }
  };

  document.head.prepend(Object.assign(document.createElement("style"), { textContent: layout }));
  const keymap = { ...defaultKeymap, "Mod+Enter": () => (onCheck(), true) };
  const options = { language: "python", tabSize: 4, wordWrap: true, value: stored(key) ?? template };
  // No bracket closes itself: a beginner's text should be what they typed.
  const editor = createEditor("#editor", options, editorCommands(keymap, []), editHistory());
  editor.textarea.id = "code";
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
  let known = editor.value;
  const show = (text) => editor.setOptions({ value: (known = text) });
  editor.on("update", (text) => {
    mark([]);
    if (text === known) return;
    store(key, (known = text));
    onTyping();
  });
  // What a file replaces is kept too.
  let earlier = stored(`${key} earlier`);
  const replace = (text) => {
    if (text !== editor.value && editor.value !== template && editor.value.trim()) {
      store(`${key} earlier`, (earlier = editor.value));
    }
    swap.hidden = earlier === null;
    show(text);
    store(key, text);
  };
  swap.hidden = earlier === null;
  swap.addEventListener("click", () => {
    replace(earlier);
    onTyping();
  });
  addEventListener("storage", (event) => {
    if (event.key !== key || event.newValue === null) return;
    show(event.newValue); // from another tab
    onTyping();
  });
  return { text: () => editor.value, replace, mark, keepScore: (text) => store(`${key} score`, text) };
}
