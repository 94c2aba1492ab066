// The flame graph's frames, made only as they are drawn: a call graph can hold endlessly many paths.
// A frame has a function's `number`, its `costs` on each side, and `children()`.

function sampledFrames(benchmark, event) {
  const { parents, functions, self } = benchmark.trace.stacks;
  const inclusive = self[event.name].map((side) => side.map(Number));
  for (const side of inclusive) {
    for (let at = parents.length - 1; at >= 0; at--) if (parents[at] >= 0) side[parents[at]] += side[at];
  }
  const offspring = groups(parents);
  const childrenOf = (parent) =>
    (offspring.get(parent) ?? []).map((at) => ({
      number: functions[at],
      costs: row(inclusive, at),
      children: () => childrenOf(at),
    }));
  return { costs: benchmark.trace.totals[event.name], children: () => childrenOf(-1) };
}

// A call graph knows what each call cost, but not by which path its caller was reached. So a function's
// callees are shared among its callers in proportion, and functions that recur through each other lie flat.
function inferredFrames(benchmark, event) {
  const { callers, callees, cycles } = benchmark.calls;
  const [self, inclusive, costs] = ["self", "inclusive", "costs"].map((table) => benchmark.calls[table][event.name]);
  const cycleOf = new Map(cycles.flatMap((members) => members.map((member) => [member, members])));
  const leader = (number) => cycleOf.get(number)?.[0] ?? number;
  const leaves = (edge) => leader(callers[edge]) !== leader(callees[edge]);

  // By side: a function's cost outside its cycle; then, by leader, a cycle's cost and what its callers paid.
  const flat = self.map((side) => side.map(Number));
  const [whole, paid] = [0, 1].map(() => self.map((side) => side.map(() => 0)));
  costs.forEach((edges, side) => {
    edges.forEach((cost, edge) => {
      if (!leaves(edge)) return;
      flat[side][callers[edge]] += cost;
      paid[side][leader(callees[edge])] += cost;
    });
    flat[side].forEach((cost, number) => (whole[side][leader(number)] += cost));
  });

  const scaled = (sides, shares) => sides.map((cost, side) => cost * shares[side]);
  const isPartial = (shares) => shares.some((share) => share > 0 && share < 1);

  function exits(number, shares) {
    return (benchmark.edgesFrom.get(number) ?? [])
      .filter(leaves)
      .map((edge) => entry(callees[edge], scaled(row(costs, edge), shares), isPartial(shares)));
  }

  function entry(number, sides, isEstimate) {
    function children() {
      const all = row(whole, leader(number));
      const shares = sides.map((cost, side) => (all[side] ? Math.min(1, cost / all[side]) : 0));
      const partners = (cycleOf.get(number) ?? []).filter((member) => member !== number);
      return exits(number, shares).concat(
        partners.map((member) => ({
          number: member,
          costs: scaled(row(flat, member), shares),
          isEstimate: isPartial(shares),
          isFlattened: true,
          children: () => exits(member, shares),
        })),
      );
    }
    return { number, costs: sides, isEstimate, children };
  }

  const roots = [...self[0].keys()].flatMap((number) => {
    const unpaid = whole.map((side, at) => Math.max(0, side[number] - paid[at][number]));
    if (!unpaid.some(Boolean)) return [];
    const size = (member) => sum(row(inclusive, member));
    const outermost = (cycleOf.get(number) ?? [number]).reduce((a, b) => (size(b) > size(a) ? b : a));
    return [entry(outermost, unpaid, false)];
  });
  return { costs: benchmark.trace.totals[event.name], children: () => roots };
}
