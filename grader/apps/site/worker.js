// Runs Python. The page hands over every file, so nothing here needs the network.
// The first worker imports the grader and gives back a copy of its memory. Each later check gets a
// new worker that starts from that copy, so no file's state reaches the next.
const MOST_MEMORY = 600 * 2 ** 20;
const POWERS = `fetch XMLHttpRequest WebSocket WebSocketStream WebTransport EventSource importScripts
  Worker BroadcastChannel caches indexedDB navigator postMessage`;

async function startPython(files, snapshot) {
  const module = (name) => import(URL.createObjectURL(new Blob([files[name]], { type: "text/javascript" })));
  self.fetch = async (url) => new Response(files[String(url).split("/").pop()]);
  // All workers share one compiled module, and so the browser's work on making it fast.
  WebAssembly.instantiateStreaming = async (_, imports) => ({
    module: files.compiled,
    instance: await WebAssembly.instantiate(files.compiled, imports),
  });
  const { loadPyodide } = await module("pyodide.mjs");
  const { default: create } = await module("pyodide.asm.mjs");
  const python = await loadPyodide({
    indexURL: `${self.origin}/`,
    createPyodideModule: async (settings) => {
      const made = await create(settings);
      if (snapshot) made._malloc(snapshot.length); // makes the memory grow to hold the copy
      return made;
    },
    lockFileContents: await files["pyodide-lock.json"].text(),
    env: { PYTHONHASHSEED: "0", PYTHONDONTWRITEBYTECODE: "1" },
    jsglobals: {},
    stdout: () => {},
    _makeSnapshot: !snapshot,
    _loadSnapshot: snapshot,
  });
  // The copy of the memory holds no files, so they are unpacked for each worker.
  python.FS.writeFile("/grader.zip", new Uint8Array(await files["grader.zip"].arrayBuffer()));
  python.runPython(`
import zipfile
with zipfile.ZipFile("/grader.zip") as archive:
    own = [name for name in archive.namelist() if name.startswith(("grader/", "assignments/"))]
    archive.extractall("/grade", own)
`);
  return python;
}

function confine() {
  const grow = WebAssembly.Memory.prototype.grow;
  WebAssembly.Memory.prototype.grow = function (pages) {
    if (this.buffer.byteLength + pages * 65536 > MOST_MEMORY) throw new RangeError("out of memory");
    return grow.call(this, pages);
  };
  for (let holder = self; holder; holder = Object.getPrototypeOf(holder)) {
    for (const name of POWERS.split(/\s+/)) delete holder[name];
  }
}

self.onmessage = async ({ data: { files, snapshot }, ports: [page] }) => {
  const attempt = async (work) => {
    try {
      await work();
    } catch (error) {
      page.postMessage({ failed: String(error.message ?? error) });
    }
  };
  attempt(async () => {
    const python = await startPython(files, snapshot);
    let memory;
    if (!snapshot) {
      python.runPython(`
import sys
sys.path += ["/grade", "/grader.zip"]
from grader.apps.site.in_browser import check, prepare
suites = prepare("/grade/assignments")
`);
      memory = python.makeMemorySnapshot();
    }
    confine();
    python.setStderr({ batched: (line) => page.postMessage({ news: line.slice(0, 300) }) });
    page.onmessage = ({ data: { assignment, handed, tabs, fatal } }) =>
      attempt(() => {
        handed.forEach(({ bytes }, at) => python.FS.writeFile(`/handed${at}`, bytes));
        const files = handed.map(({ name }, at) => [name, `/handed${at}`]);
        python.FS.writeFile("/request.json", JSON.stringify({ assignment, fatal, files, tabs }));
        page.postMessage({ done: python.runPython("check(suites, '/request.json')") });
      });
    page.postMessage({ done: memory }, memory ? [memory.buffer] : []);
  });
};
