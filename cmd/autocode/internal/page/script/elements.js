// Recorded text enters the document only through el, as text nodes.
const $ = id => document.getElementById(id);

function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

const linkTo = (address, className, ...children) => Object.assign(el("a", className, ...children), { href: "#" + address });
const link = (n, className, ...children) => linkTo(steps[n].at, className, ...children);
const fileLink = (path, className) => linkTo("file=" + encodeURIComponent(path), className, path);
const tag = (word, tone = "") => word && el("span", "tag " + tone, word);
const number = n => n.toLocaleString("en");
const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const cut = (what, command) => el("p", "cut", `Left out of this page: ${what}. To see it all, run `, el("code", "", command));
const place = step => step.tool ? step.at : step.dispatch ?? "event " + step.at;
const holds = (numbers, path) => numbers?.some(file => files[file] === path);

// outsiders pairs each maker of a step that was not the agent's with the files that they changed.
function outsiders(step) {
  const { touched = [], reverted = [] } = step, byUndo = new Set(reverted), others = touched.filter(file => !byUndo.has(file));
  const atEnd = step.inner && !step.tool; // The end of a turn has another title.
  if (others.length === 0) return [[atEnd ? "taken back" : step.title, touched]];
  return [[atEnd ? "outside edit" : step.title, others], ["taken back", reverted]].filter(([, numbers]) => numbers.length > 0);
}

const outsider = (step, path) => outsiders(step).findLast(([, numbers], n) => n === 0 || holds(numbers, path))[0];

function button(className, words, onclick) {
  return Object.assign(el("button", className, words), { type: "button", onclick });
}

// batched appends items a batch at a time, so that the document stays small.
function batched(parent, items, size, render, from = 0) {
  parent.append(...items.slice(from, from + size).map((item, n) => render(item, from + n)));
  const left = items.length - from - size;
  if (left > 0) {
    parent.append(button("more", `Show more (${number(left)} left)`, ({ target }) => {
      const before = parent.children.length - 1;
      target.remove();
      batched(parent, items, size, render, from + size);
      parent.children[before].tabIndex = -1;
      parent.children[before].focus({ preventScroll: true });
    }));
  }
  return parent;
}
