// Elements are only ever built from nodes and strings, never from markup, so a project's text stays text.

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

function note(...children) {
  return element("p", { className: "note" }, ...children);
}

function nothing(...children) {
  return element("p", { className: "nothing" }, ...children);
}

function checkbox(label, checked, onChange) {
  const box = element("input", { type: "checkbox", checked, onchange: () => onChange(box.checked) });
  return element("label", {}, box, label);
}

// What is shown lives in the address, so the back button works and a place can be bookmarked.
function place() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

function address(changes) {
  const entries = Object.entries({ ...place(), ...changes }).filter(([, value]) => value != null);
  return `#${new URLSearchParams(entries)}`;
}

function go(changes) {
  location.hash = address(changes);
}
