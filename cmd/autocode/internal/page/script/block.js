// renderBlock is given the command that prints what the block leaves out, and the block's own address if it has one.
function renderBlock(block, rest, address) {
  const { kind, tone, label, body = [] } = block;
  const passages = render => body.map(passage => passage.cut ? cut(passage.cut, rest) : render(passage));
  if (kind === "gap") return passages()[0];
  const note = block.note && el("div", "note", block.note);
  if (kind === "prose") {
    const words = el("div", "", ...passages(p => p.markdown ? formatted(p) : el("p", "body", p.text)));
    const whole = bodyOf(block), long = whole.length > 1500 || whole.split("\n").length > 30;
    words.classList.toggle("folded", long);
    const unfold = long && button("more", "Show all", () => {
      words.classList.remove("folded");
      unfold.remove();
    });
    return el("div", "block prose", tag(block.tag, tone), el("div", "", label && el("div", "label", label), words, unfold, note));
  }
  const content = kind === "diff" ? passages(p => batched(el("div"), parseDiff(p), 150, diffRow))
    : body.length > 0 ? [el("div", "output", ...passages(preformatted))] : [];
  const heading = (block.tag || label) && el("div", "heading", tag(block.tag), tag(block.owner, "wary"),
    label && (kind === "diff" ? fileLink(label, "label") : el("div", "label", label)),
    block.from && el("span", "note", "from ", fileLink(block.from)), note, kind === "code" && content[0] && nextFailureButton(content[0]),
    block.link ? linkTo(block.link, "", "Output") : address && Object.assign(linkTo(address, "", "#"), { title: "Link to this", ariaLabel: "Link to this" }));
  return el("div", `block ${kind} ${tone ?? ""}`, heading, ...content);
}

// renderSections numbers a step's blocks, so that AT/N is the address of one. The target is always among those shown.
function renderSections(step, target, instead = () => null) {
  let count = 0;
  return (step.sections ?? []).map(section => {
    const start = count, node = el("section", section.role, el("h3", "", section.title));
    count += section.blocks.length;
    const size = target >= start && target < count ? Math.max(30, target - start + 5) : 30;
    return instead(section, node) ?? batched(node, section.blocks, size, (b, n) => {
      const block = renderBlock(blocks[b], section.rest, `${step.at}/${start + n}`);
      if (step === steps[1] && blocks[b].label) block.firstChild.after(changedBy(blocks[b].label));
      block.classList.toggle("target", start + n === target);
      return block;
    });
  });
}

// changedBy links to the last few steps that changed a path.
function changedBy(path) {
  const all = historyOf(path), shown = all.slice(-6);
  return el("div", "chips aside", all.length > 0 ? "Changed by" : "The steps that changed it are not on this page.",
    all.length > shown.length && linkTo("file=" + encodeURIComponent(path), "chip", `${number(all.length - shown.length)} earlier`),
    ...shown.map(([n, name]) => Object.assign(link(n, "chip", steps[n].outside ? outsider(steps[n], name) : place(steps[n]) + (steps[n].undone ? " (undone)" : "")), { title: steps[n].title })));
}
