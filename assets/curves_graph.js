// A small picture of the graph, in which some nodes can light up.

function svgElement(name, attributes = {}, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

// Draws into the svg, and gives a function that lights up some names, or none.
function drawGraph(svg, { nodes, edges, bidirected, colours }) {
  const HEIGHT = 42;
  const boxes = new Map(nodes.map(({ name, text, place: [x, y] }) => [name, { x, y, width: 34 + 9.6 * text.length }]));
  const edge = (pick, sign) => sign * Math.max(...[...boxes.values()].map((box) => sign * pick(box)));
  const [left, right] = [edge((box) => box.x - box.width / 2 - 8, -1), edge((box) => box.x + box.width / 2 + 8, 1)];
  const [top, bottom] = [edge((box) => box.y - HEIGHT, -1), edge((box) => box.y + HEIGHT, 1)];
  svg.setAttribute('viewBox', `${left} ${top} ${right - left} ${bottom - top}`);

  // Where the line from a box's centre towards a point leaves it.
  const border = ({ x, y, width }, [towardsX, towardsY]) => {
    const share = Math.min((width / 2 + 4) / Math.abs(towardsX - x), (HEIGHT / 2 + 4) / Math.abs(towardsY - y));
    return [x + share * (towardsX - x), y + share * (towardsY - y)];
  };
  const lines = [...edges, ...bidirected.map((edge) => ({ ...edge, hidden: true }))].map(({ from, to, directed, roundness, hidden }) => {
    const [a, b] = [boxes.get(from), boxes.get(to)];
    const bend = [(a.x + b.x) / 2 + roundness * (b.y - a.y), (a.y + b.y) / 2 - roundness * (b.x - a.x)];
    const end = border(b, bend);
    const angle = Math.atan2(end[1] - bend[1], end[0] - bend[0]);
    const barb = (turn) => [end[0] - 14 * Math.cos(angle + turn), end[1] - 14 * Math.sin(angle + turn)];
    const head = directed ? `M${barb(0.4)}L${end}L${barb(-0.4)}` : '';
    const look = { fill: 'none', stroke: colours.unknown, 'stroke-width': 2, 'stroke-dasharray': directed ? 'none' : hidden ? '2 5' : '7 8' };
    return [hidden ? null : from, svgElement('g', {}, svgElement('path', { d: `M${border(a, bend)}Q${bend} ${end}${head}`, ...look }))];
  });
  const shapes = nodes.map(({ name, text, state, label }) => {
    const { x, y, width } = boxes.get(name);
    const frame = { x: x - width / 2, y: y - HEIGHT / 2, width, height: HEIGHT, rx: state === 'constant' && !label ? HEIGHT / 2 : 3 };
    const fill = label ? 'currentColor' : `color-mix(in srgb, ${colours[state]} 20%, var(--st-background-color))`;
    const words = { x, y, 'text-anchor': 'middle', 'dominant-baseline': 'central', 'font-size': 21, fill: label ? 'var(--st-background-color)' : 'currentColor' };
    const badge = state === 'constant' || (label && state === 'unknown') ? '' : ' θ';
    const box = svgElement('rect', { ...frame, style: `fill: ${fill}`, stroke: label ? 'none' : colours[state], 'stroke-width': 2 });
    return [name, svgElement('g', { 'data-node': name }, box, svgElement('text', words, text + badge))];
  });
  svg.replaceChildren(...[...lines, ...shapes].map(([, element]) => element));
  for (const [name, shape] of shapes) {
    const room = boxes.get(name).width - 14; // a wide font is squeezed into its box
    if (shape.lastChild.getComputedTextLength() > room) Object.entries({ textLength: room, lengthAdjust: 'spacingAndGlyphs' }).forEach((pair) => shape.lastChild.setAttribute(...pair));
  }
  return (lit) => {
    for (const [name, element] of [...lines, ...shapes]) element.setAttribute('class', !lit ? '' : lit.includes(name) ? 'lit' : 'dim');
  };
}
