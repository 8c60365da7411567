// A range is the history of some commits. Its turns come from any number of sessions.
const sessionOf = step => step?.original?.slice(0, step.original.lastIndexOf(":"));

const turnChips = turns => batched(el("div", "chips"), turns, 12, at => positions.has(at) ? linkTo(at, "chip", at) : el("span", "chip", at));

function renderRange() {
  const { commits } = steps[0], sessions = new Map();
  if (!commits) return [];
  for (const step of steps.filter(step => step.original && step.agent && step.agent !== "autocode")) {
    if (!sessions.has(sessionOf(step))) sessions.set(sessionOf(step), { agents: new Set(), turns: [] });
    const { agents, turns } = sessions.get(sessionOf(step));
    agents.add(step.agent);
    turns.push(step.dispatch);
  }
  const list = (className, title, items, render) => el("section", className, el("h3", "", title), batched(el("div", "list"), items, 10, render));
  return [
    list("commits", plural(commits.length, "commit"), commits, ({ id, subject, turns }) =>
      el("div", "entry", el("code", "", id), el("span", "label", subject), turns ? turnChips(turns) : tag("no recorded turn", "wary"))),
    list("sessions", plural(sessions.size, "session"), [...sessions], ([name, { agents, turns }]) =>
      el("div", "entry", el("code", "", name), el("span", "label", [...agents].join(", ")), turnChips(turns))),
  ];
}
