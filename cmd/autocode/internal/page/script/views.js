const facts = list => el("dl", "facts", ...list.map(fact => el("div", "", el("dt", "", fact.name), el("dd", "", fact.value))));
const firstBlock = (step, role) => {
  const section = sectionOf(step, role);
  return section && renderBlock(blocks[section.blocks[0]], section.rest);
};

function fileChips(numbers) {
  const paths = [...new Set(numbers)].map(file => files[file]).sort();
  return batched(el("div", "chips"), paths, 12, path => fileLink(path, "chip"));
}

function callCount(calls, changing) {
  if (changing === 0) return calls > 0 && plural(calls, "call");
  return `${changing < calls ? number(changing) + " of " : ""}${plural(calls, "call")} changed`;
}

// renderExchange tells what a person asked, and then each answer, reply, round of checks and outside edit that followed.
function renderExchange(members) {
  const line = (className, n, words, ...content) => el("div", "line " + className, link(n, "", words), el("div", "", ...content));
  const opening = steps[members[0]], lines = [];
  let touched = [], calls = 0, changing = 0;
  for (const n of members) {
    const step = steps[n], reply = sectionOf(step, "reply");
    if (reply) lines.push([n, step.title, () => [batched(el("div", "reply"), reply.blocks, 10, b => renderBlock(blocks[b], reply.rest))]]);
    if (step.outside) for (const [who, numbers] of outsiders(step)) lines.push([n, who, () => [fileChips(numbers)]]);
    else if (step.round) lines.push([n, "checks", () => [tag(step.badge, step.tone)]]);
    else touched.push(...step.touched ?? []);
    if (step.undone && step.tool && !steps[positions.get(step.dispatch)].undone) lines.push([n, step.at, () => [tag("undone", "wary"), fileChips(step.touched ?? [])]]);
    if (step.doubtful) lines.push([n, step.at, () => [tag("doubtful", "wary"), fileChips(step.doubtful)]]);
    if (step.tool && !step.outside) [calls, changing] = [calls + 1, changing + Boolean(step.files)];
    if (!step.dispatch || positions.get(step.dispatch) !== n) continue;
    const changed = touched, made = callCount(calls, changing), trouble = !step.tool && step.badge;
    if (sectionOf(step, "answer") || changed.length > 0 || trouble) {
      lines.push([n, step.dispatch, () => {
        const chips = fileChips(changed);
        if (made) chips.prepend(el("span", "aside", made));
        return [trouble && tag(trouble, step.tone), step.undone && trouble !== "undone" && tag("undone", "wary"), firstBlock(step, "answer"), chips];
      }]);
    }
    [touched, calls, changing] = [[], 0, 0];
  }
  const session = sessionOf(steps[members.find(n => steps[n].original)]);
  const asked = line("asked", members[0], members[0] === first || session ? "asked" : opening.badge, firstBlock(opening, "asked"), session && el("div", "note", session));
  return batched(el("div", "exchange", asked), lines, 20, ([n, words, content]) => line("", n, words, ...content()));
}

// caveats says why a file's change may not be, or no longer be, the agent's.
function caveats(path) {
  return new Set(historyOf(path).flatMap(([n, name]) => [
    steps[n].outside && outsider(steps[n], name), steps[n].undone && "has an undone change", holds(steps[n].doubtful, name) && "doubtful",
  ]).filter(Boolean));
}

// fileList links some files of the whole change to their diffs.
function fileList(numbers = []) {
  const section = sectionOf(steps[1], "change"), diffs = new Map(section?.blocks.flatMap((b, n) => [[blocks[b].from, n], [blocks[b].label, n]]));
  return batched(el("div", "list"), numbers.map(file => files[file]), 15, path => {
    const n = diffs.get(path), block = blocks[section.blocks[n]];
    return el("div", "entry", block ? linkTo("changes/" + n, "", path) : fileLink(path), tag(block?.tag, block?.tone),
      numbers !== steps[1].tests && holds(steps[1].tests, path) && tag("test", "wary"), ...[...caveats(path)].map(word => tag(word, "wary")), el("span", "note", block?.note));
  });
}

const unchanged = () => el("p", "aside", "The final files are the same as the first.");

function renderOverview(target) {
  const whole = steps[1];
  const story = (section, node) => section.role !== "asked" ? null : el("div", "",
    whole.tests && el("section", "tests", el("h3", "", "Changes to tests"), fileList(whole.tests)),
    batched(node, exchanges, 20, renderExchange),
    el("section", "", el("h3", "", "Files changed"), whole.files ? fileList(whole.touched) : whole.sections ? link(1, "", "See the changes") : unchanged()));
  return [...renderRange(), ...renderSections(steps[0], target, story), facts(steps[0].facts)];
}

function renderChanges(target) {
  const whole = steps[1];
  if (!whole.sections) return [unchanged()];
  return [whole.files && el("h2", "", plural(whole.files, "file") + " changed"), whole.files > 1 && fileList(whole.touched), ...renderSections(whole, target)];
}

function renderFile(path) {
  const history = historyOf(path), whole = diffOf(steps[1], path), unlisted = steps.slice(first).some(step => step.unlisted || step.skipped);
  const touch = ([n, name]) => {
    const step = steps[n], block = diffOf(step, name), rest = sectionOf(step, "change").rest;
    return el("div", "touch",
      el("div", "entry", link(n, "", place(step)), el("code", "", step.title), step.outside && tag("not the agent's", "wary"), step.undone && tag("undone", "wary"), step.tool === "approximate" && tag("approximate")),
      firstBlock(step, "why"), block ? renderBlock(block, rest) : cut("this change", rest));
  };
  return [
    el("h2", "", el("code", "", path)),
    whole && el("p", "aside", linkTo("changes/" + sectionOf(steps[1], "change").blocks.indexOf(blocks.indexOf(whole)), "", `From start to end: ${whole.note ?? whole.tag}`)),
    batched(el("section", "", el("h3", "", `Changed in ${unlisted ? "at least " : ""}${plural(history.length, "step")}`)), history, 20, touch),
    unlisted && cut("some files of the largest steps", "autocode journal log SOURCE --path PATH"),
  ];
}

function renderStep(n, target) {
  const step = steps[n], opening = exchangeOf[n][0], asked = sectionOf(steps[opening], "asked");
  const title = step.tool && !step.outside ? el("code", "", step.title) : step.inner && !step.tool ? `${step.dispatch} ${step.title}` : step.title;
  const words = asked && opening !== n && bodyOf(blocks[asked.blocks[0]]).slice(0, 300), end = positions.get(step.dispatch);
  return [
    step.skipped && cut(`${number(step.skipped)} earlier steps`, "autocode journal log SOURCE"),
    el("h2", "", link(n, "", step.tool ? step.at : "event " + step.at), el("span", "", title), tag(step.badge, step.tone),
      step.undone && step.badge !== "undone" && tag("undone", "wary")),
    words && el("p", "aside context", link(opening, "", "Asked: "), words),
    step.tool === "approximate" && el("p", "aside", "This capture is approximate: it may hold some of another call's changes."),
    !step.inner && end > n && el("p", "aside", link(end, "", "Go to its end, for all that it said and changed")),
    ...renderSections(step, target),
    facts([step.tool && { name: "Capture", value: step.tool }, step.took && { name: "Took", value: step.took }, ...step.facts ?? []].filter(Boolean)),
  ];
}
