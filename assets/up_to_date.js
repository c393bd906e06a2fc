// Holds a download back until the server has run the page with the controls as they are on screen.
// ui/shared/downloads.py is the server's half.

// Waiting clicks, by the component's key. They are kept out here, since a rerun may build the component anew.
const waitingClicks = (window.causaldaClicks ??= new Map());

// Call this each time the component is drawn. It gives the function that starts a download, and calls
// `save(what)` when the page is up to date.
function whenUpToDate({ key, data, parentElement, setStateValue }, save) {
  const status = parentElement.querySelector('[role=status]');
  const waiting = waitingClicks.get(key);
  if (waiting && waiting.id === data.answered) {
    waitingClicks.delete(key);
    afterDrawing().then(() => save(waiting.what));
  }
  return async (what) => {
    const focused = document.activeElement;
    if (focused?.matches('input, textarea')) focused.blur(); // a field sends its value when it loses the focus
    const reports = []; // the sliders and the graph editor each add a promise, kept when the server has their state
    window.dispatchEvent(new CustomEvent('causalda-report', { detail: reports }));
    await Promise.all([...reports, afterDrawing()]);
    const refused = document.querySelector('input[aria-invalid="true"]');
    status.textContent = refused ? 'First correct the value that is marked in red.' : '';
    if (refused) return refused.focus();
    const id = Math.random().toString(36).slice(2);
    waitingClicks.set(key, { id, what });
    setStateValue('click', id);
  };
}

function afterDrawing() {
  return new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
}
