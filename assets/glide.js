// Real rows in two columns, gliding with the sliders. The server sends the moved rows at a few positions of each
// slider, and those in between are interpolated here.

const MARGIN = { left: 86, right: 14, top: 8, bottom: 46 };
const MOST_LETTERS = 10;

export default function ({ data, parentElement }) {
  const root = parentElement.querySelector('.glide');
  const glide = (root.glide ??= new Glide(root));
  glide.update(data);
  const listener = ({ detail }) => glide.slide(detail);
  window.removeEventListener('causalda-slide', root.listener);
  window.addEventListener('causalda-slide', (root.listener = listener));
  return () => window.removeEventListener('causalda-slide', root.listener);
}

class Glide {
  constructor(root) {
    this.root = root;
    this.canvas = root.querySelector('canvas');
    new ResizeObserver(() => this.data && this.draw()).observe(this.canvas);
  }

  update(data) {
    Object.assign(this, { data, points: data.now });
    const { real, axes, colour } = data;
    this.canvas.ariaLabel = `Real rows of ${real[0].name} as they move with θ, by ${axes[0].name} and ${axes[1].name}`;
    const entries = [...real.map(({ name, colour }) => [`${name}, real`, colour]), [`${real[0].name}'s rows, moved to this θ`, colour]];
    this.root.querySelector('.legend').replaceChildren(...entries.map(([name, colour]) => {
      const entry = document.createElement('span');
      entry.append(Object.assign(document.createElement('i'), { style: `background: ${colour}` }), name);
      return entry;
    }));
    this.ranges = axes.map(({ levels }, axis) => {
      if (levels.length) return [-0.6, levels.length - 0.4];
      const values = real.flatMap(({ points }) => points[axis]).filter((value) => value !== null).sort((a, b) => a - b);
      const [low, high] = [0.002, 0.998].map((share) => values[Math.floor(share * values.length)] ?? 0);
      const margin = 0.12 * (high - low) || 1;
      return [low - margin, high + margin];
    });
    this.slide(this.last ?? {}) || this.draw();
  }

  // Without a position, the slider is only pointed at, or has been let go.
  slide({ slider, at }) {
    this.last = { slider, at };
    const { frames, steps } = this.data;
    if (at === undefined || !Object.hasOwn(frames, slider)) return false;
    const below = Math.max(0, steps.slice(0, -1).findLastIndex((step) => step <= at));
    const share = (at - steps[below]) / (steps[below + 1] - steps[below]);
    const [from, to] = frames[slider].slice(below);
    this.points = from.map((values, axis) => values.map((value, row) => (value === null ? null : value + share * (to[axis][row] - value))));
    this.draw();
    return true;
  }

  draw() {
    const { canvas, data } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = canvas.getContext('2d');
    pen.scale(devicePixelRatio, devicePixelRatio);
    const ends = [[MARGIN.left, width - MARGIN.right], [height - MARGIN.bottom, MARGIN.top]];
    const [across, up] = this.ranges.map(([low, high], axis) => (value) => ends[axis][0] + ((value - low) / (high - low)) * (ends[axis][1] - ends[axis][0]));
    this.drawAxes(pen, across, up, ends, height);
    pen.beginPath();
    pen.rect(MARGIN.left, MARGIN.top, ends[0][1] - MARGIN.left, ends[1][0] - MARGIN.top);
    pen.clip();
    const groups = [...data.real.map(({ points, colour }) => [points, colour, 0.4, 2.6]), [this.points, data.colour, 0.85, 3]];
    for (const [[xs, ys], colour, opacity, radius] of groups) {
      Object.assign(pen, { fillStyle: colour, globalAlpha: opacity });
      pen.beginPath();
      xs.forEach((x, row) => {
        if (x === null || ys[row] === null) return;
        pen.moveTo(across(x) + radius, up(ys[row]));
        pen.arc(across(x), up(ys[row]), radius, 0, 2 * Math.PI);
      });
      pen.fill();
    }
  }

  drawAxes(pen, across, up, [[left, right], [bottom, top]], height) {
    const { color, font } = getComputedStyle(this.root);
    Object.assign(pen, { fillStyle: color, font, textBaseline: 'middle', textAlign: 'center', globalAlpha: 0.12 });
    const [xs, ys] = [0, 1].map((axis) => this.ticks(axis));
    for (const [at] of xs) pen.fillRect(across(at), top, 1, bottom - top);
    for (const [at] of ys) pen.fillRect(left, up(at), right - left, 1);
    pen.globalAlpha = 0.8;
    for (const [at, words] of xs) pen.fillText(words, across(at), bottom + 13, (right - left) / xs.length);
    pen.fillText(this.data.axes[0].name, (left + right) / 2, height - 10, right - left);
    pen.save();
    pen.rotate(-Math.PI / 2);
    pen.fillText(this.data.axes[1].name, -(top + bottom) / 2, 9, bottom - top);
    pen.restore();
    pen.textAlign = 'right';
    for (const [at, words] of ys) pen.fillText(words, left - 6, up(at), left - 26);
  }

  ticks(axis) {
    const { levels } = this.data.axes[axis];
    const every = Math.ceil(levels.length / 12);
    if (levels.length) return levels.map((level, at) => [at, level.length > MOST_LETTERS ? `${level.slice(0, MOST_LETTERS - 1)}…` : level]).filter(([at]) => at % every === 0);
    const [low, high] = this.ranges[axis];
    const power = 10 ** Math.floor(Math.log10((high - low) / 4));
    const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (factor * power) <= 8);
    const first = Math.ceil(low / step);
    return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step).map((at) => [at, `${+at.toPrecision(10)}`]);
  }
}
