// The θ sliders. A position is 0 at the first domain and 1 at the second. The first slider moves every
// module, and each of the others moves one, or takes it from any domain. The curves hear of each move by an event.

const PATIENCE_MS = 1500;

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
    this.root = root;
    this.data = data;
    this.adopt(data.view);
    this.whole = this.build('whole', data.sliders.length ? 'θ, all changing modules' : 'θ', data.marks);
    arrangeNames(this.whole.querySelector('.track'));
    this.parts = data.sliders.map(({ title, marks }, index) => this.build(index, `θ of ${title}`, marks));
    root.querySelector('.whole').replaceChildren(this.whole);
    root.querySelector('.modules').replaceChildren(...this.parts);
    this.show();
  }

  adopt({ at, modules, spot }) {
    Object.assign(this, { at, modules: { ...modules }, spot });
  }

  // A module's place is a position, or the name of a domain.
  set(key, place) {
    if (key === 'whole') this.adopt({ at: place, modules: {}, spot: null });
    else this.modules[key] = place;
    this.show();
  }

  // One move is on its way at a time, so the plots follow a drag as fast as the server can draw them.
  update(view, drawnLive, trigger) {
    Object.assign(this, { trigger, drawnLive });
    if (view.move === this.move) this.answered();
    else if (!view.move && !this.timer && !this.dragging) {
      this.adopt(view); // θ was set elsewhere, on the map
      this.show();
    }
  }

  send() {
    this.unsent = Boolean(this.timer);
    if (this.timer) return;
    this.move = Math.random().toString(36).slice(2);
    this.timer = setTimeout(() => {
      this.unsent = true;
      this.answered();
    }, (this.patience = (this.patience ?? PATIENCE_MS / 2) * 2));
    this.root.setAttribute('aria-busy', true);
    this.trigger('moved', { at: this.at, modules: this.modules, spot: this.spot, move: this.move });
  }

  answered() {
    if (!this.unsent) this.patience = undefined;
    this.timer = clearTimeout(this.timer);
    this.root.setAttribute('aria-busy', false);
    if (this.unsent && this.whole.isConnected) this.send();
  }

  build(key, title, marks) {
    const { low, high } = this.data;
    const share = (at) => (at - low) / (high - low);
    const slider = this.root.querySelector('template').content.firstElementChild.cloneNode(true);
    slider.querySelector('b').textContent = slider.querySelector('b').title = title;
    Object.assign(slider.querySelector('.between').style, { left: `${100 * share(0)}%`, width: `${100 / (high - low)}%` });
    for (const { name, at, colour } of marks.filter(({ at }) => at >= low && at <= high).sort((a, b) => a.at - b.at)) {
      const mark = Object.assign(document.createElement('div'), { className: 'mark', title: name });
      mark.style.cssText = `left: ${100 * share(at)}%; background: ${colour}`;
      mark.append(Object.assign(document.createElement('span'), { textContent: shortened(name) }));
      slider.querySelector('.track').append(mark);
    }
    const input = Object.assign(slider.querySelector('input'), { min: low, max: high, ariaLabel: title });
    const announce = (at) => window.dispatchEvent(new CustomEvent('causalda-slide', { detail: { slider: String(key), at } }));
    input.oninput = () => {
      this.dragging = true;
      this.set(key, input.valueAsNumber);
      announce(input.valueAsNumber);
      if (!this.drawnLive) this.send();
    };
    input.onpointerenter = input.onfocus = () => this.dragging || announce();
    input.onchange = input.onpointerup = () => {
      if (this.dragging) this.send();
      this.dragging = false;
      announce();
    };
    const select = Object.assign(slider.querySelector('select'), { ariaLabel: `Origin of ${title}` });
    select.append(new Option('take from…', ''), ...marks.map(({ name }) => new Option(name, name)));
    select.options[0].hidden = true;
    select.onchange = () => {
      this.set(key, select.value);
      announce();
      this.send();
    };
    slider.marks = marks;
    return slider;
  }

  show() {
    [this.whole, ...this.parts].forEach((slider, index) => {
      const own = this.modules[index - 1];
      const taken = typeof own === 'string';
      const at = taken ? slider.marks.find(({ name }) => name === own).at : (own ?? this.at);
      const mixed = index === 0 && Object.keys(this.modules).length > 0;
      const mapped = Boolean(this.spot) && own === undefined;
      const plain = index ? `${Math.round(100 * at)}%` : this.describe(at);
      const words = mixed ? 'set for each module' : mapped ? 'set on the map' : taken ? '' : plain;
      Object.assign(slider.querySelector('input'), { value: at, ariaValueText: words || own, className: mapped ? 'idle' : '' });
      Object.assign(slider.querySelector('output'), { textContent: words, className: words === plain && (at < 0 || at > 1) ? 'past' : '' });
      slider.querySelector('select').value = taken ? own : '';
    });
  }

  describe(at) {
    const [first, second] = [this.data.first, this.data.second].map(shortened);
    if (at === 0 || at === 1) return `at ${at ? second : first}`;
    if (at < 0 || at > 1) return `${Math.round(100 * Math.max(-at, at - 1))}% past ${at < 0 ? first : second}: an extrapolation`;
    return `${Math.round(100 * at)}% of the way from ${first} to ${second}`;
  }
}
