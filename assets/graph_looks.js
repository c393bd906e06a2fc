// How nodes and edges look in vis-network. The editor and the stand-alone page share this.

const RED = '#e5484d';
const nodeId = (name) => `node:${name}`; // a bare name such as "constructor" would clash inside vis
const nameOf = (id) => id.slice('node:'.length);
const edgeId = (a, b) => JSON.stringify([a, b].sort()); // the same both ways, so a reversed edge stays selected
const hiddenCauseId = ({ from, to }) => `hidden:${edgeId(from, to)}`;

// theme: { text, background, primary, font }. Marks: { chosen, faded, hidden, inCycle }.
function nodeLook({ name, text, place, state, label, blanket }, colours, theme, marks = {}) {
  const shown = (colour, share = 1) => mixed(colour, theme.background, share * (marks.faded ? 0.3 : 1));
  const fill = label ? shown(theme.text) : shown(colours[state], blanket ? 0.32 : 0.12);
  const border = marks.inCycle ? RED : marks.chosen ? theme.primary : label ? fill : shown(colours[state]);
  const badge = { changing: ' θ', constant: '', unknown: ' ?' }[state];
  const width = (blanket ? 4 : 1.5) + (marks.chosen ? 2.5 : 0);
  return {
    id: nodeId(name),
    label: text + (label && state !== 'changing' ? '' : badge),
    x: place[0],
    y: place[1],
    hidden: Boolean(marks.hidden),
    shape: 'box',
    margin: label ? 11 : 9,
    borderWidth: width,
    chosen: false,
    shapeProperties: { borderRadius: state === 'constant' && !label ? 17 : 2, borderDashes: state === 'unknown' && !label && [6, 4] },
    color: { background: fill, border },
    font: { size: label ? 19 : 17, face: theme.font, color: label ? theme.background : shown(theme.text) },
  };
}

function edgeLook({ from, to, directed, origin, roundness, support }, arrowColours, theme, marks = {}) {
  const width = support === null || support === undefined ? 2 : 0.8 + 4.2 * support;
  const own = directed && arrowColours[origin];
  const plain = own ? mixed(own, theme.background, marks.faded ? 0.2 : 1) : mixed(theme.text, theme.background, marks.faded ? 0.12 : marks.near ? 0.9 : 0.55);
  return {
    id: edgeId(from, to),
    from: nodeId(from),
    to: nodeId(to),
    hidden: Boolean(marks.hidden),
    arrows: { to: { enabled: directed, scaleFactor: (13 + 2 * width) / (15 + 3 * width) } },
    arrowStrikethrough: false,
    dashes: !directed && [7, 8],
    width: marks.inCycle ? 4 : width + (marks.chosen ? 1.5 : 0),
    chosen: false,
    smooth: { enabled: Boolean(roundness), type: roundness > 0 ? 'curvedCW' : 'curvedCCW', roundness: Math.abs(roundness ?? 0) },
    color: { color: marks.inCycle ? RED : marks.chosen ? theme.primary : plain, inherit: false },
  };
}

// A hidden common cause: a dotted arc with two heads.
function hiddenCauseLook(edge, theme, marks = {}) {
  const look = edgeLook({ ...edge, directed: true }, {}, theme, marks);
  return { ...look, id: hiddenCauseId(edge), arrows: { from: { enabled: true, scaleFactor: 0.7 }, to: { enabled: true, scaleFactor: 0.7 } }, dashes: [1, 5] };
}

// An opaque blend of two #rrggbb colours, so that edges do not show through nodes.
function mixed(colour, background, share) {
  const channel = (hex, index) => parseInt(hex.slice(1 + 2 * index, 3 + 2 * index), 16);
  return `rgb(${[0, 1, 2].map((i) => Math.round(share * channel(colour, i) + (1 - share) * channel(background, i)))})`;
}
