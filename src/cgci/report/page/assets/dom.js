// Elements are only ever built from nodes and strings, never from markup, so a project's text stays text.

// Children that are false, null or empty are dropped, so `condition && child` adds an optional one.
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

function note(...children) {
  return element("p", { className: "note" }, ...children);
}

function emptyMessage(...children) {
  return element("p", { className: "nothing" }, ...children);
}

function checkbox(label, checked, onChange) {
  const box = element("input", { type: "checkbox", checked, onchange: () => onChange(box.checked) });
  return element("label", {}, box, label);
}

// What is shown lives in the address, so the back button works and a place can be bookmarked.
function currentState() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

// Returns the present address with `changes` applied. A null value removes its key.
function address(changes) {
  const entries = Object.entries({ ...currentState(), ...changes }).filter(([, value]) => value != null);
  return `#${new URLSearchParams(entries)}`;
}

function navigate(changes) {
  location.hash = address(changes);
}
