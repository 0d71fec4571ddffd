// The browser tests load this into every page, ahead of the page's own scripts.
//
// The page rests for up to two seconds between requests. So that a test need not sit through that, waitFor runs the
// page's timers early whenever its condition is false and no request has been under way for a moment.

{
  const realSetTimeout = setTimeout.bind(window);
  const realClearTimeout = clearTimeout.bind(window);
  const timers = new Map();

  const runTimer = (id) => {
    const action = timers.get(id);
    clearTimeout(id);
    action?.();
  };

  window.setTimeout = (action, delay) => {
    const id = realSetTimeout(() => runTimer(id), delay);
    timers.set(id, action);
    return id;
  };

  window.clearTimeout = (id) => {
    realClearTimeout(id);
    timers.delete(id);
  };

  const realFetch = fetch.bind(window);
  let requests = 0;

  window.fetch = (...request) => {
    requests++;
    return realFetch(...request).finally(() => requests--);
  };

  window.waitFor = async (condition) => {
    let idleTries = 0;
    while (!condition()) {
      idleTries = requests > 0 ? 0 : idleTries + 1;
      if (idleTries > 3) {
        idleTries = 0;
        [...timers.keys()].forEach(runTimer);
      }
      await new Promise((wake) => realSetTimeout(wake, 8));
    }
  };
}
