// Shows Graphviz's picture of the call graph. The style sheet colours it.

function graphView(benchmark, chosenEvent) {
  if (!benchmark.calls) return noTrace("call graph");
  const { diagram } = benchmark.trace;
  const event = benchmark.eventNamed(benchmark.trace.event);
  if (!diagram) return emptyMessage(`No function ${benchmark.isPair ? "changed in" : "has any"} ${event.description}.`);
  if (!diagram.svg) {
    return emptyMessage(
      "This picture needs Graphviz, whose dot was missing or failed. Install it (",
      element("code", {}, "apt install graphviz"), " or ", element("code", {}, "brew install graphviz"),
      "), and make the report again.",
    );
  }
  const svg = new DOMParser().parseFromString(diagram.svg, "image/svg+xml").documentElement;
  for (const title of svg.querySelectorAll("title")) title.textContent = "";
  for (const node of svg.querySelectorAll(".node")) {
    const number = node.id.slice(1);
    node.querySelector("title").textContent = benchmark.names[number];
    const link = document.createElementNS(svg.namespaceURI, "a");
    link.setAttribute("href", address({ view: "functions", function: number }));
    node.replaceWith(link);
    link.append(node);
  }
  const subject = benchmark.isPair
    ? `The functions whose ${event.description} changed most, and the calls that lead to them. ` +
      "An arrow has the change in inclusive cost; a bold box is a cause."
    : `The functions with the most ${event.description}, and the calls that lead to them. An arrow has inclusive cost.`;
  return element("section", {},
    event.name !== chosenEvent.name && element("p", { className: "warning" }, `This is drawn only for ${event.description}.`),
    note(subject, " Click a box for all its callers and callees."),
    element("div", { id: "graph" }, svg),
    benchmark.otherRunNote());
}
