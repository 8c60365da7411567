// current is the step in view, or -1 in a file's history or a search.
let current = -1;

function row(n) {
  const step = steps[n];
  const a = link(n, "",
    el("small", "at", step.tool ? !step.outside && step.at.slice(step.at.lastIndexOf(".")) : step.at),
    el("span", "name", step.title),
    step.tool === "approximate" && el("small", "", "≈"),
    step.files && el("small", "files", `±${number(step.files)}`),
    tag(step.badge, step.tone), step.took && el("small", "", step.took));
  a.title = step.title;
  if (n === current) a.setAttribute("aria-current", "step");
  return el("li", "", a);
}

// windowed renders the page of items that holds the chosen one, with links to the pages on each side.
function windowed(items, chosen, size, stepOf, render) {
  const from = Math.max(0, chosen - chosen % size), to = from + size;
  const far = (index, words) => el("li", "", link(stepOf(items[index]), "far", words));
  return [
    from > 0 && far(from - 1, `↑ ${number(from)} earlier`),
    ...items.slice(from, to).map(render),
    to < items.length && far(to, `↓ ${number(items.length - to)} later`),
  ].filter(Boolean);
}

function renderStage(stage) {
  const item = row(stage.first), open = steps.length <= 120 || stage === stages[stageOf[current]];
  const tools = stage.inner.filter(n => steps[n].tool), end = stage.inner.filter(n => !steps[n].tool);
  const chosen = end.includes(current) ? tools.length - 1 : Math.max(0, tools.indexOf(current));
  const inner = open ? windowed(tools, chosen, 50, n => n, row)
    : tools.slice(0, 1).map(n => el("li", "", link(n, "far", `tool steps: ${number(tools.length)}`)));
  if (stage.inner.length) item.append(el("ol", "", ...inner, ...end.map(row)));
  return item;
}

function renderTimeline() {
  const nav = $("side"), focused = $("timeline").contains(document.activeElement);
  $("timeline").replaceChildren(...windowed(stages, stageOf[current] ?? 0, 60, stage => stage.first, renderStage));
  for (const shape of $("machine").querySelectorAll(".node, .arc")) {
    const { phase, move } = shape.dataset, step = steps[current] ?? {};
    shape.classList.toggle("here", phase ? phase === step.phase : move === `${step.from} ${step.phase}`);
  }
  const here = nav.querySelector("[aria-current]");
  if (!here) return;
  // Only the list scrolls, and it keeps the row in the part of it that is on screen.
  const frame = nav.getBoundingClientRect(), box = here.getBoundingClientRect(), bottom = Math.min(frame.bottom, innerHeight);
  nav.scrollTop += Math.min(0, box.top - frame.top - 40) + Math.max(0, box.bottom - bottom + 40);
  if (focused) here.focus({ preventScroll: true });
}
