// Renders the panel for one function: its whole name, its callers and its callees.

const CALLS_PER_PAGE = 15;

function callsPanel(benchmark, chosenEvent, number) {
  const heading = [
    element("h2", { className: "name" }, benchmark.shortNames[number]),
    benchmark.names[number] !== benchmark.shortNames[number] &&
      element("p", { className: "name whole" }, benchmark.names[number]),
    note(benchmark.files[number]),
  ];
  const { calls, trace } = benchmark;
  if (!calls) return [...heading, noTrace("call graph")];
  const event = benchmark.tracedEvent(chosenEvent);
  const inclusive = row(calls.inclusive[event.name], number);
  if (inclusive.every((cost) => cost === null)) {
    return [...heading, emptyMessage("The call graph has no function of this name.")];
  }

  const total = trace.totals[event.name].at(-1);
  const bound = benchmark.atMost.has(number) ? "≤ " : "";
  const line = (label, sides, mark) =>
    element("tr", {}, element("td", {}, label),
      sides.map((cost) => figure(mark + amount(cost, event.decimals))),
      figure(total ? mark + percent(sides.at(-1) / total) : "", "faint"));
  const titles = [...benchmark.sides, "Of total"].map((title) => element("th", { className: "figure" }, title));
  return [
    ...heading,
    benchmark.otherEventWarning(chosenEvent),
    element("table", { className: "costs" },
      element("tr", {}, element("th", {}, event.description), titles),
      line("Self", row(calls.self[event.name], number), ""),
      line("Inclusive", inclusive, bound)),
    bound && note("Recursion leaves only an upper bound on its inclusive cost."),
    edgeTable(benchmark, event, "Callers", benchmark.edgesInto.get(number), calls.callers),
    edgeTable(benchmark, event, "Callees", benchmark.edgesFrom.get(number), calls.callees),
    benchmark.otherRunNote(),
  ];
}

// Lists the calls in `edges`. `otherEnds` gives the function to name for each edge: its caller or its callee.
function edgeTable(benchmark, event, title, edges, otherEnds) {
  if (!edges) return note(`No ${title.toLowerCase()}.`);
  const { counts, costs } = benchmark.calls;
  const sides = (edge) => row(costs[event.name], edge);
  const inclusive = {
    title: "Inclusive",
    hint: `What these calls cost in ${benchmark.sides.at(-1)}, without those inside another call to the same function`,
    key: (edge) => sides(edge).at(-1),
    cell: (edge) =>
      sides(edge).at(-1) === null ? figure("recursive", "faint") : figure(amount(sides(edge).at(-1), event.decimals)),
  };
  const delta = (edge) => (sides(edge).includes(null) ? null : changeOrCost(sides(edge)));
  const change = {
    title: "Change",
    key: (edge) => delta(edge) && Math.abs(delta(edge)),
    cell: (edge) => changeFigure(delta(edge), delta(edge) === null ? "" : signed(delta(edge), event.decimals)),
  };
  const columns = [
    {
      title,
      isText: true,
      key: (edge) => benchmark.shortNames[otherEnds[edge]],
      cell: (edge) => element("td", { className: "subject" }, benchmark.link(otherEnds[edge])),
    },
    counts && {
      title: "Calls",
      key: (edge) => counts.at(-1)[edge],
      cell: (edge) => figure([...new Set(row(counts, edge))].map((count) => amount(count)).join(" → ")),
    },
    inclusive,
    benchmark.isPair && change,
  ].filter(Boolean);
  const table = new Table(columns, { sortedBy: columns.at(-1), pageSize: CALLS_PER_PAGE });
  table.show(edges.toSorted((a, b) => inclusive.key(b) - inclusive.key(a)));
  table.element.classList.add(title.toLowerCase());
  return table.element;
}
