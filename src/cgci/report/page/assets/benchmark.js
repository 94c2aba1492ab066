// One benchmark's data, as sections.py packed it. Costs are indexed by event, side and row.

class Benchmark {
  static async unpack(packed) {
    const text = atob(packed);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Benchmark(await new Response(stream).json());
  }

  constructor(data) {
    Object.assign(this, data);
    this.isPair = this.sides.length > 1;
    this.calls = this.trace?.calls;
    this.atMost = new Set(this.calls?.atMost);
    this.edgesInto = groups(this.calls?.callees ?? []);
    this.edgesFrom = groups(this.calls?.callers ?? []);
  }

  eventNamed(name) {
    const [, description, decimals] = this.events.find(([known]) => known === name) ?? [name, name, 0];
    return { name, description, decimals };
  }

  // Calls and lines may have been recorded for fewer events than the function table has.
  tracedEvent(event) {
    return Object.hasOwn(this.trace.totals, event.name) ? event : this.eventNamed(this.trace.event);
  }

  substitution(event) {
    const shown = this.tracedEvent(event);
    const text = `This shows ${shown.description}: calls and lines were not recorded for ${event.description}.`;
    return shown !== event && element("p", { className: "warning" }, text);
  }

  provenance() {
    const text = "Calls and lines come from a second run, so costs can differ a little from the summary's.";
    return this.trace.isOtherRun && note(text);
  }

  link(number, isWhole = false) {
    const href = address({ view: "functions", function: number });
    const name = (isWhole ? this.names : this.shortNames)[number];
    const breakable = name.split(/(?<=::)/).flatMap((part) => [part, element("wbr")]);
    return element("a", { className: "name", href, title: this.names[number] }, breakable);
  }
}

// Each value's positions in the list.
function groups(values) {
  const found = new Map();
  values.forEach((value, at) => found.get(value)?.push(at) ?? found.set(value, [at]));
  return found;
}

function row(sides, at) {
  return sides.map((side) => side[at]);
}

function noTrace(what) {
  return nothing(
    `These profiles have no ${what}. Callgrind records calls and lines, and cgci compare `,
    "takes them only when a benchmark seems to have moved.",
  );
}
