// Makes the flame graph's frames, each only when it is rendered: a call graph can hold endlessly many paths.
// A frame has a function's `number`, its `costs` on each side, and `children()`.

// Returns the root of the exact tree that whole stacks give.
function sampledFrames(benchmark, event) {
  const { parents, functions, self } = benchmark.trace.stacks;
  const inclusive = self[event.name].map((side) => side.map(Number));
  for (const side of inclusive) {
    for (let index = parents.length - 1; index >= 0; index--) {
      if (parents[index] >= 0) side[parents[index]] += side[index];
    }
  }
  const childIndices = indicesByValue(parents);
  const childrenOf = (parent) =>
    (childIndices.get(parent) ?? []).map((index) => ({
      number: functions[index],
      costs: row(inclusive, index),
      children: () => childrenOf(index),
    }));
  return { costs: benchmark.trace.totals[event.name], children: () => childrenOf(-1) };
}

// Returns the root of a tree that is estimated from a call graph.
// A call graph knows what each call cost, but not by which path its caller was reached. So a function's
// callees are shared among its callers in proportion, and functions that recur through each other lie flat.
// If a spends 300 in f, b spends 100 in f, and f spends 200 in g, then g is 150 under a and 50 under b.
function inferredFrames(benchmark, event) {
  const { callers, callees, cycles } = benchmark.calls;
  const [self, inclusive, costs] = ["self", "inclusive", "costs"].map((table) => benchmark.calls[table][event.name]);
  const cycleOf = new Map(cycles.flatMap((members) => members.map((member) => [member, members])));
  // A cycle goes by its first member, or leader. A function that is in no cycle is its own leader.
  const leader = (number) => cycleOf.get(number)?.[0] ?? number;
  const leavesCycle = (edge) => leader(callers[edge]) !== leader(callees[edge]);

  // Each of these is indexed by side. `flatCost` is a function's cost without its calls within its cycle.
  // By leader, `cycleCost` is the sum of that over a cycle, and `calledCost` is what the calls into it cost.
  const flatCost = self.map((side) => side.map(Number));
  const [cycleCost, calledCost] = [0, 1].map(() => self.map((side) => side.map(() => 0)));
  costs.forEach((edges, side) => {
    edges.forEach((cost, edge) => {
      if (!leavesCycle(edge)) return;
      flatCost[side][callers[edge]] += cost;
      calledCost[side][leader(callees[edge])] += cost;
    });
    flatCost[side].forEach((cost, number) => (cycleCost[side][leader(number)] += cost));
  });

  const scaled = (sides, shares) => sides.map((cost, side) => cost * shares[side]);
  const isPartial = (shares) => shares.some((share) => share > 0 && share < 1);

  function calleeFrames(number, shares) {
    return (benchmark.edgesFrom.get(number) ?? [])
      .filter(leavesCycle)
      .map((edge) => makeFrame(callees[edge], scaled(row(costs, edge), shares), isPartial(shares)));
  }

  function makeFrame(number, sides, isEstimate) {
    function children() {
      const all = row(cycleCost, leader(number));
      const shares = sides.map((cost, side) => (all[side] ? Math.min(1, cost / all[side]) : 0));
      const partners = (cycleOf.get(number) ?? []).filter((member) => member !== number);
      return calleeFrames(number, shares).concat(
        partners.map((member) => ({
          number: member,
          costs: scaled(row(flatCost, member), shares),
          isEstimate: isPartial(shares),
          isFlattened: true,
          children: () => calleeFrames(member, shares),
        })),
      );
    }
    return { number, costs: sides, isEstimate, children };
  }

  // The cost that no call accounts for starts at the root.
  const roots = [...self[0].keys()].flatMap((number) => {
    const uncalledCost = cycleCost.map((side, index) => Math.max(0, side[number] - calledCost[index][number]));
    if (!uncalledCost.some(Boolean)) return [];
    const size = (member) => sum(row(inclusive, member));
    const outermost = (cycleOf.get(number) ?? [number]).reduce((a, b) => (size(b) > size(a) ? b : a));
    return [makeFrame(outermost, uncalledCost, false)];
  });
  return { costs: benchmark.trace.totals[event.name], children: () => roots };
}
