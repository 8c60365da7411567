// The index leaves out what a step only repeats, as the end of a dispatch does its calls. It is made at the first search.
let index;

function makeIndex() {
  const entries = [], seen = new Set();
  for (let n = first; n <= last; n++) {
    const step = steps[n];
    let ordinal = 0;
    entries.push({ n, address: step.at, text: step.title });
    for (const section of step.sections ?? []) {
      for (const b of section.blocks) {
        const block = blocks[b], address = `${step.at}/${ordinal++}`;
        if (seen.has(b) && block.kind === "prose" || step.inner && !step.tool && seen.has(b)) continue;
        seen.add(b);
        entries.push({ n, address, where: section.title, text: [block.label, bodyOf(block), formattedBodyOf(block)].filter(Boolean).join("\n") });
      }
    }
  }
  return entries;
}

const patternOf = query => new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");

// focusResult moves the keyboard to the next result, or with -1 to the one before. It reports whether there are any.
function focusResult(by) {
  const results = shown.startsWith("search=") ? [...$("view").querySelectorAll(".entry > a, .more")] : [];
  (results[results.indexOf(document.activeElement) + by] ?? (by < 0 && results.length > 0 ? $("search") : null))?.focus();
  return results.length > 0;
}

function renderSearch(query) {
  const pattern = patternOf(query);
  const paths = [...histories.keys()].filter(path => pattern.test(path)).sort();
  const found = (index ??= makeIndex()).filter(entry => pattern.test(entry.text));
  // A step's title is only listed if none of its blocks is.
  const hits = found.filter((entry, n) => entry.where || found[n + 1]?.n !== entry.n);
  const hit = ({ n, address, where, text }) => {
    const { index: at, 0: words } = pattern.exec(text), end = at + words.length;
    return el("div", "entry", linkTo(where ? `${address}/${encodeURIComponent(query)}` : address, "", place(steps[n])), el("span", "", steps[n].title.slice(0, 80)), el("span", "note", where),
      el("p", "", text.slice(Math.max(0, at - 60), at).split("\n").at(-1), el("mark", "", words), text.slice(end, end + 100).split("\n")[0]));
  };
  const file = path => el("div", "entry", fileLink(path), el("span", "note", plural(histories.get(path).size, "step")));
  const partial = steps.some(step => step.skipped || step.sections?.some(section => section.rest));
  return [
    el("h2", "", `${plural(paths.length + hits.length, "result")} for “${query}”`),
    paths.length > 0 && el("section", "", el("h3", "", "Files"), batched(el("div", "list"), paths, 10, file)),
    hits.length > 0 && el("section", "", el("h3", "", "Steps"), batched(el("div", "list"), hits, 50, hit)),
    partial && el("p", "aside", "This page leaves some text out. To search it all, run ", el("code", "", "autocode journal grep SOURCE TEXT")),
  ];
}
