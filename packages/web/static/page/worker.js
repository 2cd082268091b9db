/**
 * The service worker, which lets one board's page load in an outage. Its scope is that board's
 * address. It only reads the cache that `offline.js` fills, so it suits every release.
 */

const worker = /** @type {any} */ (globalThis);
const BOARD = new URL(worker.registration.scope).pathname;
const STATIC = new URL("../", location.href).href;
const CACHE = `dotboard-page ${new URL("../", STATIC).pathname}`;
const PATIENCE_MS = 10_000;

worker.addEventListener("install", () => worker.skipWaiting());

worker.addEventListener("fetch", (/** @type {any} */ event) => {
  const { request } = event;
  if (request.method !== "GET") return;
  // A scope is a prefix, so a page of the host's may fall within it. That is left to the browser.
  if (request.mode === "navigate") {
    if (new URL(request.url).pathname === BOARD) event.respondWith(page(request));
  } else if (request.url.startsWith(STATIC)) {
    event.respondWith(cached(request).then((file) => file ?? fetch(request)));
  }
});

/** @param {Request} request */
const cached = (request) => caches.match(request, { cacheName: CACHE, ignoreVary: true });

/**
 * The server is asked first, so a new release shows at once, and a login's redirect or refusal
 * stands. The cached page is for a server that is down, or silent.
 * @param {Request} request
 */
async function page(request) {
  const asked = fetch(request);
  /** @type {Response | undefined} */
  const answer = await new Promise((resolve) => {
    asked.then(resolve, () => resolve(undefined));
    setTimeout(resolve, PATIENCE_MS);
  });
  if (answer && answer.status < 500) return answer;
  const files = await (await caches.open(CACHE)).keys();
  const newest = files.filter(({ url }) => url.endsWith("/board.html")).at(-1);
  const kept = newest && (await cached(newest));
  return kept ? new Response(kept.body, kept) : asked;
}
