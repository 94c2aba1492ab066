// Formats numbers as the comment does, but with every digit. A change that is not zero never reads as zero.

const MIN_SHOWN_AS_RATIO = 11; // From +1,000% on, a ratio is easier to take in than a percentage.
const MIN_SHOWN_FRACTION = 0.00005; // Anything less would round to 0.00%.
const formats = [];

function fixed(value, digits) {
  formats[digits] ??= new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
  return formats[digits].format(value).replace("-", "−");
}

function amount(cost, decimals = 0) {
  return fixed(cost / 10 ** decimals, decimals);
}

function signed(delta, decimals = 0) {
  return (delta > 0 ? "+" : "") + amount(delta, decimals);
}

function percent(fraction) {
  return fraction > 0 && fraction < MIN_SHOWN_FRACTION ? "<0.01%" : `${fixed(100 * fraction, 2)}%`;
}

function relative(base, head) {
  if (base === head) return "0";
  if (base === 0) return "from 0";
  if (base > 0 && head >= MIN_SHOWN_AS_RATIO * base) return `×${fixed(head / base, 1)}`;
  return (head > base ? "+" : "−") + percent(Math.abs((head - base) / base));
}

function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

// Given a cost on each side, returns its change, or the cost itself if there is only one profile.
function changeOrCost(sides) {
  return sides.length > 1 ? sides[1] - sides[0] : sides[0];
}

function figure(text, className = "") {
  return element("td", { className: `figure ${className}` }, text);
}

function changeFigure(delta, text) {
  return figure(text, changeClass(delta, "faint"));
}

// Returns the CSS class that colours a change.
function changeClass(delta, ifUnchanged) {
  if (delta > 0) return "more";
  if (delta < 0) return "less";
  return ifUnchanged;
}
