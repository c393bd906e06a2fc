// What the graph will look like once Python has applied the operations still on their way, so that an edit shows
// at once. Python's answer replaces this guess.

function previewed({ nodes, edges }, operations) {
  let history = [{ nodes, edges }];
  let cursor = 0;
  for (const operation of operations) {
    if (operation.kind === 'undo') cursor = Math.max(cursor - 1, 0);
    else if (operation.kind === 'redo') cursor = Math.min(cursor + 1, history.length - 1);
    else if (operation.kind === 'move') history = history.map((graph) => moved(graph, operation.places));
    else {
      const next = edited(history[cursor], operation);
      if (next) history = [...history.slice(0, ++cursor), next];
    }
  }
  return history[cursor];
}

function edited({ nodes, edges }, { kind, from, to, node, changing }) {
  if (kind === 'mark') {
    const [marked, other] = changing ? ['changing', 'constant'] : ['constant', 'changing'];
    const state = (old) => (old.name === node ? marked : old.state === 'unknown' ? other : old.state);
    return { edges, nodes: nodes.map((old) => ({ ...old, state: state(old) })) };
  }
  if (!['add', 'reverse', 'undirect', 'delete'].includes(kind)) return null;
  const old = edges.find((edge) => edgeId(edge.from, edge.to) === edgeId(from, to));
  const others = edges.filter((edge) => edge !== old);
  if (kind === 'delete') return { nodes, edges: others };
  const [cause, effect] = kind === 'reverse' ? [to, from] : [from, to];
  if (kind !== 'undirect' && reaches(kind === 'add' ? edges : others, effect, cause)) return null;
  const roundness = (old?.roundness ?? 0) * (old?.from === cause ? 1 : -1);
  return { nodes, edges: [...others, { ...old, from: cause, to: effect, directed: kind !== 'undirect', roundness }] };
}

function moved({ nodes, edges }, places) {
  return { edges, nodes: nodes.map((node) => (Object.hasOwn(places, node.name) ? { ...node, place: places[node.name] } : node)) };
}

function reaches(edges, start, goal) {
  const seen = new Set([start]);
  for (const node of seen) for (const edge of edges) if (edge.directed && edge.from === node) seen.add(edge.to);
  return seen.has(goal);
}
