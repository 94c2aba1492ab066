// Holds one benchmark's data, as sections.py packed it. Costs are indexed by event, side and row.
// `trace` has the calls, stacks and lines, if any were recorded. A `number` identifies a function.

class Benchmark {
  static async unpack(packed) {
    const text = atob(packed);
    const bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Benchmark(await new Response(stream).json());
  }

  constructor(data) {
    Object.assign(this, data);
    this.isPair = this.sides.length > 1;
    this.calls = this.trace?.calls;
    this.atMost = new Set(this.calls?.atMost);
    this.edgesInto = indicesByValue(this.calls?.callees ?? []);
    this.edgesFrom = indicesByValue(this.calls?.callers ?? []);
  }

  eventNamed(name) {
    const [, description, decimals] = this.events.find(([known]) => known === name) ?? [name, name, 0];
    return { name, description, decimals };
  }

  // Calls and lines may have been recorded for fewer events than the function table has.
  tracedEvent(event) {
    return Object.hasOwn(this.trace.totals, event.name) ? event : this.eventNamed(this.trace.event);
  }

  // Returns a warning if a view has to show another event than the chosen one, and otherwise false.
  otherEventWarning(event) {
    const shown = this.tracedEvent(event);
    const text = `This shows ${shown.description}: calls and lines were not recorded for ${event.description}.`;
    return shown !== event && element("p", { className: "warning" }, text);
  }

  // Returns a note if calls and lines come from another run than the totals, and otherwise false.
  otherRunNote() {
    const text = "Calls and lines come from a second run, so costs can differ a little from the summary's.";
    return this.trace.isOtherRun && note(text);
  }

  // Returns a function's name as a link to its callers and callees.
  link(number, isWhole = false) {
    const href = address({ view: "functions", function: number });
    const name = (isWhole ? this.names : this.shortNames)[number];
    const breakable = name.split(/(?<=::)/).flatMap((part) => [part, element("wbr")]);
    return element("a", { className: "name", href, title: this.names[number] }, breakable);
  }
}

// Maps each value to its indices in the list.
function indicesByValue(values) {
  const indices = new Map();
  values.forEach((value, index) => {
    if (!indices.has(value)) indices.set(value, []);
    indices.get(value).push(index);
  });
  return indices;
}

// Returns one row's value on each side.
function row(sides, index) {
  return sides.map((side) => side[index]);
}

function noTrace(what) {
  return emptyMessage(
    `These profiles have no ${what}. Callgrind records calls and lines, and cgci compare `,
    "takes them only when a benchmark seems to have moved.",
  );
}
