// Runs the app's components on a page of their own. This script answers the sliders, as the app's server would.
// See workflows/live/table_scene.py.

const scene = JSON.parse(document.getElementById('scene').textContent);

// Gives a function that draws the component with some data.
function mount(name, setTriggerValue) {
  const parentElement = document.getElementById(name).attachShadow({ mode: 'open' });
  parentElement.append(document.getElementById(`${name}-template`).content);
  return (data) => components[name]({ data, parentElement, setTriggerValue });
}

// The two knots around a position, each with its weight.
function around(knots, at) {
  const below = Math.max(0, knots.slice(0, -1).findLastIndex((knot) => knot <= at));
  const share = Math.min(Math.max((at - knots[below]) / (knots[below + 1] - knots[below]), 0), 1);
  return [[below, 1 - share], [below + 1, share]];
}

function summary({ name, levels }, { at, modules }) {
  const { steps } = scene.curves;
  const values = scene.whole[name].frames[0].map(() => 0);
  const add = ({ least, unit, frames }, first, position, weight) => {
    for (const [step, share] of around(steps, position))
      frames[first + step].forEach((value, index) => (values[index] += weight * share * (least + unit * value)));
  };
  add(scene.whole[name], 0, at, 1);
  for (const [slider, where] of Object.entries(modules)) {
    if (!Object.hasOwn(scene.parts[slider], name)) continue;
    const own = typeof where === 'string' ? Number(where === scene.sliders.second) : where;
    for (const [anchor, weight] of around(scene.anchors, at)) {
      add(scene.parts[slider][name], anchor * steps.length, own, weight);
      add(scene.parts[slider][name], anchor * steps.length, at, -weight);
    }
  }
  return levels.length ? values.map((share) => Math.max(share, 0)) : values.sort((a, b) => a - b);
}

if (scene.sweep) {
  mount('sweep')({ ...scene.sweep, view: { at: 0.5, place: null, fade: false } });
} else {
  const show = (view) => {
    const now = Object.fromEntries(scene.curves.columns.map((column) => [column.name, summary(column, view)]));
    curves({ ...scene.curves, now });
    sliders({ ...scene.sliders, view, drawnLive: false });
  };
  const [sliders, curves] = [mount('sliders', (_, view) => show(view)), mount('curves')];
  show({ at: 0.5, modules: {} });
}

// In a frame of the same site, a report or a notebook, the frame takes the page's height.
new ResizeObserver(() => window.frameElement?.style.setProperty('height', `${document.body.offsetHeight}px`)).observe(document.body);
