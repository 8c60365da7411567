function seek(by, wanted = () => true) {
  let n = Math.max(current, first - 1) + by;
  while (n >= first && n <= last && !wanted(steps[n])) n += by;
  return n < first ? 0 : n;
}

const opens = step => !step.inner, changes = step => step.files, fails = step => step.tone === "bad";
const keys = new Map(Object.entries({
  ArrowRight: () => seek(1), j: () => seek(1), ArrowLeft: () => seek(-1), k: () => seek(-1),
  "]": () => seek(1, opens), "[": () => seek(-1, opens), c: () => seek(1, changes), C: () => seek(-1, changes),
  f: () => seek(1, fails), F: () => seek(-1, fails), g: () => 0, d: () => 1, G: () => last,
}));

addEventListener("keydown", event => {
  if (event.key === "Escape") $("drawer").ariaExpanded = false;
  if (event.target === $("search")) {
    if (["Enter", "ArrowDown", "Tab"].includes(event.key) && !event.shiftKey && !event.isComposing && focusResult(1)) event.preventDefault();
    else if (event.key === "Escape" || event.key === "Enter") $("search").blur();
    return;
  }
  // Some layouts need AltGr or Option for a bracket.
  if (event.metaKey || (event.ctrlKey || event.altKey) && !"[]".includes(event.key)) return;
  if (event.key === "t") $("theme").click();
  if (event.key === "n") ($("view").querySelector(".target .next-failure") ?? $("view").querySelector(".next-failure"))?.click();
  if (["ArrowDown", "ArrowUp"].includes(event.key) && focusResult(event.key === "ArrowUp" ? -1 : 1)) event.preventDefault();
  if (event.key === "/") {
    event.preventDefault();
    $("search").focus();
    $("search").select();
  }
  if (!keys.has(event.key) || event.shiftKey && event.key.startsWith("Arrow")) return;
  event.preventDefault();
  go(keys.get(event.key)(), !event.repeat);
});
addEventListener("keyup", () => settle());
$("previous").onclick = () => go(seek(-1));
$("next").onclick = () => go(seek(1));
Object.assign($("slider"), { min: first, max: last, oninput: event => go(+event.target.value, false), onchange: () => settle() });
$("machine").onclick = event => {
  const phase = event.target.closest(".node.taken")?.dataset.phase;
  const enters = step => step.from && step.phase === phase, next = seek(1, enters);
  if (phase) go(steps[next] ? next : steps.findIndex(enters));
};

// A search takes one entry of the history, however it is typed.
$("search").oninput = ({ target: { value } }) => {
  const refining = shown.startsWith("search=");
  if (!value.trim() && !refining) return;
  leave();
  show(value.trim() ? "search=" + encodeURIComponent(value.toWellFormed()) : "overview");
  settle(refining);
};

$("drawer").onclick = () => {
  const open = $("drawer").ariaExpanded !== "true";
  $("drawer").ariaExpanded = open;
  if (open && scrollY < contentTop()) scrollTo(0, contentTop());
  renderTimeline();
};
$("timeline").onclick = event => event.target.closest("[aria-current]") && ($("drawer").ariaExpanded = false);

// A browser may deny a local file its storage. The theme then lasts until the page is closed.
const { dataset } = document.documentElement;
try {
  if (localStorage.autocodeTheme) dataset.theme = localStorage.autocodeTheme;
} catch {}
$("theme").onclick = () => {
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  try {
    localStorage.autocodeTheme = dataset.theme;
  } catch {}
};

if (steps[1].files) $("to-changes").append(tag(number(steps[1].files)));
follow();
