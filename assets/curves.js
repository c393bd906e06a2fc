// Generated columns beside real ones. The server sends each column's quantiles, or its levels' shares, at a few
// positions of each slider. Those in between are interpolated here, so the curves keep up with a drag.

const POINTS = 90;
const BANDWIDTH = 0.22; // in standard deviations

export default function ({ data, parentElement }) {
  const root = parentElement.querySelector('.curves');
  const curves = (root.curves ??= new Curves(root));
  curves.update(data);
  const listener = ({ detail }) => curves.slide(detail);
  window.removeEventListener('causalda-slide', root.listener);
  window.addEventListener('causalda-slide', (root.listener = listener));
  return () => window.removeEventListener('causalda-slide', root.listener);
}

class Curves {
  constructor(root) {
    this.root = root;
  }

  update(data) {
    this.data = data;
    const layout = JSON.stringify([data.columns, data.real, data.graph]);
    if (layout !== this.layout) this.build();
    this.layout = layout;
    for (const panel of this.panels) panel.draw(data.now[panel.name]);
    this.slide(this.last ?? {});
  }

  build() {
    const { columns, real, now, colour, graph, frames } = this.data;
    this.root.style.setProperty('--lit', colour);
    this.root.style.setProperty('--across', columns.length === 4 ? 2 : Math.min(columns.length, 3));
    this.panels = columns.map((column) => new Panel(column, real, now[column.name], colour, frames.time?.[column.name] ?? []));
    this.root.querySelector('.panels').replaceChildren(...this.panels.map(({ element }) => element));
    const entries = [...real, { name: 'Generated at this θ', colour }].map(({ name, colour }) => {
      const entry = document.createElement('span');
      entry.append(Object.assign(document.createElement('i'), { style: `background: ${colour}` }), name);
      return entry;
    });
    this.root.querySelector('.legend').replaceChildren(...entries);
    this.root.querySelector('.graph').hidden = !graph;
    this.light = graph ? drawGraph(this.root.querySelector('.graph svg'), graph) : () => {};
  }

  // Without a position, the slider is only pointed at, or has been let go.
  slide({ slider, at }) {
    this.last = { slider, at };
    const { moves, frames, steps, graph } = this.data;
    const lit = graph ? moves[slider] : undefined;
    this.light(lit);
    const caption = lit ? `This slider moves ${listed(lit)}, and nothing else.` : 'Point at a slider to see what it moves.';
    this.root.querySelector('.graph figcaption').textContent = caption;
    const below = Math.max(0, steps.slice(0, -1).findLastIndex((step) => step <= at));
    const share = (at - steps[below]) / (steps[below + 1] - steps[below]);
    for (const panel of this.panels) {
      panel.element.classList.toggle('lit', Boolean(lit?.includes(panel.name)));
      if (at === undefined || !Object.hasOwn(frames[slider] ?? {}, panel.name)) continue;
      const [from, to] = frames[slider][panel.name].slice(below);
      panel.draw(from.map((value, index) => value + share * (to[index] - value)));
    }
  }
}

class Panel {
  constructor({ name, levels }, real, generated, colour, periods) {
    Object.assign(this, { name, levels, groups: real.length + 1 });
    const summaries = real.map(({ columns }) => columns[name]);
    const framing = summaries.flat().length ? summaries : [generated]; // two targets have no real labels
    const values = [...framing, ...periods].flat();
    const margin = 0.15 * (Math.max(...values) - Math.min(...values)) || 1;
    [this.low, this.high] = [Math.min(...values) - margin, Math.max(...values) + margin];
    this.top = levels.length ? 1 : 1.2 * Math.max(...framing.flatMap((summary) => this.density(summary)), 1e-30);

    const look = (colour, width) => ({ stroke: colour, 'stroke-width': width, 'vector-effect': 'non-scaling-stroke' });
    const outlines = real.map(({ colour }, index) =>
      svgElement('path', { d: this.path(summaries[index], index), fill: levels.length ? colour : 'none', ...look(colour, 2) }),
    );
    this.generated = svgElement('path', { fill: levels.length ? colour : `${colour}40`, ...look(colour, 3) });
    const svg = svgElement('svg', { viewBox: '0 0 100 100', preserveAspectRatio: 'none', role: 'img' }, this.generated, ...outlines);
    svg.ariaLabel = `Generated beside real values of ${name}`;
    const ticks = Object.assign(document.createElement('div'), { className: 'ticks' });
    for (const [text, share] of this.ticks()) {
      const style = `left: ${100 * share}%; max-width: ${100 / (levels.length || 2)}%`;
      ticks.append(Object.assign(document.createElement('span'), { textContent: text, title: text, style }));
    }
    this.element = Object.assign(document.createElement('figure'), { className: 'panel' });
    this.element.append(svg, ticks, Object.assign(document.createElement('figcaption'), { textContent: name, title: name }));
  }

  draw(summary) {
    this.generated.setAttribute('d', this.path(summary, this.groups - 1));
    if (!this.levels.length) this.element.dataset.median = summary[summary.length >> 1];
  }

  path(summary, group) {
    if (!summary.length || (this.levels.length && !summary.some(Boolean))) return ''; // as for a target's held-out labels
    const y = (height) => (99 - (98 * Math.min(height, this.top)) / this.top).toFixed(1);
    if (!this.levels.length) {
      const points = this.density(summary).map((height, index) => `${((100 * index) / (POINTS - 1)).toFixed(1)},${y(height)}`);
      return `M-5,100L${points.join('L')}L105,100`;
    }
    const slot = 100 / this.levels.length;
    const width = (0.7 * slot) / this.groups;
    return summary.map((share, level) => `M${slot * (level + 0.15) + width * group},100V${y(share)}h${0.7 * width}V100`).join('');
  }

  density(quantiles) {
    const step = (this.high - this.low) / (POINTS - 1);
    const mean = quantiles.reduce((sum, value) => sum + value, 0) / quantiles.length;
    const spread = Math.sqrt(quantiles.reduce((sum, value) => sum + (value - mean) ** 2, 0) / quantiles.length);
    const width = Math.max(BANDWIDTH * spread, step);
    const bump = (x) => (sum, value) => sum + Math.exp(-0.5 * ((x - value) / width) ** 2) / width / quantiles.length;
    return Array.from({ length: POINTS }, (_, index) => quantiles.reduce(bump(this.low + index * step), 0));
  }

  ticks() {
    if (this.levels.length) return this.levels.map((level, index) => [level, (index + 0.5) / this.levels.length]);
    const span = this.high - this.low;
    const power = 10 ** Math.floor(Math.log10(span / 4));
    const step = power * [1, 2, 5, 10].find((factor) => span / (power * factor) <= 4.5);
    const values = Array.from({ length: 6 }, (_, index) => (Math.ceil(this.low / step) + index) * step);
    return values.map((value) => [String(+value.toPrecision(10)), (value - this.low) / span]).filter(([, share]) => share > 0.04 && share < 0.96);
  }
}

function listed(names) {
  const shown = names.length > 4 ? [...names.slice(0, 3), `${names.length - 3} more`] : names;
  return new Intl.ListFormat('en-GB').format(shown);
}
