// Renders the function table, with the chosen function's calls beside it.

// Each has a title, a hint, the events that count misses, and the events that count accesses.
const MISS_RATES = [
  ["I1 miss", "Instruction fetches that miss the first-level cache", ["I1mr"], ["Ir"]],
  ["D1 miss", "Reads and writes that miss the first-level cache", ["D1mr", "D1mw"], ["Dr", "Dw"]],
  ["LL miss", "Fetches, reads and writes that miss the last-level cache", ["ILmr", "DLmr", "DLmw"], ["Ir", "Dr", "Dw"]],
  ["Branch miss", "Branches that are mispredicted", ["Bcm", "Bim"], ["Bc", "Bi"]],
];
const FUNCTIONS_PER_PAGE = 100;
const TOTAL = -1; // the row above the functions

// These outlast a change of event or benchmark.
const tableOptions = { search: "", isWhole: false, isInclusive: false };

function functionsView(benchmark, event) {
  const hasInclusive = Boolean(benchmark.calls) && benchmark.tracedEvent(event) === event;
  const count = element("span", { className: "note", role: "status" });
  const holder = element("div");
  const panel = element("aside");
  let table, numbers, selected, topmost;

  function build() {
    const isInclusive = hasInclusive && tableOptions.isInclusive;
    const costs = functionCosts(benchmark, event, isInclusive);
    const figures = (benchmark.isPair ? pairColumns : singleColumns)(benchmark, event, costs);
    const columns = [nameColumn(benchmark), ...figures, ...(isInclusive ? [] : missColumns(benchmark))];
    const sortedBy = figures.find((column) => column.sortsFirst);
    table = new Table(columns, { sortedBy, pageSize: FUNCTIONS_PER_PAGE, onRender: highlight });
    table.head.append(element("tr", { className: "total" }, columns.map((column) => column.cell(TOTAL))));
    table.body.onclick = ({ target }) => target.closest("a") || navigate({ function: target.closest("tr")?.row });
    // Where the sorted column ties, the more expensive function comes first.
    numbers = costs.numbers.sort((a, b) => costs.bySide(b).at(-1) - costs.bySide(a).at(-1));
    holder.replaceChildren((isInclusive && benchmark.otherRunNote()) || "", table.element);
    filter();
  }

  function filter() {
    const words = tableOptions.search.toLowerCase().split(/\s+/).filter(Boolean);
    const { names, shortNames, files } = benchmark;
    const text = (number) =>
      (benchmark.searchTexts ??= names.map((name, n) => `${name} ${shortNames[n]} ${files[n]}`.toLowerCase()))[number];
    const matches = numbers.filter((number) => words.every((word) => text(number).includes(word)));
    count.textContent = `${amount(matches.length)} of ${amount(numbers.length)} functions`;
    table.show(matches);
  }

  function highlight() {
    for (const line of table.body.children) line.classList.toggle("selected", line.row === selected);
  }

  function select(wanted) {
    topmost ??= table.sorted[0];
    selected = benchmark.names[Number(wanted)] === undefined ? topmost : Number(wanted);
    panel.replaceChildren(...(selected === undefined ? [] : callsPanel(benchmark, event, selected).filter(Boolean)));
    highlight();
  }

  const setter = (option, refresh) => (value) => {
    tableOptions[option] = value;
    refresh();
  };
  const search = element("input", { type: "search", placeholder: "Search names and files", ariaLabel: "Search" });
  search.value = tableOptions.search;
  search.oninput = () => setter("search", filter)(search.value);
  const tools = element("div", { className: "tools" },
    search,
    hasInclusive && checkbox("Inclusive cost", tableOptions.isInclusive, setter("isInclusive", build)),
    checkbox("Whole names", tableOptions.isWhole, setter("isWhole", filter)),
    count);
  build();
  const className = benchmark.calls ? "split" : "split wide";
  return element("div", { className, select }, element("section", { id: "functions" }, tools, holder), panel);
}

function functionCosts(benchmark, event, isInclusive) {
  const sides = (isInclusive ? benchmark.calls.inclusive : benchmark.self)[event.name];
  const totals = (isInclusive ? benchmark.trace : benchmark).totals[event.name];
  const bySide = (number) => (number === TOTAL ? totals : row(sides, number));
  const isBound = (number) => isInclusive && benchmark.atMost.has(number);
  const isUnknown = (number, side) => benchmark.isCutOff[side] && bySide(number)[side] === null;
  return {
    bySide,
    numbers: [...sides[0].keys()].filter((number) => bySide(number).some((cost) => cost !== null)),
    mark: (number) => (isBound(number) ? "≤ " : ""),
    isUnknown,
    delta: (number) =>
      (isBound(number) || isUnknown(number, 0) || isUnknown(number, 1) ? null : changeOrCost(bySide(number))),
  };
}

function nameColumn(benchmark) {
  const file = (number) => benchmark.files[number];
  return {
    title: "Function",
    isText: true,
    key: (number) => (tableOptions.isWhole ? benchmark.names : benchmark.shortNames)[number].toLowerCase(),
    cell: (number) =>
      number === TOTAL
        ? element("td", {}, "Total")
        : element("td", { className: "subject" },
            benchmark.link(number, tableOptions.isWhole),
            element("span", { className: "file", title: file(number) }, file(number).split("/").at(-1))),
  };
}

function costColumn(title, event, costs, side) {
  return {
    title,
    key: (number) => costs.bySide(number)[side],
    cell(number) {
      const cost = costs.bySide(number)[side];
      if (cost === null) return figure(costs.isUnknown(number, side) ? "unknown" : "–", "faint");
      return figure(costs.mark(number) + amount(cost, event.decimals));
    },
  };
}

function pairColumns(benchmark, event, costs) {
  const column = (title, size, text) => ({
    title,
    hint: "Sorts by size, whether up or down",
    key: (number) => costs.delta(number) && Math.abs(size(costs.delta(number), ...costs.bySide(number))),
    cell(number) {
      const delta = costs.delta(number);
      return changeFigure(delta, delta === null ? "" : text(delta, ...costs.bySide(number)));
    },
  });
  return [
    ...benchmark.sides.map((title, side) => costColumn(title, event, costs, side)),
    { ...column("Change", (delta) => delta, (delta) => signed(delta, event.decimals)), sortsFirst: true },
    column("%", (delta, base) => delta / base, (_, base, head) => {
      if (base === null) return "new";
      if (head === null) return "removed";
      return relative(base, head);
    }),
  ];
}

function singleColumns(benchmark, event, costs) {
  const [total] = costs.bySide(TOTAL);
  const cost = costColumn(event.name, event, costs, 0);
  const share = (number) => figure(total ? costs.mark(number) + percent(cost.key(number) / total) : "");
  return [{ ...cost, sortsFirst: true }, { title: "Of total", key: cost.key, cell: share }];
}

function missColumns(benchmark) {
  const { self, totals, isPair } = benchmark;
  if (isPair) return [];
  const count = (events, number) => sum(events.map((name) => (number === TOTAL ? totals[name][0] : self[name][0][number])));
  const counted = MISS_RATES.filter(([, , misses, accesses]) => [...misses, ...accesses].every((name) => name in self));
  return counted.map(([title, hint, misses, accesses]) => {
    const key = (number) => (count(accesses, number) ? count(misses, number) / count(accesses, number) : null);
    const cell = (number) => figure(key(number) === null ? "–" : percent(key(number)), key(number) ? "" : "faint");
    return { title, hint, key, cell };
  });
}
