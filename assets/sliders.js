// Explore's sliders. A position is 0 at the first domain and 1 at the second. The first slider moves every module
// and the label's distribution. Each of the others moves one of these, or takes it from any domain. The curves hear
// of each move by an event.

const POINTER_REACH = 0.015; // a mark catches a dragged thumb from this far
const KEY_REACH = 0.005; // half a step, so that the arrow keys can leave a mark
const OVERLAP = 0.015; // of the track

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector('.sliders');
  const { view, drawnLive, ...layout } = data;
  if (root.layout !== JSON.stringify(layout)) {
    root.layout = JSON.stringify(layout);
    root.sliders = new Sliders(root, data);
  }
  root.sliders.update(view, drawnLive, setTriggerValue);
}

class Sliders {
  constructor(root, data) {
    this.data = data;
    this.courier = root.courier ??= new Courier(root, () => ({ ...root.sliders.view, repeated: !root.sliders.moved }));
    this.template = root.querySelector('template');
    this.adopt(data.view);
    this.whole = this.build('whole', data.title, data.marks);
    arrangeNames(this.whole.querySelector('.track'));
    this.parts = data.sliders.map(({ key, title, marks }) => this.build(key, title, marks));
    root.querySelector('.whole').replaceChildren(this.whole);
    root.querySelector('.modules').replaceChildren(...this.parts);
    this.show();
  }

  adopt({ at, modules = {}, spot = null, domain = null }) {
    this.view = { at, modules: { ...modules }, spot, domain };
  }

  // `domain` names the domain on whose mark the slider rests, or that it is taken from.
  set(key, at, domain) {
    if (key === 'whole') this.adopt({ at, domain });
    else this.view.modules[key] = domain ?? at;
    this.moved = true;
    this.show();
  }

  update(view, drawnLive, trigger) {
    this.drawnLive = drawnLive;
    this.courier.hear(view.move, trigger);
    // The server's place counts if it answers our last move, or if it was set elsewhere, as on the map.
    if ((!view.move || view.move === this.courier.move) && !this.courier.busy && !this.dragging) {
      this.adopt(view);
      this.moved = false;
      this.show();
    }
  }

  // The position and the domain that a thumb stands for. The two ends go by their positions.
  caught(value, marks, reach) {
    const distance = ({ at }) => Math.abs(at - value);
    const near = marks.filter((mark) => distance(mark) <= reach).sort((a, b) => distance(a) - distance(b));
    const end = near.find(({ name }) => name === this.data.first || name === this.data.second);
    return end ? [end.at, null] : [near[0]?.at ?? value, near[0]?.name ?? null];
  }

  build(key, title, marks) {
    const { low, high } = this.data;
    const share = (at) => (at - low) / (high - low);
    const slider = this.template.content.firstElementChild.cloneNode(true);
    slider.querySelector('b').textContent = slider.querySelector('b').title = title;
    Object.assign(slider.querySelector('.between').style, { left: `${100 * share(0)}%`, width: `${100 / (high - low)}%` });
    let [before, stacked] = [-Infinity, 0];
    for (const { name, at, colour } of marks.filter(({ at }) => at >= low && at <= high).sort((a, b) => a.at - b.at)) {
      const mark = Object.assign(document.createElement('div'), { className: 'mark', title: name });
      stacked = share(at) - before < OVERLAP ? stacked + 1 : 0; // a mark that would hide another stands above it
      before = share(at);
      mark.style.cssText = `left: ${100 * share(at)}%; background: ${colour}; --lift: ${6 * (stacked % 3)}px`;
      mark.append(Object.assign(document.createElement('span'), { textContent: shortened(name) }));
      slider.querySelector('.track').append(mark);
    }
    const input = Object.assign(slider.querySelector('input'), { min: low, max: high, ariaLabel: title });
    const announce = (at) => window.dispatchEvent(new CustomEvent('causalda-slide', { detail: { slider: key, at } }));
    input.oninput = () => {
      this.dragging = true;
      this.set(key, ...this.caught(input.valueAsNumber, marks, input.matches(':active') ? POINTER_REACH : KEY_REACH));
      announce(input.valueAsNumber);
      if (!this.drawnLive) this.courier.send();
    };
    input.onpointerenter = input.onfocus = () => this.dragging || announce();
    input.onchange = input.onpointerup = () => {
      if (this.dragging) this.courier.send();
      this.dragging = false;
      announce();
    };
    const select = Object.assign(slider.querySelector('select'), { ariaLabel: `Origin of ${title}` });
    select.append(new Option('take from…', ''), ...marks.map(({ name }) => new Option(name, name)));
    select.options[0].hidden = true;
    select.onchange = () => {
      this.set(key, null, select.value);
      announce();
      this.courier.send();
    };
    return Object.assign(slider, { key, marks });
  }

  show() {
    const { at, modules, spot, domain } = this.view;
    const mixed = Object.keys(modules).some((key) => key !== 'label');
    const words = mixed ? 'set for each module' : spot ? 'set on the map' : domain === null ? null : `at ${shortened(domain)}`;
    this.place(this.whole, at, words ?? this.describe(at), { idle: Boolean(spot), positioned: words === null });
    for (const slider of this.parts) {
      const where = modules[slider.key] ?? domain ?? (spot ? null : at);
      const taken = typeof where === 'string';
      const position = (taken ? slider.marks.find(({ name }) => name === where)?.at : where) ?? at;
      const said = taken ? '' : where === null ? 'set on the map' : `${Math.round(100 * where)}%${where < 0 || where > 1 ? ', extrapolated' : ''}`;
      this.place(slider, position, said, { idle: where === null, positioned: typeof where === 'number', spoken: said || where });
      slider.querySelector('select').value = taken ? where : '';
    }
  }

  place(slider, at, words, { idle, positioned, spoken = words }) {
    Object.assign(slider.querySelector('input'), { value: at, ariaValueText: spoken, className: idle ? 'idle' : '' });
    Object.assign(slider.querySelector('output'), { textContent: words, className: positioned && (at < 0 || at > 1) ? 'past' : '' });
  }

  describe(at) {
    const [first, second] = [this.data.first, this.data.second].map(shortened);
    if (at === 0 || at === 1) return `at ${at ? second : first}`;
    if (at < 0 || at > 1) return `${Math.round(100 * Math.max(-at, at - 1))}% past ${at < 0 ? first : second}: an extrapolation`;
    return `${Math.round(100 * at)}% of the way from ${first} to ${second}`;
  }
}
