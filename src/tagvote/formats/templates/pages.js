// Await this before touching storage or listening to it. If a script asks for storage before Chromium
// has taken note of the new page, it gets an empty one, and all that it writes there is silently lost.
// IndexedDB answers only after that moment. Its refusal is left for the storage itself to report.
const storageIsReady = (async () => indexedDB.databases())().catch(() => {});
