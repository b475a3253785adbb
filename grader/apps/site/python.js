// Python in a worker: downloading it, starting it, and watching over a check.
const MOST_WORKERS = 40;
const SHORTEST_WAIT = 2000;
const LONGEST_SILENCE = 20_000;
const LONGEST_START = 180_000;
let spare, working, fresh;

async function download(sizes, onProgress) {
  const total = Object.values(sizes).reduce((sum, size) => sum + size);
  const files = {};
  const stop = new AbortController();
  let timer, received = 0;
  const heard = (length) => {
    onProgress((received += length) / total);
    clearTimeout(timer);
    timer = setTimeout(() => stop.abort(new Error("the download has stalled")), LONGEST_SILENCE);
  };
  const one = async (path) => {
    const reply = await fetch(path, { signal: stop.signal });
    if (!reply.ok) throw new Error(`${path} could not be downloaded`);
    const pieces = [];
    for (let reader = reply.body.getReader(), it; !(it = await reader.read()).done; ) {
      pieces.push(it.value);
      heard(it.value.length);
    }
    const whole = new Blob(pieces);
    if (whole.size !== sizes[path]) throw new Error(`${path} arrived damaged`);
    files[path.split("/").pop().replace(/-[0-9a-f]{10}\./, ".")] = whole;
  };
  try {
    heard(0);
    await Promise.all(Object.keys(sizes).map(one));
    return files;
  } catch (error) {
    throw error instanceof TypeError ? new Error("the download failed. Check your connection") : error;
  } finally {
    clearTimeout(timer);
    stop.abort();
  }
}

// A worker made from a blob is held to this page's security policy.
class Python {
  constructor(files, snapshot) {
    const url = URL.createObjectURL(new Blob([files["worker.js"]], { type: "text/javascript" }));
    const { port1, port2 } = new MessageChannel();
    this.port = port1;
    this.worker = new Worker(url, { type: "module" });
    const timer = setTimeout(() => this.stop("Python did not start"), LONGEST_START);
    this.started = this.answer().finally(() => clearTimeout(timer));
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
async function preparedMemory(files, sizes) {
  const version = Object.keys(sizes).join();
  const cache = await window.caches?.open(`grade memory ${new URL("./", location)}`).catch(() => null);
  const kept = await cache?.match("memory");
  if (kept?.headers.get("version") === version) return new Uint8Array(await kept.arrayBuffer());
  const snapshot = await (spare = new Python(files)).started;
  cache?.put("memory", new Response(snapshot, { headers: { version } })).catch(() => {});
  return snapshot;
}

// `say` is told of each stage, and of how far the download has come.
export async function start(sizes, say) {
  if (typeof WebAssembly !== "object") {
    throw new Error("this browser has no WebAssembly. Use a current Chrome, Edge, Firefox or Safari");
  }
  spare = null;
  const files = await download(sizes, (share) => say("Loading Python\u2026", share));
  say("Starting the grader\u2026");
  files.compiled = await WebAssembly.compile(await files["pyodide.asm.wasm"].arrayBuffer());
  const snapshot = await preparedMemory(files, sizes);
  fresh = () => new Python(files, snapshot);
  await (spare ??= fresh()).started;
  navigator.serviceWorker?.register("offline.js").catch(() => {});
}

export function interrupt() {
  working?.stop("a newer check began");
}

// Each time the student's code ends a worker, a new one grades again without that one piece.
export async function grade(assignment, handed, tabs, isLatest, say) {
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
      say(`Checking ${running.name}\u2026`);
      clearTimeout(timer);
      const wait = Math.max(SHORTEST_WAIT, (1000 * running.seconds) / (deaths ? 2 : 1));
      timer = setTimeout(() => python.stop("silent"), wait);
    };
    try {
      await python.started;
      const report = python.answer(watch);
      python.port.postMessage({ assignment, handed, tabs, fatal });
      return JSON.parse(await report);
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
