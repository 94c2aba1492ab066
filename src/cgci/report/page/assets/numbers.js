// Numbers as the comment writes them, but with every digit. A change that is not zero never reads as zero.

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
  return fraction > 0 && fraction < 0.00005 ? "<0.01%" : `${fixed(100 * fraction, 2)}%`;
}

function relative(base, head) {
  if (base === head) return "0";
  if (base === 0) return "from 0";
  if (base > 0 && head >= 11 * base) return `×${fixed(head / base, 1)}`;
  return (head > base ? "+" : "−") + percent(Math.abs((head - base) / base));
}

function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

// Of a cost on each side: its change, or with one profile the cost itself.
function movement(sides) {
  return sides.length > 1 ? sides[1] - sides[0] : sides[0];
}

function figure(text, className = "") {
  return element("td", { className: `figure ${className}` }, text);
}

function changeFigure(delta, text) {
  return figure(text, delta > 0 ? "more" : delta < 0 ? "less" : "faint");
}
