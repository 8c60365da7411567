// markText marks the first match in an element's text, which may run across several nodes, and returns its first mark.
function markText(root, pattern) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT), nodes = [];
  while (walker.nextNode()) {
    if (!walker.currentNode.parentElement.closest("i, button, .cut, .note, .tag, .chips, [hidden]")) nodes.push(walker.currentNode);
  }
  const match = pattern.exec(nodes.map(node => node.data).join(""));
  if (!match) return null;
  const marks = [];
  let at = 0;
  for (const node of nodes) {
    const from = Math.max(0, match.index - at), to = Math.min(node.length, match.index + match[0].length - at);
    at += node.length;
    if (from >= to) continue;
    const range = new Range();
    range.setStart(node, from);
    range.setEnd(node, to);
    marks.push(el("mark", "found"));
    range.surroundContents(marks.at(-1));
  }
  return marks[0];
}

// showMatch unfolds a block until it shows what was searched for.
function showMatch(block, query) {
  const pattern = patternOf(query);
  let mark;
  while (!(mark = markText(block, pattern))) {
    const folded = block.querySelectorAll(".unfold, .more, .original[aria-pressed=false]");
    if (folded.length === 0) return;
    for (const button of folded) button.click();
  }
  mark.scrollIntoView({ block: "center" });
}

// showFailure marks one of an output's failures, with what led to it in view above.
function showFailure(output, line) {
  output.querySelector(".failure")?.classList.remove("failure");
  line.classList.add("failure");
  output.scrollTop = line.offsetTop - output.clientHeight / 3;
}

function nextFailureButton(output) {
  const lines = [...output.querySelectorAll(".suspect")];
  const place = () => lines.findIndex(line => line.matches(".failure"));
  const words = () => `Next failure (${place() + 1} of ${lines.length})`;
  return lines.length > 1 && button("next-failure", words(), ({ target }) => {
    showFailure(output, lines[(place() + 1) % lines.length]);
    target.textContent = words();
  });
}
