// Renders the cost of each line: beside the diff, or by line number alone where there is no source text.

function sourceView(benchmark, chosenEvent) {
  const source = benchmark.trace?.source;
  if (!source) return noTrace("costs per line");
  if (!source.listings.length) {
    return emptyMessage(source.hasText ? "No source file changed." : "No cost has a line number. Build with debug information.");
  }
  const event = benchmark.tracedEvent(chosenEvent);
  const caveat = benchmark.isPair ? " An edit may have moved lines, so the sides are not subtracted." : "";
  const listings = source.listings.map((listing) => listingTable(benchmark, event, listing, source.hasText));
  const shortcuts = listings.flatMap((listing) => [...listing.querySelectorAll("mark")]).map((mark) =>
    element("button", { className: "name", onclick: () => mark.scrollIntoView({ block: "center" }) }, mark.title));
  return element("section", {},
    benchmark.otherEventWarning(chosenEvent),
    note(
      `Each line's ${event.description}: its own, and in the calls that it makes`,
      benchmark.trace.seesInlining ? ", inlined or not." : ". Inlined code counts only at its own lines.",
      !source.hasText && ` Profiles hold no source text; cgci compare shows it.${caveat}`,
    ),
    shortcuts.length && element("div", { className: "tools" }, "Go to a cause:", shortcuts),
    listings,
    source.leftOut && note(`And ${amount(source.leftOut)} more ${source.hasText ? "files" : "functions"}.`),
    benchmark.otherRunNote());
}

// Returns the CSS class of a line, given its number on each side.
function diffClass(numbers) {
  if (numbers[0] === null) return "added";
  if (numbers.at(-1) === null) return "removed";
  return "";
}

function listingTable(benchmark, event, listing, hasText) {
  const titles = [...benchmark.sides, ...(hasText ? ["Change"] : [])];
  const kinds = [["Self", listing.self[event.name]], ["In calls", listing.calls[event.name]]];
  const gutters = hasText ? listing.numbers : listing.numbers.slice(-1);
  const width = kinds.length * titles.length + gutters.length + 1;

  function figures(sides) {
    const cells = sides.map((cost) =>
      cost === null ? figure("recursive", "faint") : figure(cost ? amount(cost, event.decimals) : ""));
    const delta = sides.includes(null) ? 0 : changeOrCost(sides);
    if (hasText) cells.push(changeFigure(delta, delta ? signed(delta, event.decimals) : ""));
    cells[0].classList.add("first");
    return cells;
  }

  const body = element("tbody");
  let previous = [];
  listing.texts.forEach((text, index) => {
    const numbers = row(listing.numbers, index);
    if (hasText && numbers.some((number, side) => number > previous[side] + 1)) {
      body.append(element("tr", { className: "gap" }, element("td", { colSpan: width }, "⋯")));
    }
    previous = numbers.map((number, side) => number ?? previous[side]);
    const className = diffClass(numbers);
    const title = `${listing.title.split("/").at(-1)}:${numbers.at(-1)}`;
    const cause = listing.causes.includes(index) && element("mark", { title }, "cause");
    body.append(element("tr", { className },
      row(gutters, index).map((number) => figure(String(number ?? ""), "faint line")),
      element("td", { className: "text" }, element("code", {}, text), cause),
      kinds.flatMap(([, sides]) => figures(row(sides, index)))));
  });
  const head = element("thead", {},
    element("tr", {},
      element("th", { className: "name", colSpan: gutters.length + 1, rowSpan: 2 }, listing.title),
      kinds.map(([kind]) => element("th", { className: "figure first", colSpan: titles.length }, kind))),
    element("tr", {}, kinds.flatMap(() =>
      titles.map((title, index) => element("th", { className: index ? "figure" : "figure first" }, title)))));
  return element("div", { className: hasText ? "listing" : "listing bare" },
    element("table", {}, head, body),
    listing.leftOut && note(`And ${amount(listing.leftOut)} more lines.`));
}
