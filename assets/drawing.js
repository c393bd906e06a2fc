// A user's own drawing, which follows the sheet's θ while both predictors read it. It never leaves the browser.
// The sheet announces each θ by an event. See workflows/live/readers.py.

const PEN = 0.085; // of the board's longer side
const READING_MS = 100; // while θ moves, the predictors read this often

export default function ({ data, parentElement, setStateValue }) {
  const root = parentElement.querySelector('.drawing');
  const key = JSON.stringify([data.id, data.names]);
  if (root.key !== key) root.drawing = new Drawing(root, data, root.drawing);
  root.key = key;
  root.drawing.data = data;
  root.onpointerenter = root.onpointerup = root.ondragenter = root.onchange = () => data.layers || setStateValue('wanted', true);
  window.removeEventListener('causalda-theta', root.listener);
  window.addEventListener('causalda-theta', (root.listener = ({ detail }) => root.drawing.follow(detail)));
  window.dispatchEvent(new CustomEvent('causalda-ask-theta'));
  return () => window.removeEventListener('causalda-theta', root.listener);
}

class Drawing {
  constructor(root, data, earlier) {
    Object.assign(this, { data, find: (selector) => root.querySelector(selector), networks: {} });
    const [height, width] = data.shape;
    const board = (this.board = this.find('.board'));
    this.context = board.getContext('2d', { willReadFrequently: true });
    // A drawing stays when another model of the same kind of image takes over.
    this.stale = this.marked = Boolean(earlier?.marked) && String(earlier.data.shape) === String(data.shape);
    if (!this.marked) board.height = Math.round((board.width * height) / width);
    Object.assign(this.find('.moved'), { width, height });
    this.find('.sourceOnly').hidden = !data.names.includes('sourceOnly');
    this.find('.hint').textContent = `${data.extent ? data.invitation : 'Drop a picture'} here`;
    board.onpointerdown = board.onpointermove = (event) => this.pen(event);
    board.onpointerup = () => this.changed();
    this.find('.clear').onclick = () => this.clear();
    this.find('.choose').onclick = () => this.find('input').click();
    this.find('input').onchange = ({ target }) => this.take(target.files[0]).then(() => (target.value = ''));
    root.ondragover = (event) => event.preventDefault();
    root.ondrop = (event) => {
      event.preventDefault();
      this.take(event.dataTransfer.files[0]);
    };
  }

  follow(sheet) {
    const isFirst = !this.sheet;
    this.sheet = sheet;
    if (isFirst && !this.marked) this.clear();
    else this.show();
  }

  get paper() {
    return this.sheet?.view.background[0] > 0.5 ? ['white', 'black'] : ['black', 'white'];
  }

  clear() {
    Object.assign(this.context, { fillStyle: this.paper[0] }).fillRect(0, 0, this.board.width, this.board.height);
    this.marked = false;
    this.changed();
  }

  pen(event) {
    const { board, context } = this;
    if (event.type === 'pointerdown') board.setPointerCapture(event.pointerId);
    if (!board.hasPointerCapture(event.pointerId)) return;
    const to = [event.offsetX, event.offsetY].map((offset) => (offset * board.width) / board.clientWidth);
    Object.assign(context, { strokeStyle: this.paper[1], lineWidth: PEN * Math.max(board.width, board.height), lineCap: 'round' });
    context.stroke(new Path2D(`M${event.type === 'pointerdown' ? to : this.from}L${to}`));
    this.from = to;
    this.marked = this.find('.hint').hidden = true;
  }

  // The picture keeps its proportions, and its corner's colour pads it.
  async take(file) {
    const { board, context } = this;
    const picture = file && (await createImageBitmap(file).catch(() => null));
    if (!picture) return (this.find('output').textContent = 'That is no picture that this browser can read. Try a PNG or a JPEG.');
    const scale = Math.min(board.width / picture.width, board.height / picture.height);
    const [width, height] = [scale * picture.width, scale * picture.height];
    Object.assign(context, { fillStyle: 'white', imageSmoothingQuality: 'high' }).fillRect(0, 0, board.width, board.height);
    context.drawImage(picture, 0, 0, 1, 1, 0, 0, board.width, board.height);
    context.drawImage(picture, (board.width - width) / 2, (board.height - height) / 2, width, height);
    this.marked = true;
    this.changed();
  }

  changed() {
    this.stale = true;
    this.show();
    this.read();
  }

  show() {
    const { shape, extent } = this.data;
    if (!this.sheet) return;
    const { view } = this.sheet;
    if (this.stale) this.common = this.marked ? framed(this.board, shape, extent, view.background) : null;
    this.stale = false;
    this.find('.hint').hidden = this.marked;
    const image = new ImageData(shape[1], shape[0]);
    this.inputs = null;
    if (this.common) {
      const common = extent ? reweighted(this.common, shape, view.background, this.sheet.ink()) : this.common;
      const [sourceOnly, adapted] = thereAndBack(common, shape, view);
      this.inputs = { sourceOnly, adapted };
      const size = shape[0] * shape[1];
      image.data.set(image.data.map((_, at) => (at % 4 === 3 ? 255 : 255 * sourceOnly[((at % 4) % shape[2]) * size + (at >> 2)])));
      this.waiting ??= setTimeout(() => this.read(), READING_MS);
    }
    this.find('.moved').getContext('2d').putImageData(image, 0, 0);
  }

  read() {
    const { classes, shape, names, layers } = this.data;
    this.waiting = clearTimeout(this.waiting);
    for (const name of names) {
      const beliefs = this.inputs && layers && (this.networks[name] ??= new Network(layers[name], shape)).read(this.inputs[name]);
      const belief = beliefs ? Math.max(...beliefs) : 0;
      const answer = beliefs ? classes[beliefs.indexOf(belief)] : '–';
      Object.assign(this.find(`.${name} b`), { textContent: answer, title: answer });
      this.find(`.${name} meter`).value = belief;
      this.find(`.${name} span`).textContent = beliefs ? `${Math.round(100 * belief)}% sure` : '';
    }
    const rival = names.length > 1 ? 'Only the adapted predictor allows for θ.' : 'Train again to see a source-only predictor too.';
    this.find('output').textContent = this.inputs ? `Now move θ. ${rival}` : 'It stays in your browser.';
  }
}
