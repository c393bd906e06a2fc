// The graph editor. Python owns the graph: this file draws it, and sends numbered operations back.
// Streamlit can merge quick triggers, so each operation is sent again until Python has applied it.

const RED = '#e5484d';
const LARGE_GRAPH = 16;
const nodeId = (name) => `node:${name}`; // a bare name such as "constructor" would clash inside vis
const nameOf = (id) => id.slice('node:'.length);

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector('.editor');
  (window.causaldaVis ??= Promise.withResolvers()).promise.then((vis) => {
    root.editor ??= new Editor(root, vis);
    root.editor.update(data, setTriggerValue);
  });
  return () => root.editor?.destroy();
}

class Editor {
  constructor(root, vis) {
    this.root = root;
    this.canvas = root.querySelector('.canvas');
    this.browser = Math.random().toString(36).slice(2);
    this.pending = [];
    this.sent = 0;
    this.nodes = new vis.DataSet();
    this.edges = new vis.DataSet();
    this.network = new vis.Network(this.canvas, { nodes: this.nodes, edges: this.edges }, {
      physics: false,
      layout: { improvedLayout: false },
      edges: { smooth: false },
      interaction: { zoomView: false, selectConnectedEdges: false },
      manipulation: { enabled: false, addEdge: (edge, finish) => this.edgeDrawn(edge, finish) },
    });
    this.network.on('click', () => this.selectionChanged());
    this.network.on('dragEnd', ({ nodes }) => this.dragged(nodes));
    this.network.on('resize', () => setTimeout(() => this.fit()));
    for (const button of root.querySelectorAll('button')) button.onclick = () => this.use(button.dataset.tool);
    root.onkeydown = (event) => this.keyPressed(event);
    this.resender = setInterval(() => this.flush(), 2000);
  }

  destroy() {
    clearInterval(this.resender);
    this.network.destroy();
    this.root.editor = undefined;
  }

  // From Python

  update(data, trigger) {
    this.data = data;
    this.trigger = trigger;
    this.pending = this.pending.filter(({ number }) => number > (data.applied[this.browser] ?? 0));
    this.refusal = data.refusal ?? this.refusal;
    // Until all is applied, the drawing would be older than what the user has done.
    if (!this.pending.length) this.draw();
    this.showTools();
  }

  draw() {
    const { nodes, edges, colours } = this.data;
    const style = getComputedStyle(this.root);
    const theme = Object.fromEntries(
      ['text-color', 'background-color', 'primary-color', 'font'].map((key) => [key, style.getPropertyValue(`--st-${key}`).trim()]),
    );
    for (const [state, colour] of Object.entries(colours)) this.root.style.setProperty(`--${state}`, colour);
    this.canvas.classList.toggle('large', nodes.length > LARGE_GRAPH);
    const shown = this.network.getPositions();
    const jumped = nodes.some(({ name, place }) => shown[nodeId(name)]?.x !== place[0] || shown[nodeId(name)].y !== place[1]);
    const cycle = this.refusal?.cycle ?? [];
    replaceAll(this.nodes, nodes.map((node) => nodeLook(node, colours[node.state], theme, cycle.includes(node.name))));
    replaceAll(this.edges, [...edges.map((edge) => edgeLook(edge, theme, cycle)), ...refusedEdge(cycle)]);
    if (jumped) this.fit();
    if (this.drawing) this.network.addEdgeMode();
  }

  // A large graph opens on the label and its blanket, since all of it at once is too small to read.
  fit(all = false) {
    if (!this.data) return;
    const near = this.data.nodes.filter((node) => node.label || node.blanket).map((node) => nodeId(node.name));
    const focus = !all && this.data.nodes.length > LARGE_GRAPH && near.length > 1;
    this.network.fit({ nodes: focus ? near : this.nodes.getIds(), maxZoomLevel: 1.15 });
  }

  // To Python

  send(operation) {
    this.refusal = null;
    this.pending.push({ ...operation, number: ++this.sent });
    this.flush();
    this.showTools();
  }

  flush() {
    if (this.pending.length) this.trigger('operations', { browser: this.browser, operations: this.pending });
  }

  // From the user

  get selection() {
    const [node] = this.network.getSelectedNodes();
    const [edge] = this.network.getSelectedEdges();
    return { node: this.data.nodes.find(({ name }) => nodeId(name) === node), edge: edge && this.edges.get(edge)?.ends };
  }

  use(tool) {
    const { node, edge } = this.selection;
    if (tool === 'draw') this.setDrawing(!this.drawing);
    else if (tool === 'fit') this.fit(true);
    else if (tool === 'in' || tool === 'out') this.network.moveTo({ scale: this.network.getScale() * (tool === 'in' ? 1.3 : 1 / 1.3) });
    else if (tool === 'mark') this.send({ kind: 'mark', node: node.name, changing: node.state !== 'changing' });
    else if (tool === 'reverse' || tool === 'delete') edge && this.send({ kind: tool, from: edge.from, to: edge.to });
    else this.send({ kind: tool });
  }

  keyPressed(event) {
    const command = event.ctrlKey || event.metaKey;
    if (event.key === 'Delete' || event.key === 'Backspace') this.use('delete');
    else if (event.key === 'Escape') this.setDrawing(false);
    else if (command && event.key.toLowerCase() === 'z') this.use(event.shiftKey ? 'redo' : 'undo');
    else return;
    event.preventDefault();
  }

  setDrawing(drawing) {
    this.drawing = drawing;
    this.network.unselectAll();
    if (drawing) this.network.addEdgeMode();
    else this.network.disableEditMode();
    this.selectionChanged();
  }

  edgeDrawn({ from, to }, finish) {
    finish(null);
    if (from !== to) this.send({ kind: 'add', from: nameOf(from), to: nameOf(to) });
    // vis is still inside its own handler here.
    setTimeout(() => {
      this.drawing = false;
      this.network.disableEditMode();
      this.network.unselectAll();
      this.showTools();
    });
  }

  dragged(ids) {
    if (this.drawing || !ids.length) return;
    const places = Object.entries(this.network.getPositions(ids)).map(([id, { x, y }]) => [nameOf(id), [x, y]]);
    this.send({ kind: 'move', places: Object.fromEntries(places) });
  }

  selectionChanged() {
    if (this.refusal) {
      this.refusal = null;
      this.draw();
    }
    this.showTools();
  }

  showTools() {
    const { node, edge } = this.selection;
    const button = (tool) => this.root.querySelector(`[data-tool="${tool}"]`);
    button('draw').setAttribute('aria-pressed', Boolean(this.drawing));
    button('reverse').disabled = button('delete').disabled = !edge;
    button('reverse').textContent = edge && !edge.directed ? 'Give a direction' : 'Reverse';
    button('mark').disabled = !node || node.label;
    button('mark').textContent = node?.state === 'changing' ? 'Mark constant' : 'Mark changing';
    button('undo').disabled = !this.data.canUndo && !this.pending.length;
    button('redo').disabled = !this.data.canRedo && !this.pending.length;
    this.canvas.classList.toggle('drawing', Boolean(this.drawing));
    this.root.setAttribute('aria-busy', this.pending.length > 0);
    const message = this.root.querySelector('.message');
    message.classList.toggle('refused', Boolean(this.refusal));
    message.textContent = this.refusal?.message ?? this.hint(node, edge);
  }

  hint(node, edge) {
    if (this.drawing) return 'Drag from a cause to its effect. Press Esc to cancel.';
    if (edge?.directed) return `${edge.from} → ${edge.to}: the first is a direct cause of the second.`;
    if (edge) return `${edge.from} – ${edge.to}: one causes the other, but the data cannot tell which. The two form one module.`;
    if (node?.label) return `${node.name} is the label: the column to predict.`;
    if (node) {
      const states = { changing: 'differs between domains, so it has a θ', constant: 'is the same in every domain', unknown: 'may differ between domains, so it gets a θ' };
      return `The mechanism that makes ${node.name} ${states[node.state]}.`;
    }
    return 'Click an edge to reverse or delete it, or a node to mark it. Drag a node to move it, or the background to pan.';
  }
}

function replaceAll(dataSet, items) {
  const kept = new Set(items.map(({ id }) => id));
  dataSet.remove(dataSet.getIds().filter((id) => !kept.has(id)));
  dataSet.update(items);
}

function nodeLook({ name, place, state, label, blanket }, colour, theme, inCycle) {
  const fill = label ? theme['text-color'] : mixed(colour, theme['background-color'], blanket ? 0.32 : 0.12);
  const badge = { changing: '  θ', constant: '', unknown: '  ?' }[state];
  const width = blanket ? 4 : 1.5;
  return {
    id: nodeId(name),
    label: (name.length > 24 ? `${name.slice(0, 23)}…` : name) + (label ? '' : badge),
    x: place[0],
    y: place[1],
    shape: 'box',
    margin: label ? 14 : 10,
    borderWidth: width,
    borderWidthSelected: width + 2,
    shapeProperties: { borderRadius: state === 'constant' && !label ? 18 : 2, borderDashes: state === 'unknown' && !label && [6, 4] },
    color: { background: fill, border: inCycle ? RED : label ? fill : colour, highlight: { background: fill, border: theme['primary-color'] } },
    font: { size: label ? 20 : 17, face: theme.font, color: theme[label ? 'background-color' : 'text-color'] },
    labelHighlightBold: false,
  };
}

function edgeLook(edge, theme, cycle) {
  const inCycle = cycle.some((name, index) => name === edge.from && cycle[index + 1] === edge.to);
  return {
    id: JSON.stringify([edge.from, edge.to].sort()), // the same both ways, so a reversed edge stays selected
    ends: edge,
    from: nodeId(edge.from),
    to: nodeId(edge.to),
    arrows: { to: { enabled: edge.directed, scaleFactor: 0.8 } },
    dashes: !edge.directed && [7, 6],
    width: inCycle ? 4 : 2,
    selectionWidth: 3,
    color: { color: inCycle ? RED : mixed(theme['text-color'], theme['background-color'], 0.55), highlight: theme['primary-color'] },
  };
}

// The arrow that was refused, drawn as the dashed end of its cycle.
function refusedEdge([from, to]) {
  if (from === undefined) return [];
  const smooth = { enabled: true, type: 'curvedCW', roundness: 0.25 };
  return [{ id: 'refused', from: nodeId(from), to: nodeId(to), arrows: 'to', dashes: [4, 7], width: 3, color: RED, smooth }];
}

// An opaque blend of two #rrggbb colours, so that edges do not show through nodes.
function mixed(colour, background, share) {
  const channel = (hex, index) => parseInt(hex.slice(1 + 2 * index, 3 + 2 * index), 16);
  return `rgb(${[0, 1, 2].map((i) => Math.round(share * channel(colour, i) + (1 - share) * channel(background, i)))})`;
}
