// Shows whatever the address names.

const VIEWS = {
  summary: ["Summary"],
  functions: ["Functions", functionsView],
  flame: ["Flame graph", flameView],
  graph: ["Call graph", graphView],
  source: ["Source", sourceView],
};

const [header, navigation, choices, benchmarkChooser, eventChooser, summary, main] =
  ["header", "nav", "#choices", "#benchmark", "#event", "#summary", "main"].map((query) => document.querySelector(query));
if (!summary.children.length) delete VIEWS.summary;

let loaded = {};
let renderedKey;

async function show() {
  const wanted = currentState();
  const view = Object.hasOwn(VIEWS, wanted.view) ? wanted.view : Object.keys(VIEWS)[0];
  const option = benchmarkChooser.options[Number(wanted.benchmark)] ?? benchmarkChooser.options[0];
  const [, render] = VIEWS[view];
  if (render) {
    if (loaded.option !== option) loaded = { option, benchmark: Benchmark.unpack(option.dataset.packed) };
    const { hash } = location;
    const benchmark = await loaded.benchmark;
    if (location.hash !== hash) return; // The reader has moved on.
    const event = benchmark.eventNamed(Object.hasOwn(benchmark.totals, wanted.event) ? wanted.event : benchmark.event);
    // Choosing a function must not disturb the table's order or the scroll.
    const key = JSON.stringify([view, option.index, event.name]);
    if (renderedKey !== key) {
      eventChooser.replaceChildren(...benchmark.events.map(([name, description]) =>
        new Option(name === description ? name : `${name}: ${description}`, name, false, name === event.name)));
      main.replaceChildren(render(benchmark, event));
      scrollTo(0, 0);
      renderedKey = key;
    }
    main.firstChild.select?.(wanted.function);
  }
  option.selected = true;
  summary.hidden = Boolean(render);
  main.hidden = choices.hidden = !render;
  navigation.replaceChildren(...Object.entries(VIEWS).map(([name, [title]]) =>
    element("a", { href: address({ view: name }), ariaCurrent: name === view ? "page" : null }, title)));
}

function linkBenchmarkNames() {
  const indices = new Map([...benchmarkChooser.options].map((option) => [option.dataset.name, option.index]));
  // Only a table of benchmarks gets links, because elsewhere the same word may name a function.
  for (const name of summary.querySelectorAll("td:nth-child(2) > code:first-child")) {
    if (name.closest("table").rows[0].cells[1].textContent !== "Benchmark" || !indices.has(name.textContent)) continue;
    const link = element("a", { href: `#view=functions&benchmark=${indices.get(name.textContent)}` });
    name.replaceWith(link);
    link.append(name);
  }
}

benchmarkChooser.onchange = () => navigate({ benchmark: benchmarkChooser.selectedIndex, function: null });
eventChooser.onchange = () => navigate({ event: eventChooser.value });
addEventListener("hashchange", show);
linkBenchmarkNames();
header.hidden = false;
show();
