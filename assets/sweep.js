// A sheet of generated images that follows θ. The server sends keyframes in the common frame, and every picture
// is blended, warped and toned here, so a drag never waits for the server. See workspace/views/image_sweep.py.
//
// `at` is a position on the slider: 0 at the first domain and 1 at the second. A `place` is a point among the
// keyframes: [at], or on the pad θ itself.

const PERIOD_MS = 6000;
const TILE = 60; // about how many pixels are drawn along each image's longer side
const NEAR = 0.015;
const CUBIC = [-9 / 128, 111 / 128, 29 / 128, -3 / 128];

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
    const track = this.find('.track');
    Object.assign(this.find('.between').style, { left: `${100 * share(seen[0])}%`, right: `${100 - 100 * share(seen[1])}%` });
    track.querySelectorAll('.mark').forEach((mark) => mark.remove());
    // With one coordinate every domain lies on the slider's line. With more, only its two ends do.
    const marked = this.scene.domains.filter((domain) => this.ends.includes(domain) || (this.scene.oneCoordinate && domain.at >= low && domain.at <= high));
    track.append(...marked.sort((a, b) => a.at - b.at).map((domain) => this.mark(domain, `left: ${100 * share(domain.at)}%`)));
    arrangeNames(track);
    const input = Object.assign(this.find('.rail input'), { min: low, max: high });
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
    const go = (x, y) => {
      const place = [x / 100, 1 - y / 100].map((share, axis) => grid[axis].low + clamp(share, 0, 1) * (grid[axis].high - grid[axis].low));
      const [a, b] = this.ends.map((domain) => domain.place);
      const step = [b[0] - a[0], b[1] - a[1]];
      this.move(((place[0] - a[0]) * step[0] + (place[1] - a[1]) * step[1]) / (step[0] ** 2 + step[1] ** 2 || 1), place);
    };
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
    Object.assign(this.find('.rail input'), { value: this.at, ariaValueText: words });
    Object.assign(this.find('output'), { textContent: words, className: past ? 'past' : '' });
    this.root.classList.toggle('off-the-line', Boolean(this.free));
    if (this.scene.hull) this.find('.dot').style.cssText = this.onPad(place).map((value, axis) => `${axis ? 'top' : 'left'}: ${value}%`).join(';');
    if (!painter) return;
    painter.put(this.find('.generated'), painter.generated(place));
    if (this.fading) painter.put(this.find('.compared'), painter.crossFade(this.ends, clamp(this.at, 0, 1)));
    if (this.compared !== this.fading) this.nameTheComparison();
    this.drawn += 1;
  }

  nameTheComparison() {
    this.compared = this.fading;
    const name = (title, detail, colour) => element('div', { className: 'name', style: `--colour: ${colour}`, title: detail }, element('b', {}, title), element('small', {}, detail));
    const names = this.fading ? [name('Cross-fade', 'no θ involved', '#8b93a1')] : this.ends.map((end) => name('Real', end.name, end.colour));
    this.find('.beside').replaceChildren(...names);
    this.find('.compared').ariaLabel = this.fading ? 'The two domains faded into each other' : 'Real images of the two domains';
    if (!this.fading) this.painter.put(this.find('.compared'), this.painter.real());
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

// A sheet is a Float32Array of [row][column][channel][y][x], with values in 0-1.
class Painter {
  static async load(scene) {
    const painter = new Painter(scene);
    [painter.keyframes, painter.realRows] = await Promise.all([painter.rows(scene.keyframes), painter.rows(scene.real)]);
    return painter;
  }

  // Small images are doubled once by a cubic, which keeps their edges crisp under the quick bilinear warp.
  constructor(scene) {
    const [height, width, channels] = scene.shape;
    const zoom = Math.max(1, Math.round(TILE / Math.max(height, width) / (channels === 3 ? 1.5 : 1)));
    const fine = Math.min(zoom, 2);
    Object.assign(this, { scene, channels, fine, columns: scene.columns.length });
    Object.assign(this, { height: height * fine, width: width * fine, tall: height * zoom, wide: width * zoom });
    this.plain = [0, 0, 0, 0, 0, 0, ...[0, 1, 0].flatMap((value) => Array(channels).fill(value))];
  }

  // Each row of tiles in a picture, as [tile][channel][y][x].
  async rows(url) {
    const [height, width, channels] = this.scene.shape;
    const image = Object.assign(new Image(), { src: url });
    await image.decode();
    const context = element('canvas', { width: image.width, height: image.height }).getContext('2d', { willReadFrequently: true });
    context.drawImage(image, 0, 0);
    const { data, width: across } = context.getImageData(0, 0, image.width, image.height);
    const plane = new Float32Array(height * width);
    return Array.from({ length: image.height / height }, (_, row) => {
      const values = new Float32Array(across * height * channels * this.fine ** 2);
      for (let index = 0; index < (across / width) * channels; index++) {
        const first = 4 * (row * height * across + Math.floor(index / channels) * width) + (index % channels);
        for (let y = 0; y < height; y++) for (let x = 0; x < width; x++) plane[y * width + x] = data[first + 4 * (y * across + x)] / 255;
        values.set(this.fine === 2 ? doubled(doubled(plane, width), height) : plane, index * this.height * this.width);
      }
      return values;
    });
  }

  generated(place, rows = this.scene.styles) {
    const [origin, ...slopes] = this.scene.viewLine;
    const view = origin.map((value, index) => slopes.reduce((sum, slope, axis) => sum + slope[index] * place[axis], value));
    return this.paint(this.blend(place), view, rows);
  }

  real() {
    const sheet = new Float32Array(2 * this.realRows[0].length);
    this.realRows.forEach((row, index) => sheet.set(row, index * row.length));
    return this.paint(sheet, this.plain, 2);
  }

  crossFade(ends, at) {
    this.fadeEnds ??= ends.map((end) => this.generated(end.place, 2));
    const [{ data: a, width, height }, { data: b }] = this.fadeEnds;
    const mixed = new ImageData(width, height);
    const bytes = new Uint8Array(mixed.data.buffer);
    const share = Math.round(256 * at);
    for (let index = 0; index < a.length; index++) bytes[index] = a[index] + (((b[index] - a[index]) * share) >> 8);
    return mixed;
  }

  put(canvas, image) {
    if (canvas.width !== image.width || canvas.height !== image.height) Object.assign(canvas, { width: image.width, height: image.height });
    canvas.getContext('2d').putImageData(image, 0, 0);
  }

  blend(place) {
    let corners = [[0, 1]];
    this.scene.grid.forEach(({ low, high, keys }, axis) => {
      const spot = clamp((place[axis] - low) / (high - low), 0, 1) * (keys - 1);
      const below = Math.min(Math.floor(spot), keys - 2);
      corners = corners.flatMap(([key, weight]) => [[key * keys + below, weight * (below + 1 - spot)], [key * keys + below + 1, weight * (spot - below)]]);
    });
    const sheet = new Float32Array(this.keyframes[0].length);
    for (const [key, weight] of corners) {
      const keyframe = this.keyframes[key];
      for (let index = 0; index < sheet.length; index++) sheet[index] += weight * keyframe[index];
    }
    return sheet;
  }

  // As Views.show does, but at the screen's resolution.
  paint(sheet, view, rows) {
    const { height, width, tall, wide, channels, columns } = this;
    const stride = width + 2;
    const { corner, right, down } = this.reads(view);
    const image = new ImageData(columns * wide, rows * tall);
    const pixels = new Uint32Array(image.data.buffer).fill(0xff000000);
    const framed = new Float32Array(stride * (height + 2));
    for (let channel = 0; channel < channels; channel++) {
      const [low, high, fill] = [0, 1, 2].map((part) => view[6 + part * channels + channel]);
      const spread = channels === 1 ? 0x010101 : 1 << (8 * channel);
      const tones = Uint32Array.from({ length: 256 }, (_, level) => spread * Math.round(clamp(255 * low + (high - low) * level, 0, 255)));
      framed.fill(clamp(fill, 0, 1));
      for (let tile = 0; tile < rows * columns; tile++) {
        const from = (tile * channels + channel) * height * width;
        for (let y = 0; y < height; y++) framed.set(sheet.subarray(from + y * width, from + (y + 1) * width), (y + 1) * stride + 1);
        const origin = Math.floor(tile / columns) * tall * image.width + (tile % columns) * wide;
        for (let y = 0, index = 0; y < tall; y++)
          for (let to = origin + y * image.width, end = to + wide; to < end; to++, index++) {
            const at = corner[index];
            const top = framed[at] + right[index] * (framed[at + 1] - framed[at]);
            const bottom = framed[at + stride] + right[index] * (framed[at + stride + 1] - framed[at + stride]);
            pixels[to] |= tones[(255 * (top + down[index] * (bottom - top)) + 0.49) | 0];
          }
      }
    }
    return image;
  }

  // For each drawn pixel, where it reads in a tile that has a frame of background around it.
  reads(view) {
    const { height, width, tall, wide } = this;
    const [a, b, shiftX, c, d, shiftY] = exponential(view.slice(0, 6).map((value) => -value));
    const unit = Math.max(height, width) / 2;
    const [count, zoom] = [tall * wide, wide / width];
    const [corner, right, down] = [new Int32Array(count), new Float32Array(count), new Float32Array(count)];
    for (let index = 0; index < count; index++) {
      const x = ((index % wide) + 0.5) / zoom - width / 2;
      const y = (Math.floor(index / wide) + 0.5) / zoom - height / 2;
      const column = clamp(a * x + b * y + shiftX * unit + width / 2 + 0.5, 0, width + 0.999);
      const row = clamp(c * x + d * y + shiftY * unit + height / 2 + 0.5, 0, height + 0.999);
      corner[index] = Math.floor(row) * (width + 2) + Math.floor(column);
      right[index] = column % 1;
      down[index] = row % 1;
    }
    return { corner, right, down };
  }
}

// Rows of this length, made twice as long by Catmull-Rom's cubic and turned into columns.
function doubled(plane, length) {
  const rows = plane.length / length;
  const result = new Float32Array(2 * plane.length);
  for (let row = 0; row < rows; row++)
    for (let x = 0; x < 2 * length; x++) {
      const [centre, side] = [x >> 1, x & 1 ? 1 : -1];
      let sum = 0;
      for (let tap = 0; tap < 4; tap++) sum += CUBIC[tap] * plane[row * length + clamp(centre + (tap - 1) * side, 0, length - 1)];
      result[x * rows + row] = clamp(sum, 0, 1);
    }
  return result;
}

// The matrix exponential of an affine map's top two rows, by scaling and squaring.
function exponential(log) {
  let m = log.map((value, index) => value / 2 ** 20 + (index % 4 === 0));
  for (let turn = 0; turn < 20; turn++) m = m.map((_, index) => m[index - (index % 3)] * m[index % 3] + m[index - (index % 3) + 1] * m[3 + (index % 3)] + (index % 3 === 2 ? m[index] : 0));
  return m;
}
