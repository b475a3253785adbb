// The page around the worker: loading, taking a file, watching the check, showing the report.
const element = (id) => document.getElementById(id);
const { sizes, mostBytes, fileName } = JSON.parse(element("settings").textContent);
const MOST_WORKERS = 40;
const SHORTEST_WAIT = 2000;
const TAGS = `a br button code dd details div dl dt em figcaption figure footer h2 h3 input kbd li mark ol
  p pre section span strong summary table tbody td tfoot th thead tr`.split(/\s+/);
const ATTRIBUTES = /^(class|colspan|scope|tabindex|title|min|max|value|aria-.*|data-.*)$/;
const VALUES = { id: /^(score|total|line-\d+)$/, href: /^#/, type: /^(button|range)$/ };

function say(text, { busy = false, bad = false } = {}) {
  element("status").textContent = text;
  element("status").classList.toggle("bad", bad);
  element("progress").hidden = !busy;
}

async function download() {
  const progress = element("progress");
  progress.max = Object.values(sizes).reduce((sum, size) => sum + size);
  const files = {};
  const one = async (path) => {
    const reply = await fetch(path);
    if (!reply.ok) throw new Error(`${path} is missing`);
    const pieces = [];
    for (let reader = reply.body.getReader(), it; !(it = await reader.read()).done; ) {
      pieces.push(it.value);
      progress.value += it.value.length;
    }
    files[path.split("/").pop().replace(/-[0-9a-f]{10}\./, ".")] = new Blob(pieces);
  };
  await Promise.all(Object.keys(sizes).map(one));
  progress.removeAttribute("value");
  return files;
}

// A worker made from a blob is held to this page's security policy.
class Python {
  constructor(files, snapshot) {
    const url = URL.createObjectURL(new Blob([files["worker.js"]], { type: "text/javascript" }));
    const { port1, port2 } = new MessageChannel();
    this.port = port1;
    this.worker = new Worker(url, { type: "module" });
    this.started = this.answer();
    this.worker.postMessage({ files, snapshot }, [port2]);
  }

  answer(onNews) {
    return new Promise((resolve, reject) => {
      this.stop = (why) => {
        this.worker.terminate();
        reject(new Error(why));
      };
      this.worker.onerror = (event) => this.stop(event.message ?? "the worker did not start");
      this.port.onmessage = ({ data }) => {
        if ("news" in data) onNews?.(data.news);
        else if ("failed" in data) this.stop(data.failed);
        else resolve(data.done);
      };
    });
  }
}

// Python's memory with the grader imported. It is kept, so that a later visit starts at once.
async function preparedMemory(files) {
  const version = Object.keys(sizes).join();
  const cache = await window.caches?.open(`grade memory ${new URL("./", location)}`).catch(() => null);
  const kept = await cache?.match("memory");
  if (kept?.headers.get("version") === version) return new Uint8Array(await kept.arrayBuffer());
  const first = new Python(files);
  const snapshot = await first.started;
  first.stop();
  cache?.put("memory", new Response(snapshot, { headers: { version } })).catch(() => {});
  return snapshot;
}

let spare, working;
const loaded = (async () => {
  if (typeof WebAssembly !== "object") {
    throw new Error("this browser has no WebAssembly. Use a current Chrome, Edge, Firefox or Safari");
  }
  say("Loading Python\u2026", { busy: true });
  const files = await download();
  navigator.serviceWorker?.register("offline.js").catch(() => {});
  say("Starting the grader\u2026", { busy: true });
  files.compiled = await WebAssembly.compile(await files["pyodide.asm.wasm"].arrayBuffer());
  const snapshot = await preparedMemory(files);
  const fresh = () => new Python(files, snapshot);
  await (spare = fresh()).started;
  return fresh;
})();
loaded.then(
  () => latest || say("Ready. Choose your file."),
  (error) => say(`The grader cannot start: ${error.message}.`, { bad: true }),
);

// Each time the student's code ends a worker, a new one grades again without that one piece.
async function grade(name, bytes, isLatest) {
  const fresh = await loaded;
  const fatal = {};
  while (isLatest()) {
    const python = (working = spare ?? fresh());
    spare = null;
    let running, timer;
    const deaths = Object.keys(fatal).length;
    const watch = (line) => {
      try {
        running = JSON.parse(line);
      } catch {
        return;
      }
      say(`Checking ${running.name}\u2026`, { busy: true });
      clearTimeout(timer);
      const wait = Math.max(SHORTEST_WAIT, (1000 * running.seconds) / (deaths ? 2 : 1));
      timer = setTimeout(() => python.stop("silent"), wait);
    };
    try {
      await python.started;
      const report = python.answer(watch);
      python.port.postMessage({ name, bytes, fatal });
      return await report;
    } catch (error) {
      if (!running || running.key in fatal || deaths >= MOST_WORKERS) throw error;
      fatal[running.key] = error.message === "silent" ? "silent" : "died";
    } finally {
      clearTimeout(timer);
      python.stop();
      spare ??= fresh();
    }
  }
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

let latest, source;
async function check() {
  const own = (latest = {});
  working?.stop("a newer check began");
  element("result").replaceChildren();
  try {
    const file = await source?.();
    if (!file?.size) return say(file ? `${file.name} is empty.` : "Choose a file or paste your code.", { bad: true });
    if (file.size > mostBytes) {
      return say(`${file.name} is larger than ${mostBytes / 1024} KB. Choose just your Python file.`, { bad: true });
    }
    const bytes = new Uint8Array(await file.arrayBuffer());
    say(`Checking ${file.name}\u2026`, { busy: true });
    const html = await grade(file.name, bytes, () => own === latest);
    if (own !== latest) return;
    element("result").replaceChildren(harmless(html));
    addSteppers(element("result"));
    element("check").textContent = "Check again";
    say(`Checked ${file.name}: ${element("total")?.textContent}.`);
  } catch (error) {
    if (own !== latest) return;
    if (["NotReadableError", "NotFoundError", "AbortError"].includes(error.name)) return chooseAgain();
    const cause = error.message.trim().split("\n").pop();
    say(`The check stopped: ${cause}. You can check again.`, { bad: true });
  }
}

// A browser will not read a chosen file once it has changed, unless it was chosen in this way.
async function chooseAgain() {
  say("The file has changed. Choose it once more.");
  if (!window.showOpenFilePicker) return element("file").click();
  const [handle] = await showOpenFilePicker().catch(() => []);
  if (handle) take(() => handle.getFile());
}

function take(newSource) {
  source = newSource;
  check();
}

const pasted = () => new File([element("code").value], fileName);
element("file").addEventListener("change", ({ target }) => {
  const [file] = target.files;
  target.value = ""; // so that choosing the same file again counts as a change
  if (file) take(() => file);
});
element("code").addEventListener("input", () => (source = pasted));
element("form").addEventListener("submit", (event) => {
  event.preventDefault();
  source ??= element("code").value.trim() ? pasted : null;
  check();
});
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", async (event) => {
  const [file] = event.dataTransfer.files;
  if (!file) return;
  event.preventDefault();
  const handle = await event.dataTransfer.items[0].getAsFileSystemHandle?.().catch(() => null);
  take(() => handle?.getFile?.() ?? file);
});
