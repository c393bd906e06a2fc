// The graph editor. Python owns the graph: this file draws it, and sends numbered operations back.
// Streamlit can merge quick triggers, so each operation is sent again until Python has applied it.

const LARGE_GRAPH = 16;
const SMALLEST_READABLE = 0.5;
const NOT_IN_SANDBOX = ['undirect', 'confound', 'find', 'blanket', 'layout'];
const ORIGINS = { data: ', by the data', user: ', by your word', assumption: ', by an assumption' };
const KEYS = {
  e: 'draw', r: 'reverse', u: 'undirect', delete: 'delete', backspace: 'delete', c: 'mark', h: 'confound', b: 'blanket', l: 'layout',
  f: 'fit', '+': 'in', '=': 'in', '-': 'out', '/': 'find', '?': 'help', escape: 'cancel', arrowright: 'next', arrowleft: 'previous',
};

export default function ({ data, parentElement, setTriggerValue, setStateValue }) {
  const root = parentElement.querySelector('.editor');
  (window.causaldaVis ??= Promise.withResolvers()).promise.then((vis) => {
    root.editor ??= new Editor(root, vis);
    root.editor.update(data, setTriggerValue, setStateValue);
  });
  return () => root.editor?.destroy();
}

class Editor {
  constructor(root, vis) {
    this.root = root;
    this.canvas = root.querySelector('.canvas');
    this.search = root.querySelector('.search');
    this.browser = Math.random().toString(36).slice(2);
    this.pending = [];
    this.sent = 0;
    this.chosen = []; // one node, or two with or without an edge between them
    this.nodes = new vis.DataSet();
    this.edges = new vis.DataSet();
    this.network = new vis.Network(this.canvas, { nodes: this.nodes, edges: this.edges }, {
      physics: false,
      layout: { improvedLayout: false },
      edges: { smooth: false },
      interaction: { zoomView: false, selectConnectedEdges: false },
      manipulation: { enabled: false, addEdge: (edge, finish) => this.edgeDrawn(edge, finish) },
    });
    this.network.on('click', (click) => this.clicked(click));
    this.network.on('dragStart', () => (this.dragging = true));
    this.network.on('dragEnd', ({ nodes }) => this.dragged(nodes));
    this.network.on('resize', () => setTimeout(() => this.fit()));
    for (const button of root.querySelectorAll('button')) button.onclick = () => this.use(button.dataset.tool);
    root.onkeydown = (event) => this.keyPressed(event);
    this.canvas.addEventListener('wheel', (event) => this.wheeled(event), { capture: true, passive: false });
    this.search.oninput = () => this.searched();
    this.resender = setInterval(() => (this.flush(), this.draw()), 2000); // drawing again follows a change of theme
    this.promised = [];
    this.report = ({ detail }) => this.pending.length && detail.push(new Promise((resolve) => this.promised.push(resolve)));
    window.addEventListener('causalda-report', this.report); // a download waits for the edits on their way
  }

  destroy() {
    clearInterval(this.resender);
    window.removeEventListener('causalda-report', this.report);
    this.network.destroy();
    this.root.editor = undefined;
  }

  // From Python

  update(data, trigger, setState) {
    const asked = JSON.stringify(data.asked) !== JSON.stringify(this.data?.asked ?? null);
    Object.assign(this, { data, trigger, setState });
    this.root.classList.toggle('alone', data.alone);
    const awaited = data.refusal?.browser === this.browser && this.pending.some(({ number }) => number === data.refusal.number);
    if (awaited) this.refusal = data.refusal;
    this.pending = this.pending.filter(({ number }) => number > (data.applied[this.browser] ?? 0));
    if (!this.pending.length) for (const resolve of this.promised.splice(0)) resolve();
    if (asked && data.asked) this.chosen = data.asked.nodes;
    this.draw();
  }

  draw() {
    if (!this.data) return;
    const { nodes, edges, bidirected } = (this.graph = previewed(this.data, this.pending));
    this.chosen = this.chosen.filter((name) => nodes.some((node) => node.name === name));
    this.showTools();
    const style = getComputedStyle(this.root);
    const [text, background, primary, font] = ['text-color', 'background-color', 'primary-color', 'font'].map((key) => style.getPropertyValue(`--st-${key}`).trim());
    const theme = { text, background, primary, font };
    const cycle = this.refusal?.cycle ?? [];
    const lit = this.lit();
    const hidden = new Set(nodes.filter((node) => this.blanketOnly && !node.label && !node.blanket).map(({ name }) => name));
    const nodeLooks = nodes.map((node) => nodeLook(node, this.data.colours, theme, {
      chosen: this.chosen.includes(node.name), faded: lit && !lit.has(node.name), hidden: hidden.has(node.name), inCycle: cycle.includes(node.name),
    }));
    const edgeLooks = edges.map((edge) => {
      const near = [edge.from, edge.to].some((name) => this.chosen.includes(name));
      const inCycle = cycle.some((name, index) => name === edge.from && cycle[index + 1] === edge.to);
      return edgeLook(edge, this.data.alone ? {} : this.data.arrowColours, theme, { chosen: edge === this.selection.edge, near: lit && near, faded: lit && !near, hidden: hidden.has(edge.from) || hidden.has(edge.to), inCycle });
    });
    edgeLooks.push(...bidirected.map((edge) => hiddenCauseLook(edge, theme, {
      chosen: edge === this.selection.hiddenCause, faded: lit && ![edge.from, edge.to].some((name) => this.chosen.includes(name)), hidden: hidden.has(edge.from) || hidden.has(edge.to),
    })));
    // Redrawing during a drag would drop the node or edge that is being dragged.
    const picture = JSON.stringify([nodeLooks, edgeLooks, cycle]);
    if (picture === this.picture || this.dragging) return;
    this.picture = picture;
    for (const [state, colour] of Object.entries({ ...this.data.colours, ...this.data.arrowColours })) this.root.style.setProperty(`--${state}`, colour);
    this.canvas.classList.toggle('large', nodes.length > LARGE_GRAPH);
    const shown = this.network.getPositions(this.nodes.getIds());
    const jumped = nodes.length !== this.nodes.length || nodeLooks.some(({ id, x, y }) => shown[id]?.x !== x || shown[id].y !== y);
    replaceAll(this.nodes, nodeLooks);
    replaceAll(this.edges, [...edgeLooks, ...refusedEdge(cycle)]);
    if (jumped) this.fit();
    if (this.drawing) this.network.addEdgeMode();
  }

  // The nodes that stand out while the rest fade: a search's matches or, in a large graph, the choice's neighbours.
  lit() {
    if (this.search.value.trim()) return new Set(this.matches());
    if (!this.chosen.length || this.graph.nodes.length <= LARGE_GRAPH) return null;
    return new Set(this.chosen.flatMap((name) => [name, ...this.neighbours(name)]));
  }

  // A graph that is too large to read whole opens on the label and its blanket.
  fit(all = false) {
    if (!this.graph) return;
    const near = this.graph.nodes.filter((node) => node.label || node.blanket).map((node) => nodeId(node.name));
    this.network.redraw(); // vis measures the nodes as it draws them
    this.network.fit({ nodes: this.blanketOnly ? near : this.nodes.getIds(), maxZoomLevel: document.fullscreenElement ? 2.2 : 1.15 });
    if (!all && near.length > 1 && this.network.getScale() < SMALLEST_READABLE) this.network.fit({ nodes: near, maxZoomLevel: 1 });
  }

  // To Python

  send(operation) {
    this.refusal = null;
    this.pending.push({ ...operation, number: ++this.sent });
    this.draw();
    this.flush();
  }

  flush() {
    if (this.pending.length) this.trigger('operations', { browser: this.browser, operations: this.pending });
  }

  choose(names) {
    const changed = JSON.stringify(names) !== JSON.stringify(this.chosen);
    this.chosen = names;
    this.refusal = null;
    this.draw();
    if (changed) this.setState('chosen', { nodes: names, at: Date.now() });
  }

  // From the user

  get selection() {
    const [a, b] = this.chosen;
    if (b === undefined) return { node: this.graph.nodes.find(({ name }) => name === a) };
    const joins = ({ from, to }) => edgeId(from, to) === edgeId(a, b);
    return { pair: { from: a, to: b }, edge: this.graph.edges.find(joins), hiddenCause: this.graph.bidirected.find(joins) };
  }

  neighbours(name) {
    const ends = [...this.graph.edges, ...this.graph.bidirected].flatMap(({ from, to }) => (from === name ? [to] : to === name ? [from] : []));
    return [...new Set(ends)].sort();
  }

  use(tool) {
    const { node, edge, pair, hiddenCause } = this.selection;
    if (this.data.alone && NOT_IN_SANDBOX.includes(tool)) return;
    if (tool === 'find') return this.search.focus();
    if (tool === 'draw' && pair && !edge) this.send({ kind: 'add', ...pair });
    else if (tool === 'draw') this.setDrawing(!this.drawing);
    else if (tool === 'cancel') this.drawing ? this.setDrawing(false) : this.choose([]);
    else if (tool === 'mark') node && this.send({ kind: 'mark', node: node.name, changing: node.state !== 'changing' });
    else if (tool === 'confound') pair && this.send({ kind: 'confound', ...pair, hidden: !hiddenCause });
    else if (tool === 'delete' && hiddenCause && !edge) this.edit('confound', hiddenCause);
    else if (['reverse', 'undirect', 'delete'].includes(tool)) edge && this.edit(tool, edge);
    else if (tool === 'layout') this.use(this.data.layout === 'free' ? 'layered' : 'free');
    else if (tool === 'layered' || tool === 'free') this.send({ kind: 'layout', layout: tool });
    else if (['undo', 'redo', 'tidy'].includes(tool)) this.send({ kind: tool });
    else this.changeView(tool);
    // The button may just have been disabled, and would take the keyboard's focus with it.
    if (this.root.querySelector(`[data-tool="${tool}"]`)?.disabled) this.canvas.focus({ preventScroll: true });
  }

  edit(kind, { from, to }) {
    this.send({ kind, from, to, hidden: false });
    if (kind === 'delete' || kind === 'confound') this.choose([]); // or the next click on Draw would join the pair again
  }

  changeView(tool) {
    if (tool === 'fit') this.fit(true);
    else if (tool === 'in' || tool === 'out') this.network.moveTo({ scale: this.network.getScale() * (tool === 'in' ? 1.3 : 1 / 1.3) });
    else if (tool === 'next' || tool === 'previous') this.step(tool === 'next' ? 1 : -1);
    else if (tool === 'help') this.root.querySelector('.help').toggleAttribute('hidden');
    else if (tool === 'full') document.fullscreenElement ? document.exitFullscreen() : this.root.requestFullscreen();
    else if (tool === 'blanket') {
      this.blanketOnly = !this.blanketOnly;
      this.draw();
      this.fit(true);
    }
  }

  // Go round the edges of the chosen node, or start at the label.
  step(way) {
    const [node, other] = this.chosen;
    if (node === undefined) return this.choose(this.graph.nodes.filter(({ label }) => label).map(({ name }) => name));
    const ring = [undefined, ...this.neighbours(node)];
    const next = ring.at((Math.max(ring.indexOf(other), 0) + way) % ring.length);
    this.choose(next === undefined ? [node] : [node, next]);
  }

  keyPressed(event) {
    event.stopPropagation(); // Streamlit has shortcuts of its own
    const key = event.key.toLowerCase();
    if (event.target === this.search) return this.searchKeyPressed(key, event.shiftKey);
    const command = event.ctrlKey || event.metaKey;
    const tool = command ? { z: event.shiftKey ? 'redo' : 'undo', y: 'redo' }[key] : !event.altKey && KEYS[key];
    if (!tool) return;
    event.preventDefault();
    this.use(tool);
  }

  matches() {
    const typed = this.search.value.trim().toLowerCase();
    const found = this.graph.nodes.map(({ name }) => name).filter((name) => name.toLowerCase().includes(typed));
    return found.sort((a, b) => a.toLowerCase().indexOf(typed) - b.toLowerCase().indexOf(typed) || a.length - b.length);
  }

  searched() {
    this.refusal = null;
    this.draw();
  }

  searchKeyPressed(key, second) {
    const [name] = this.search.value.trim() ? this.matches() : [];
    if (key !== 'escape' && (key !== 'enter' || name === undefined)) return;
    this.search.value = '';
    this.canvas.focus({ preventScroll: true });
    if (key === 'escape') return this.draw();
    if (this.nodes.get(nodeId(name)).hidden) this.changeView('blanket');
    this.chooseNode(name, second);
    const { x, y } = this.network.canvasToDOM(this.network.getPosition(nodeId(name)));
    const inView = x > 0 && y > 0 && x < this.canvas.clientWidth && y < this.canvas.clientHeight;
    if (!inView || this.network.getScale() < SMALLEST_READABLE) this.network.focus(nodeId(name), { scale: 1 });
  }

  chooseNode(name, second) {
    const [first] = this.chosen;
    this.choose(second && first !== undefined && first !== name ? [first, name] : [name]);
  }

  clicked({ nodes: [node], edges: [edge], event }) {
    this.network.unselectAll();
    this.canvas.focus({ preventScroll: true });
    const ends = this.graph.edges.find(({ from, to }) => edgeId(from, to) === edge) ?? this.graph.bidirected.find((arc) => hiddenCauseId(arc) === edge);
    if (node) this.chooseNode(nameOf(node), event.srcEvent.shiftKey);
    else this.choose(ends ? [ends.from, ends.to] : []);
  }

  // The wheel scrolls the page, unless Ctrl is down, as it is in a pinch.
  wheeled(event) {
    event.stopPropagation();
    if (!event.ctrlKey && !document.fullscreenElement) return;
    event.preventDefault();
    this.network.moveTo({ scale: Math.min(Math.max(this.network.getScale() * Math.exp(-event.deltaY / 500), 0.05), 4) });
  }

  setDrawing(drawing) {
    this.drawing = drawing;
    this.refusal = null;
    this.draw();
    if (drawing) this.network.addEdgeMode();
    else this.network.disableEditMode();
  }

  edgeDrawn({ from, to }, finish) {
    finish(null);
    // vis is still inside its own handler here.
    setTimeout(() => {
      this.dragging = false;
      this.setDrawing(false);
      this.network.unselectAll();
      if (from !== to) this.send({ kind: 'add', from: nameOf(from), to: nameOf(to) });
    });
  }

  dragged(ids) {
    this.dragging = false;
    if (this.drawing) return;
    const places = Object.entries(ids.length ? this.network.getPositions(ids) : {}).map(([id, { x, y }]) => [nameOf(id), [x, y]]);
    this.network.unselectAll();
    if (places.length) this.send({ kind: 'move', places: Object.fromEntries(places) });
    else this.draw();
  }

  showTools() {
    const { node, edge, pair, hiddenCause } = this.selection;
    const button = (tool) => this.root.querySelector(`[data-tool="${tool}"]`);
    const pressed = { draw: this.drawing, confound: hiddenCause, blanket: this.blanketOnly, layered: this.data.layout === 'layered', free: this.data.layout === 'free' };
    for (const [tool, state] of Object.entries(pressed)) button(tool).setAttribute('aria-pressed', Boolean(state));
    button('draw').textContent = pair && !edge ? 'Join these two' : 'Draw an edge';
    button('reverse').disabled = !edge;
    button('delete').disabled = !edge && !hiddenCause;
    button('confound').disabled = !pair;
    button('reverse').textContent = edge && !edge.directed ? 'Give a direction' : 'Reverse';
    button('undirect').disabled = !edge?.directed;
    button('blanket').disabled = !this.graph.nodes.some(({ label }) => label);
    for (const part of ['label', 'blanket']) this.root.querySelector(`.legend .${part}`).parentElement.hidden = button('blanket').disabled;
    button('mark').disabled = !node;
    button('mark').textContent = node?.state === 'changing' ? 'Mark constant' : 'Mark changing';
    button('undo').disabled = !this.data.canUndo && !this.pending.length;
    button('redo').disabled = !this.data.canRedo && !this.pending.length;
    this.canvas.classList.toggle('drawing', Boolean(this.drawing));
    this.root.setAttribute('aria-busy', this.pending.length > 0);
    this.root.querySelector('.legend .sure').parentElement.hidden = !this.graph.edges.some(({ support }) => typeof support === 'number');
    this.root.querySelector('.legend .unknown').parentElement.hidden = !this.graph.nodes.some(({ state }) => state === 'unknown');
    for (const origin of ['data', 'user', 'assumption']) {
      this.root.querySelector(`.legend .${origin}`).parentElement.hidden = this.data.alone || !this.graph.edges.some((edge) => edge.directed && edge.origin === origin);
    }
    this.root.querySelector('.legend .confounded').parentElement.hidden = !this.graph.bidirected.length;
    const message = this.root.querySelector('.message');
    const text = this.refusal?.message ?? this.hint(this.selection);
    message.classList.toggle('refused', Boolean(this.refusal));
    if (message.textContent !== text) message.textContent = text;
  }

  hint({ node, edge, pair, hiddenCause }) {
    if (this.drawing) return 'Drag from a cause to its effect. Press Esc to cancel.';
    if (this.search.value.trim()) {
      const [first, ...rest] = this.matches();
      return first === undefined ? 'No node has that in its name.' : `Enter chooses ${first}${rest.length ? `, the first of ${rest.length + 1}` : ''}.`;
    }
    const sure = typeof edge?.support === 'number' ? ` ${edge.directed ? 'This arrow' : 'An edge'} came back in ${Math.round(100 * edge.support)}% of the resamples.` : '';
    const below = this.data.alone ? '' : ' The evidence is below.';
    const shared = hiddenCause ? ' They also have a hidden common cause.' : '';
    if (edge?.directed) return `${edge.from} → ${edge.to}: the first is a direct cause of the second${(below && ORIGINS[edge.origin]) || ''}.${shared}${sure}${below}`;
    if (edge) return `${edge.from} – ${edge.to}: one causes the other, but which is unknown. The two form one module.${shared}${sure}`;
    if (hiddenCause) return `${pair.from} ↔ ${pair.to}: something that was not measured causes both. Holding one does not move the other.`;
    if (pair) return `${pair.from} and ${pair.to} have no edge.${below}`;
    if (node?.label) return `${node.name} is the label: the column to predict.${node.state === 'changing' ? ' Its own mechanism differs between domains.' : ''}`;
    if (node) {
      const states = { changing: 'differs between domains, so it has a θ', constant: 'is the same in every domain', unknown: 'may differ between domains, so it gets a θ' };
      return `The mechanism that makes ${node.name} ${states[node.state]}. Shift-click another node to ask about the pair.`;
    }
    return `Click an edge or a node to edit it${below && ' and see its evidence'}. Drag a node to move it, or the background to pan.`;
  }
}

function replaceAll(dataSet, items) {
  const kept = new Set(items.map(({ id }) => id));
  dataSet.remove(dataSet.getIds().filter((id) => !kept.has(id)));
  dataSet.update(items);
}

// The arrow that was refused, drawn as the dashed end of its cycle.
function refusedEdge([from, to]) {
  if (from === undefined) return [];
  const smooth = { enabled: true, type: 'curvedCW', roundness: 0.25 };
  return [{ id: 'refused', from: nodeId(from), to: nodeId(to), arrows: 'to', dashes: [4, 7], width: 3, color: RED, smooth }];
}
