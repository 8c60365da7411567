// An address is a step's position, AT/N for one of its blocks, AT/N/TEXT for some text in that, file=PATH or search=TEXT.
// Each entry of the browser's history has an id. The last few keep their view, with all that was unfolded and scrolled in it.
const visits = new Map();
let visit, shown;
history.scrollRestoration = "manual";

function parse(address) {
  let decoded = address;
  try {
    decoded = decodeURIComponent(address);
  } catch {
    // It is then no address that this page made, and is reported as it stands.
  }
  const [, kind, argument] = /^(file|search)=([^]+)/.exec(decoded) ?? [];
  const [at, block, ...text] = decoded.split("/");
  return { kind, argument, at, n: kind ? -1 : positions.get(at) ?? 0, target: block ? +block : -1, query: text.join("/") };
}

function render({ kind, argument, at, n, target }) {
  const nodes = kind === "file" ? renderFile(argument) : kind ? renderSearch(argument)
    : n === 0 ? renderOverview(target) : n === 1 ? renderChanges(target) : renderStep(n, target);
  return [!kind && !positions.has(at) && el("p", "cut", `This page has no step ${at}.`), ...nodes].filter(Boolean);
}

// contentTop is the scroll position at which the header has just gone.
const contentTop = () => document.querySelector("header").offsetHeight;

function reveal({ query }) {
  for (const output of $("view").querySelectorAll(".bad > .output")) {
    const failure = output.querySelector(".failure");
    if (failure) showFailure(output, failure);
    else output.scrollTop = output.scrollHeight;
  }
  const target = $("view").querySelector(".target");
  target?.querySelector(".folded + .more")?.click();
  const wanted = target ?? $("view").querySelector(".bad:has(> .output)");
  if (wanted && wanted.getBoundingClientRect().bottom > innerHeight || target?.getBoundingClientRect().top < $("toolbar").offsetHeight) wanted.scrollIntoView();
  if (!target || !query) return;
  showMatch(target, query);
  Object.assign(target, { tabIndex: -1 }).focus({ preventScroll: true });
}

function show(address, kept) {
  const where = parse(shown = address);
  current = where.n;
  $("drawer").ariaExpanded = false;
  $("stepper").hidden = current < first;
  $("to-overview").classList.toggle("here", current === 0);
  $("to-changes").classList.toggle("here", current === 1);
  if (document.activeElement !== $("search")) $("search").value = where.kind === "search" ? where.argument : "";
  $("view").replaceChildren(...kept?.nodes ?? render(where));
  if (kept?.nodes) for (const [output, top] of kept.outputs) output.scrollTop = top;
  else {
    scrollTo(0, Math.min(scrollY, contentTop()));
    reveal(where);
  }
  if (kept) scrollTo(0, kept.scroll);
  renderTimeline();
  if (current < first) return;
  $("slider").value = current;
  $("slider").ariaValueText = `${steps[current].at} ${steps[current].title}`;
  $("count").textContent = `${number(current - 1)} / ${number(last - 1)}`;
  $("next").ariaDisabled = current === last;
}

function leave() {
  if (!visit) return;
  const outputs = [...$("view").querySelectorAll(".output")].map(output => [output, output.scrollTop]);
  visits.set(visit, { scroll: scrollY, nodes: [...$("view").childNodes], outputs });
  for (const kept of [...visits.values()].slice(0, -20)) kept.nodes = kept.outputs = null;
  visit = null;
}

const newVisit = () => `${Date.now()} ${Math.random()}`;

function follow() {
  leave();
  const { state } = history;
  visit = state?.id ?? newVisit();
  if (!state) history.replaceState({ id: visit }, "");
  show(location.hash.slice(1), visits.get(visit) ?? (state?.scroll === undefined ? null : { scroll: state.scroll }));
}

// Browsers ration navigations, so a held key or a dragged slider changes the address only once it rests.
function settle(replace) {
  if (visit) return;
  visit = newVisit();
  history[replace ? "replaceState" : "pushState"]({ id: visit }, "", "#" + shown);
}

function go(n, resting = true) {
  if (steps[n] && n !== current) {
    leave();
    show(steps[n].at);
  }
  if (resting) settle();
}

// The entry's own state is what outlasts a reload.
let scrolling;
addEventListener("scroll", () => {
  clearTimeout(scrolling);
  scrolling = setTimeout(() => visit && history.replaceState({ id: visit, scroll: scrollY }, ""), 150);
});
addEventListener("popstate", follow);
