// Plays a generator's training, whose frames the server has computed. It reports where it pauses, for the link.

const FRAME_MS = 110;

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector('.player');
  root.player ??= new Player(root, data.start);
  root.player.load(data, setTriggerValue);
}

function drawn(tag, attributes) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

class Player {
  constructor(root, frame) {
    Object.assign(this, { root, frame, part: (selector) => root.querySelector(selector) });
    this.part('.play').onclick = () => (this.timer ? this.pause(this.frame) : this.play());
    this.part('.back').onclick = () => this.pause(this.frame - 1);
    this.part('.forward').onclick = () => this.pause(this.frame + 1);
    this.part('input').oninput = ({ target }) => this.stop().show(+target.value);
    this.part('input').onchange = () => this.pause(this.frame);
  }

  // Another shape or width starts again from the first frame.
  load(film, report) {
    const changed = this.film && this.film.id !== film.id;
    Object.assign(this, { film, report, last: film.frames.length - 1 });
    for (const [name, colour] of Object.entries(film.colours)) this.root.style.setProperty(`--${name}`, colour);
    this.part('g.real').replaceChildren(...film.real.map(([x, y]) => drawn('circle', { cx: x, cy: -y, r: 0.05 })));
    this.part('input').max = this.last;
    this.show(this.frame);
    if (changed) this.stop().show(0).play();
  }

  play() {
    if (this.frame === this.last) this.show(0);
    this.part('.play').textContent = 'Pause';
    this.timer = setInterval(() => {
      if (!this.root.isConnected) this.stop();
      else if (this.frame === this.last) this.pause(this.last);
      else this.show(this.frame + 1);
    }, FRAME_MS);
  }

  stop() {
    this.timer = clearInterval(this.timer);
    this.part('.play').textContent = 'Play';
    return this;
  }

  pause(frame) {
    this.stop().show(Math.min(Math.max(frame, 0), this.last));
    this.report('paused', this.frame);
  }

  show(frame) {
    const { frames, losses, stepsAFrame, width } = this.film;
    const [now, before] = [frames[frame], frames[Math.max(frame - 1, 0)]];
    this.frame = this.part('input').value = frame;
    this.part('g.generated').replaceChildren(...now.map(([x, y]) => drawn('circle', { cx: x, cy: -y, r: 0.05 })));
    this.part('.trails').replaceChildren(
      ...now.map(([x, y], point) => drawn('line', { x1: before[point][0], y1: -before[point][1], x2: x, y2: -y })),
    );
    this.place('circle.reach', { cx: now[0][0], cy: -now[0][1], r: width });
    const top = Math.max(...losses, 1e-9);
    const curve = losses.slice(0, frame + 1).map((loss, at) => [4 + (190 * at) / this.last, 110 - (104 * Math.max(loss, 0)) / top]);
    this.part('.highest').textContent = top.toPrecision(2);
    this.part('.steps').textContent = this.last * stepsAFrame;
    this.place('polyline', { points: curve.join(' ') });
    this.place('.loss circle', { cx: curve[frame][0], cy: curve[frame][1] });
    this.part('output').textContent = Math.max(losses[frame], 0).toFixed(4);
    this.part('.step').textContent = this.part('input').ariaValueText = `step ${frame * stepsAFrame}`;
    return this;
  }

  place(selector, attributes) {
    for (const [name, value] of Object.entries(attributes)) this.part(selector).setAttribute(name, value);
  }
}
