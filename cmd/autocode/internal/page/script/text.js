// paintedLines splits a passage into lines, each a list of pieces with their classes.
function paintedLines({ text = "", paint }) {
  const lines = [[]];
  let at = 0;
  for (const stretch of [...paint?.split(" ") ?? [], "Infinity"]) {
    const [length, ...classes] = stretch.split(".");
    text.slice(at, at += +length).split("\n").forEach((words, n) => {
      if (n > 0) lines.push([]);
      if (words) lines.at(-1).push({ words, classes: classes.join(" ") });
    });
  }
  return lines;
}

const lineText = pieces => pieces.map(piece => piece.words).join("");

// spans renders the part of a line between two offsets.
function spans(pieces, from = 0, to = Infinity) {
  let at = 0;
  return pieces.map(({ words, classes }) => {
    const part = words.slice(Math.max(0, from - at), Math.max(0, to - at));
    at += words.length;
    return part && classes ? el("span", classes, part) : part;
  }).filter(Boolean);
}

// folded stands for a part of a line until it is clicked.
function folded(pieces, from, to) {
  const unfold = button("unfold", `${number(to - from)} more characters`, () => unfold.replaceWith(...spans(pieces, from, to)));
  return unfold;
}

// foldedLine keeps a minified line, or the rest of one, from swamping what is around it.
function foldedLine(pieces, from = 0) {
  const shown = 200, { length } = lineText(pieces);
  return length - from <= 2 * shown ? spans(pieces, from) : [...spans(pieces, from, from + shown), folded(pieces, from + shown, length)];
}

function preformatted(passage) {
  const pre = el("pre", "body");
  paintedLines(passage).forEach((pieces, n) => {
    if (n > 0) pre.append("\n");
    pre.append(...n === 0 && passage.suspect ? [el("span", passage.failure ? "suspect failure" : "suspect", ...foldedLine(pieces))] : foldedLine(pieces));
  });
  pre.normalize();
  return pre;
}

function markdown(element) {
  if (!element.tag) return element.text;
  if (element.tag === "pre") return preformatted(element);
  const node = el(element.tag, element.tag === "p" ? "body" : "", element.text, ...(element.children ?? []).map(markdown));
  if (element.start) node.start = element.start;
  return node;
}

// formatted shows Markdown, with a way to the text as the agent wrote it.
function formatted(passage) {
  const rendered = el("div", "markdown", ...passage.markdown.map(markdown)), written = el("p", "body", passage.text);
  const toggle = button("original", "As written", () => {
    const wanted = toggle.ariaPressed === "false";
    toggle.ariaPressed = wanted;
    toggle.nextSibling.replaceWith(wanted ? written : rendered);
  });
  toggle.ariaPressed = false;
  return el("div", "formatted", toggle, rendered);
}
