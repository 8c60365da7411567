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

// foldedLine keeps a minified line from swamping what is around it.
function foldedLine(pieces) {
  const shown = 200, { length } = lineText(pieces);
  if (length <= 2 * shown) return spans(pieces);
  const unfold = button("unfold", `${number(length - shown)} more characters`, () => unfold.replaceWith(...spans(pieces, shown)));
  return [...spans(pieces, 0, shown), unfold];
}

function preformatted(passage) {
  const pre = el("pre", "body");
  paintedLines(passage).forEach((pieces, n) => {
    if (n > 0) pre.append("\n");
    pre.append(...n === 0 && passage.failure ? [el("span", "failure", ...foldedLine(pieces))] : foldedLine(pieces));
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
