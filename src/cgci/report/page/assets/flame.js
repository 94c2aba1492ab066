// Renders the flame graph, with its root at the top. Width is cost on one side, and colour is the change.

const MIN_FRAME_WIDTH = 0.002; // of the graph's width
const MAX_ROWS = 80; // rows below the frame that fills it
const ROW_HEIGHT = 21;
const LETTER_WIDTH = 7.5;
const MIN_LABEL_LETTERS = 3; // A frame with no more room than this has no label.

// Returns the strength of a frame's colour, from 0 to 1.
// A change stands out if it is much of the frame, or much of the whole change.
function strength(costs, totals) {
  if (costs.length === 1) return 0.2 + 0.6 * Math.sqrt(costs[0] / totals[0] || 0);
  const moved = Math.abs(changeOrCost(costs));
  const ofFrame = Math.sqrt(moved / Math.max(...costs, 1));
  const ofChange = moved / Math.max(Math.abs(changeOrCost(totals)), totals[0] / 100, 1);
  return Math.min(1, Math.max(ofFrame, ofChange / 2));
}

function flameView(benchmark, chosenEvent) {
  if (!benchmark.calls) return noTrace("call graph or stacks");
  const event = benchmark.tracedEvent(chosenEvent);
  const isExact = Boolean(benchmark.trace.stacks);
  const root = (isExact ? sampledFrames : inferredFrames)(benchmark, event);
  const canvas = element("div", { id: "flame" });
  const detail = element("div", { id: "detail" });
  const nameOf = (frame) => benchmark.shortNames[frame.number] ?? "all";
  let side = benchmark.sides.length - 1;
  let focus = root;

  function describe(frame) {
    const { costs, isEstimate, isFlattened, number } = frame;
    const about = isEstimate ? "≈ " : "";
    const delta = Math.round(changeOrCost(costs));
    const facts = [
      `${about}${costs.map((cost) => amount(cost, event.decimals)).join(" → ")} ${event.description}`,
      benchmark.isPair && about + signed(delta, event.decimals) + (delta ? ` (${relative(...costs)})` : ""),
      root.costs[side] && `${about}${percent(costs[side] / root.costs[side])} of the total`,
      isFlattened && "recursive: without the calls that lead back into the cycle",
    ];
    const title = number === undefined ? element("span", { className: "name" }, "all") : benchmark.link(number);
    detail.replaceChildren(title, element("div", {}, facts.filter(Boolean).join(" · ")));
  }

  function addBox(frame, left, width, depth) {
    const name = nameOf(frame);
    const letters = (width * innerWidth) / LETTER_WIDTH;
    // The end of a qualified name says most.
    const shownName = name.length < letters ? name : name.split("::").at(-1);
    const label = letters > MIN_LABEL_LETTERS && (frame.isFlattened ? "↻ " : "") + shownName;
    const node = element("button", { ariaLabel: name, onclick: () => zoom(frame) }, label);
    node.onmouseenter = node.onfocus = () => describe(frame);
    const moved = Math.round(changeOrCost(frame.costs));
    node.className = benchmark.isPair ? changeClass(moved, "") : "hot";
    node.classList.toggle("estimate", Boolean(frame.isEstimate));
    node.style.setProperty("--strength", `${70 * strength(frame.costs, root.costs)}%`);
    Object.assign(node.style, { left: `${100 * left}%`, width: `${100 * width}%`, top: `${depth * ROW_HEIGHT}px` });
    canvas.append(node);
    return node;
  }

  function zoom(frame) {
    focus = frame;
    const above = [];
    for (let parent = frame.parent; parent; parent = parent.parent) above.unshift(parent);
    canvas.replaceChildren();
    above.forEach((parent, depth) => addBox(parent, 0, 1, depth).classList.add("above"));
    let depth = above.length;
    for (let level = [{ frame, left: 0, width: 1 }]; level.length && depth < above.length + MAX_ROWS; depth++) {
      for (const { frame, left, width } of level) addBox(frame, left, width, depth);
      level = level.flatMap(placeChildren);
    }
    canvas.style.height = `${depth * ROW_HEIGHT}px`;
    describe(frame);
  }

  // Returns the children that are wide enough to show, widest first, each with its left edge and width.
  function placeChildren({ frame, left, width }) {
    const children = frame.children().filter((child) => child.costs[side] > 0);
    const scale = width / Math.max(frame.costs[side], sum(children.map((child) => child.costs[side])));
    return children
      .filter((child) => child.costs[side] * scale >= MIN_FRAME_WIDTH)
      .sort((a, b) => b.costs[side] - a.costs[side])
      .map((child) => {
        const placed = { frame: { ...child, parent: frame }, left, width: child.costs[side] * scale };
        left += placed.width;
        return placed;
      });
  }

  function sizeByBase(isOn) {
    side = isOn ? 0 : 1;
    zoom(focus.costs[side] > 0 ? focus : root);
  }

  canvas.onmouseleave = () => describe(focus);
  zoom(root);
  const key = (className, text) => element("span", { className: `key ${className}` }, text);
  return element("section", {},
    benchmark.otherEventWarning(chosenEvent),
    element("div", { className: "tools" },
      element("button", { onclick: () => zoom(root) }, "Reset zoom"),
      benchmark.isPair && [
        checkbox(`Widths from ${benchmark.sides[0]}`, false, sizeByBase),
        key("more", "costs more"),
        key("less", "costs less"),
      ],
      !isExact && key("estimate", "estimated")),
    note("Click a frame to zoom. ", isExact
      ? "Widths are exact: they come from whole stacks."
      : "A call graph has no whole stacks, so below a function with several callers the hatched frames are " +
        "shared out in proportion, and functions that recur through each other (↻) lie side by side."),
    detail,
    canvas,
    benchmark.otherRunNote());
}
