// A sheet of generated images that follows θ. The server sends keyframes in the common frame, and every picture
// is blended, warped and toned here, so a drag never waits for the server. See workflows/live/sweep.py.
//
// `at` is a position on the slider: 0 at the first domain and 1 at the second. A `place` is a point among the
// keyframes: [at], or a point on the pad.

const PERIOD_MS = 6000;
const NEAR = 0.015;

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector('.sweep');
  const { view, ...scene } = data;
  const key = JSON.stringify(scene);
  if (root.key !== key) {
    root.key = key;
    const before = root.sweep?.leave();
    // After new noise, θ stays where it was. After a change of domains, it goes back to the start.
    root.sweep = new Sweep(root, scene, String(before?.ends) === String(scene.ends) ? before : view);
  }
  if (!root.answer) window.addEventListener('causalda-ask-theta', (root.answer = () => (root.isConnected ? root.sweep.announce() : window.removeEventListener('causalda-ask-theta', root.answer))));
  if (!view.stored) return;
  root.courier ??= new Courier(root, () => root.sweep.report(), () => root.sweep.pause());
  root.courier.hear(view.move, setTriggerValue);
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

class Sweep {
  constructor(root, scene, view) {
    Object.assign(this, { root, scene, at: view.at, free: view.place, fading: view.fade, drawn: 0 });
    this.find = (selector) => root.querySelector(selector);
    this.ends = scene.ends.map((index) => scene.domains[index]);
    this.find('.classes').replaceChildren(...scene.columns.map((name) => element('span', { title: name }, name)));
    root.style.setProperty('--wide', (scene.columns.length * scene.shape[1]) / ((scene.styles + 2) * scene.shape[0]));
    this.buildSlider();
    this.buildPad();
    this.buildFactors();
    this.find('.play').onclick = () => (this.playing ? (this.pause(), this.settle()) : this.play());
    Object.assign(this.find('[role=switch]'), { checked: this.fading }).onchange = ({ target }) => {
      this.fading = target.checked;
      this.show();
      this.settle();
    };
    this.pause();
    root.setAttribute('aria-busy', true);
    Painter.load(scene).then((painter) => {
      if (root.sweep !== this) return;
      this.painter = painter;
      this.show();
      root.setAttribute('aria-busy', false);
      if (view.play && !matchMedia('(prefers-reduced-motion: reduce)').matches) this.play();
    });
  }

  get place() {
    const [a, b] = this.ends.map((domain) => domain.place);
    return this.free ?? a.map((start, axis) => start + this.at * (b[axis] - start));
  }

  leave() {
    const view = { ends: this.scene.ends, at: this.at, place: this.free, fade: this.fading, play: Boolean(this.playing) };
    clearTimeout(this.telling);
    this.pause();
    return view;
  }

  buildSlider() {
    const { low, high, seen } = this.scene.slider;
    const share = (at) => (at - low) / (high - low);
    const track = this.find('.controls .track');
    Object.assign(this.find('.between').style, { left: `${100 * share(seen[0])}%`, right: `${100 - 100 * share(seen[1])}%` });
    track.querySelectorAll('.mark').forEach((mark) => mark.remove());
    // With one coordinate every domain lies on the slider's line. With more, only its two ends do.
    const marked = this.scene.domains.filter((domain) => this.ends.includes(domain) || (this.scene.oneCoordinate && domain.at >= low && domain.at <= high));
    track.append(...marked.sort((a, b) => a.at - b.at).map((domain) => this.mark(domain, `left: ${100 * share(domain.at)}%`)));
    arrangeNames(track);
    const input = Object.assign(this.find('.controls input'), { min: low, max: high });
    input.oninput = () => this.move(input.valueAsNumber, null);
    input.onchange = () => this.settle();
  }

  buildPad() {
    const { hull, grid, domains } = this.scene;
    const pad = Object.assign(this.find('.pad'), { hidden: !hull });
    if (!hull) return;
    pad.querySelector('polygon').setAttribute('points', hull.map((corner) => this.onPad(corner)).join(' '));
    const [[x1, y1], [x2, y2]] = this.ends.map((domain) => this.onPad(domain.place));
    for (const [name, value] of Object.entries({ x1, y1, x2, y2 })) pad.querySelector('line').setAttribute(name, value);
    pad.querySelectorAll('.mark').forEach((mark) => mark.remove());
    for (const domain of domains) {
      const [x, y] = this.onPad(domain.place);
      const mark = this.mark(domain, `left: ${x}%; top: ${y}%`);
      mark.classList.toggle('high', y < 50);
      this.find('.dot').before(mark);
    }
    const go = (x, y) => this.goTo([x / 100, 1 - y / 100].map((share, axis) => grid[axis].low + clamp(share, 0, 1) * (grid[axis].high - grid[axis].low)));
    pad.onpointerdown = pad.onpointermove = (event) => {
      if (event.type === 'pointerdown') pad.setPointerCapture(event.pointerId);
      if (!pad.hasPointerCapture(event.pointerId)) return;
      const box = pad.getBoundingClientRect();
      go((100 * (event.clientX - box.left)) / box.width, (100 * (event.clientY - box.top)) / box.height);
    };
    pad.onpointerup = () => this.settle();
    pad.onkeydown = (event) => {
      const nudge = { ArrowLeft: [-2, 0], ArrowRight: [2, 0], ArrowUp: [0, -2], ArrowDown: [0, 2] }[event.key];
      if (!nudge) return;
      event.preventDefault();
      go(...this.onPad(this.place).map((value, axis) => value + nudge[axis]));
      this.settle();
    };
  }

  // A slider for each of the domain maker's two factors. It moves the dot along that factor's direction on the pad.
  buildFactors() {
    const { factors } = this.scene;
    const sliders = (factors?.sliders ?? []).map(({ name, marks }, index) => {
      const track = element('div', { className: 'track' }, element('div', { className: 'between', style: 'width: 100%' }));
      track.append(...marks.map((mark) => this.mark({ name: mark.name, colour: '#8b93a1' }, `left: ${100 * mark.at}%`)));
      const input = element('input', { type: 'range', min: 0, max: 1, step: 'any', ariaLabel: name });
      input.oninput = () => {
        const amounts = this.amounts.with(index, input.valueAsNumber);
        this.goTo(factors.start.map((start, axis) => factors.sliders.reduce((sum, { step }, own) => sum + amounts[own] * step[axis], start)));
      };
      input.onchange = () => this.settle();
      const slider = element('div', { className: 'factor' }, element('b', {}, name), element('div', { className: 'rail' }, track, input));
      arrangeNames(track);
      return slider;
    });
    this.find('.factors').replaceChildren(...sliders);
  }

  // How far θ has come along each factor, from 0 to 1.
  get amounts() {
    const { start, sliders } = this.scene.factors;
    const [[a, c], [b, d]] = sliders.map(({ step }) => step);
    const [x, y] = this.place.map((value, axis) => value - start[axis]);
    return [d * x - b * y, a * y - c * x].map((value) => value / (a * d - b * c));
  }

  goTo(place) {
    const [a, b] = this.ends.map((domain) => domain.place);
    const step = [b[0] - a[0], b[1] - a[1]];
    this.move(((place[0] - a[0]) * step[0] + (place[1] - a[1]) * step[1]) / (step[0] ** 2 + step[1] ** 2 || 1), place);
  }

  onPad(place) {
    const [x, y] = this.scene.grid.map(({ low, high }, axis) => (100 * (place[axis] - low)) / (high - low));
    return [x, 100 - y];
  }

  mark({ name, colour }, style) {
    const mark = element('div', { className: 'mark', title: name }, element('span', {}, shortened(name)));
    mark.style.cssText = `${style}; background: ${colour}`;
    return mark;
  }

  move(at, free) {
    this.pause();
    Object.assign(this, { at, free });
    this.show();
  }

  // The server hears of a move only when it is over.
  settle() {
    clearTimeout(this.telling);
    this.telling = setTimeout(() => this.root.courier?.send(), 200);
  }

  report() {
    return { at: this.at, place: this.free, domain: this.here?.name ?? null, fade: this.fading };
  }

  // The real domain at which θ stands, if any.
  get here() {
    const { hull, oneCoordinate, domains } = this.scene;
    const { place } = this;
    const distance = (domain) => Math.hypot(...domain.place.map((value, axis) => value - place[axis]));
    const near = (hull || oneCoordinate ? domains : this.ends).filter((domain) => distance(domain) < NEAR * place.length);
    return near.sort((a, b) => distance(a) - distance(b))[0];
  }

  play() {
    const [low, high] = this.scene.slider.seen;
    const start = performance.now() - (Math.acos(1 - 2 * clamp((this.at - low) / (high - low), 0, 1)) * PERIOD_MS) / (2 * Math.PI);
    const tick = (now) => {
      if (!this.root.isConnected) return this.pause();
      this.at = low + ((high - low) * (1 - Math.cos((2 * Math.PI * (now - start)) / PERIOD_MS))) / 2;
      this.free = null;
      this.show();
      this.playing = requestAnimationFrame(tick);
    };
    this.playing = requestAnimationFrame(tick);
    this.find('.play').textContent = 'Pause';
  }

  pause() {
    this.playing = cancelAnimationFrame(this.playing);
    this.find('.play').textContent = 'Play';
  }

  show() {
    const { painter, place } = this;
    const [words, past] = this.describe();
    Object.assign(this.find('.controls input'), { value: this.at, ariaValueText: words });
    Object.assign(this.find('output'), { textContent: words, className: past ? 'past' : '' });
    this.root.classList.toggle('off-the-line', Boolean(this.free));
    if (this.scene.hull) this.find('.dot').style.cssText = this.onPad(place).map((value, axis) => `${axis ? 'top' : 'left'}: ${value}%`).join(';');
    this.root.querySelectorAll('.factors input').forEach((input, index) => (input.value = this.amounts[index]));
    if (!painter) return;
    painter.put(this.find('.generated'), painter.generated(place));
    if (this.fading) painter.put(this.find('.compared'), painter.crossFade(this.ends, clamp(this.at, 0, 1)));
    if (this.compared !== this.fading) this.nameTheComparison();
    this.drawn += 1;
    this.announce();
  }

  // Tell the user's drawing how images look here.
  announce() {
    const { painter, place } = this;
    if (!painter) return;
    const detail = { view: painter.described(place), ink: () => painter.ink(place) / (this.firstInk ??= painter.ink(this.scene.domains[0].place)) };
    window.dispatchEvent(new CustomEvent('causalda-theta', { detail }));
  }

  nameTheComparison() {
    this.compared = this.fading;
    const name = (title, detail, colour) => element('div', { className: 'name', style: `--colour: ${colour}`, title: detail }, element('b', {}, title), element('small', {}, detail));
    const names = this.fading ? [name('Cross-fade', 'no θ involved', '#8b93a1')] : this.ends.map((end) => name(this.scene.real ? 'Real' : 'Generated', end.name, end.colour));
    this.find('.beside').replaceChildren(...names);
    this.find('.compared').ariaLabel = this.fading ? 'The two domains faded into each other' : 'Images of the two domains';
    if (!this.fading) this.painter.put(this.find('.compared'), this.painter.ofDomains(this.ends));
  }

  // Where θ stands in words, and whether that is outside all that the model saw.
  describe() {
    const { hull, slider } = this.scene;
    const { at, place, here } = this;
    const [first, second] = this.ends.map((domain) => shortened(domain.name));
    if (here) return [`At ${here.name}, a real domain`, false];
    const past = this.free ? !inside(hull, place) : at < slider.seen[0] || at > slider.seen[1];
    const ending = past ? ': an extrapolation' : ': an unseen domain';
    if (this.free) return [`θ = (${place.map((value) => value.toFixed(2)).join(', ')})${ending}`, past];
    if (at < 0 || at > 1) return [`${Math.round(100 * Math.max(-at, at - 1))}% past ${at < 0 ? first : second}${ending}`, past];
    return [`${Math.round(100 * at)}% of the way from ${first} to ${second}${ending}`, past];
  }
}

function inside(outline, [x, y]) {
  return outline.every(([ax, ay], index) => {
    const [bx, by] = outline[(index + 1) % outline.length];
    return (bx - ax) * (y - ay) - (by - ay) * (x - ax) >= -1e-6;
  });
}
