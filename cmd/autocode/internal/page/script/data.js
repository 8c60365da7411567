// The steps, and what is looked up about them. Steps 0 and 1 are the overview and the whole change.
const { steps, blocks, files } = JSON.parse(document.getElementById("data").textContent);
const first = 2, last = steps.length - 1;
const sectionOf = (step, role) => step.sections?.find(section => section.role === role);

// A stage is a step that is not inner, with the inner ones that follow it. An exchange is all that follows a person's words.
const stages = [], stageOf = [], exchanges = [], exchangeOf = [];
const positions = new Map([["", 0], ["overview", 0], ["changes", 1], ["end", last]]);
// histories maps each path to the steps that changed it, and those to the name that the file had then.
// present is the same for only the file that has the path by now, so that it brings no other file's steps to a new name.
const histories = new Map(), present = new Map();
const historyOf = path => [...histories.get(path) ?? []].sort(([a], [b]) => a - b);
function addToHistory(path, n, name = path) {
  for (const all of [histories, present]) all.set(path, (all.get(path) ?? new Map()).set(n, name));
}
for (let n = first; n <= last; n++) {
  const step = steps[n];
  if (!step.inner || step.skipped) stages.push({ first: n, inner: [] });
  else stages.at(-1).inner.push(n);
  stageOf[n] = stages.length - 1;
  if (n === first || sectionOf(step, "asked")) exchanges.push([]);
  (exchangeOf[n] = exchanges.at(-1)).push(n);
  if (!positions.has(step.at)) positions.set(step.at, n);
  if (step.original?.includes(":")) positions.set(step.original, n);
  if (step.dispatch) positions.set(step.dispatch, n);
  for (const file of step.touched ?? []) addToHistory(files[file], n);
  for (const [from, to] of step.renamed ?? []) {
    for (const [earlier, name] of present.get(files[from]) ?? []) addToHistory(files[to], earlier, name);
    addToHistory(files[from], n);
    present.delete(files[from]);
  }
}

const wordsOf = ({ text, tag, children }) => (text ?? "") + (children ?? []).map(wordsOf).join("") + (/^(p|h4|pre|td)$/.test(tag) ? "\n" : "");
const bodyOf = block => (block.body ?? []).map(passage => passage.text ?? "").join("\n");
const formattedBodyOf = block => (block.body ?? []).flatMap(passage => passage.markdown ?? []).map(wordsOf).join("");

function diffOf(step, path) {
  return sectionOf(step, "change")?.blocks.map(b => blocks[b]).find(block => block.label === path || block.from === path);
}
