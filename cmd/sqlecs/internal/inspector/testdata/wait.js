// The browser tests load this into every page, ahead of the page's own scripts.
//
// The page rests for up to two seconds between requests. So that a test need not sit through that, waitFor runs the
// page's timers early for as long as its condition is false.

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

  window.waitFor = async (condition) => {
    for (let tries = 1; !condition(); tries++) {
      await new Promise((wake) => realSetTimeout(wake, 5));
      // Most conditions come true once a request that is under way has been answered, so give that a chance first.
      if (tries % 10 === 0) [...timers.keys()].forEach(runTimer);
    }
  };
}
