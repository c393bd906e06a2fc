// What the graph will look like once Python has applied the operations still on their way, so that an edit shows
// at once. Python's answer replaces this guess.

function previewed({ nodes, edges, bidirected }, operations) {
  let history = [{ nodes, edges, bidirected }];
  let cursor = 0;
  for (const operation of operations) {
    if (operation.kind === 'undo') cursor = Math.max(cursor - 1, 0);
    else if (operation.kind === 'redo') cursor = Math.min(cursor + 1, history.length - 1);
    else if (operation.kind === 'move') history = history.map((graph) => moved(graph, operation.places));
    else {
      const next = edited(history[cursor], operation);
      if (next) history = [...history.slice(0, ++cursor), { ...history[cursor - 1], ...next }];
    }
  }
  return history[cursor];
}

// The parts of the graph that an operation changes, or null if it changes none.
function edited({ nodes, edges, bidirected }, { kind, from, to, node, changing, hidden }) {
  if (kind === 'mark') return { nodes: nodes.map((old) => (old.name === node ? { ...old, state: changing ? 'changing' : 'constant' } : old)) };
  if (kind === 'confound') {
    const others = bidirected.filter((edge) => edgeId(edge.from, edge.to) !== edgeId(from, to));
    const [first, second] = [from, to].sort();
    return { bidirected: hidden ? [...others, { from: first, to: second, roundness: 0.5 }] : others };
  }
  if (!['add', 'reverse', 'undirect', 'delete'].includes(kind)) return null;
  const old = edges.find((edge) => edgeId(edge.from, edge.to) === edgeId(from, to));
  const others = edges.filter((edge) => edge !== old);
  if (kind === 'delete') return { nodes, edges: others };
  const [cause, effect] = kind === 'reverse' ? [to, from] : [from, to];
  if (kind !== 'undirect' && reaches(kind === 'add' ? edges : others, effect, cause)) return null;
  const roundness = (old?.roundness ?? 0) * (old?.from === cause ? 1 : -1);
  return { nodes, edges: [...others, { ...old, from: cause, to: effect, directed: kind !== 'undirect', origin: old?.origin === null && old.directed ? null : 'user', support: null, roundness }] };
}

function moved(graph, places) {
  return { ...graph, nodes: graph.nodes.map((node) => (Object.hasOwn(places, node.name) ? { ...node, place: places[node.name] } : node)) };
}

function reaches(edges, start, goal) {
  const seen = new Set([start]);
  for (const node of seen) for (const edge of edges) if (edge.directed && edge.from === node) seen.add(edge.to);
  return seen.has(goal);
}
