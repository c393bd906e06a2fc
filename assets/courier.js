// Sends a slider's position to the server. Only one move is sent at a time, so the page follows a drag as fast as the
// server can draw it. A move that gets no answer is sent again, since a later rerun of the page can interrupt it.

const PATIENCE_MS = 1500;

class Courier {
  // `place` gives what to send, and `stop` ends any motion. The root is marked as busy while a move is on its way.
  constructor(root, place, stop = () => {}) {
    Object.assign(this, { root, place, promised: [] });
    // Before a download, send the position even if it is unchanged, since another tab may have stored its own.
    const report = ({ detail }) => {
      if (!root.isConnected) return window.removeEventListener('causalda-report', report);
      stop();
      detail.push(new Promise((resolve) => this.promised.push(resolve)));
      this.send();
    };
    window.addEventListener('causalda-report', report);
  }

  // Call this with each answer of the server.
  hear(move, trigger) {
    this.trigger = trigger;
    if (this.busy && move === this.move) this.answered();
  }

  get busy() {
    return Boolean(this.timer);
  }

  send() {
    this.unsent = this.busy;
    if (this.busy) return;
    this.move = Math.random().toString(36).slice(2);
    this.timer = setTimeout(() => {
      this.unsent = true;
      this.answered();
    }, (this.patience = (this.patience ?? PATIENCE_MS / 2) * 2));
    this.root.setAttribute('aria-busy', true);
    this.trigger('moved', { ...this.place(), move: this.move });
  }

  answered() {
    if (!this.unsent) this.patience = undefined;
    this.timer = clearTimeout(this.timer);
    if (this.unsent && this.root.isConnected) return this.send();
    this.root.setAttribute('aria-busy', false);
    for (const resolve of this.promised.splice(0)) resolve();
  }
}
