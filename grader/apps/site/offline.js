// Keeps the site for use without a network. PAGES and FILES, above, are written by `grade site`.
// The files' names change with their content, so only the pages need asking for again.
const CACHE = `grade ${registration.scope}`;
const PAGE_WAIT = 3000;

addEventListener("install", (event) => {
  skipWaiting();
  const fill = (cache) => cache.addAll([...PAGES.map((it) => new Request(it, { cache: "no-cache" })), ...FILES]);
  event.waitUntil(caches.open(CACHE).then(fill));
});

addEventListener("activate", (event) => {
  const current = [...PAGES, ...FILES].map((name) => new URL(name, location).href);
  const sweep = async (cache) => {
    for (const request of await cache.keys()) {
      if (!current.includes(request.url)) await cache.delete(request);
    }
  };
  event.waitUntil(caches.open(CACHE).then(sweep).then(() => clients.claim()));
});

addEventListener("fetch", (event) => {
  const { request } = event;
  const kept = (key) => caches.match(key, { cacheName: CACHE });
  const { pathname } = new URL(request.url);
  const page = PAGES.find((name) => new URL(name, location).pathname === pathname.replace(/\/index\.html$/, "/"));
  if (page) {
    const asked = fetch(request.url, { cache: "no-cache", signal: AbortSignal.timeout(PAGE_WAIT) });
    event.respondWith(asked.then((reply) => (reply.ok && !reply.redirected ? reply : kept(page)), () => kept(page)));
  } else {
    event.respondWith(kept(request).then((reply) => reply ?? fetch(request)));
  }
});
