/**
 * Keeps this release's files in the browser, for `worker.js` to serve in an outage. Only a page on
 * HTTPS or localhost may have a service worker. The board's own copy is kept by the client.
 */

import { HOME } from "./controls.js";

const WORKER = `${HOME}static/page/worker.js`;
const RELEASE = new URL("../", import.meta.url).href;

// The Content-Security-Policy allows this one policy, and it gives this one address.
const policy = Object(globalThis).trustedTypes?.createPolicy("dotboard-worker", {
  createScriptURL: () => WORKER,
});

/** If this fails, the page works on, and the next visit tries again. */
export async function keepPageOffline() {
  if (!navigator.serviceWorker) return;
  try {
    const script = policy?.createScriptURL("") ?? WORKER;
    await navigator.serviceWorker.register(script, { scope: location.pathname });
    await navigator.serviceWorker.ready;
    await cacheRelease();
  } catch (error) {
    console.warn(`dotboard: this page will not load in an outage: ${error}`);
  }
}

/**
 * All files are stored or none. Each is checked against its digest, so that nothing else can get
 * in, such as a login page that a proxy sends in its place.
 */
async function cacheRelease() {
  const cache = await caches.open(`dotboard-page ${HOME}`);
  if (!(await cache.match(`${RELEASE}page/board.html`, { ignoreVary: true }))) {
    /** @type {Record<string, string>} */
    const digests = await (await fetch(`${RELEASE}page/files.json`)).json();
    const files = Object.entries(digests);
    await cache.addAll(
      files.map(([name, integrity]) => new Request(RELEASE + name, { integrity })),
    );
  }
  const older = (await cache.keys()).filter(({ url }) => !url.startsWith(RELEASE));
  await Promise.all(older.map((file) => cache.delete(file)));
}

/** A worker's scope names its board, so it goes when the board is forgotten. @param {string} path */
export async function removeWorker(path) {
  const worker = await navigator.serviceWorker?.getRegistration(path).catch(() => undefined);
  if (worker?.scope === location.origin + path) await worker.unregister();
}
