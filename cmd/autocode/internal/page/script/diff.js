function parseDiff(passage) {
  const rows = [];
  let before = 0, after = 0;
  for (const pieces of passage.text ? paintedLines(passage) : []) {
    const line = lineText(pieces), hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line), sign = line[0];
    if (hunk) [before, after] = [+hunk[1], +hunk[2]];
    if (!"+- ".includes(sign)) {
      rows.push({ text: line });
      continue;
    }
    pieces[0].words = pieces[0].words.slice(1);
    rows.push({ sign, pieces, text: line.slice(1), before: sign !== "+" && before++, after: sign !== "-" && after++ });
  }
  // Where as many lines are added as were removed, each is compared with its counterpart.
  const signs = rows.map(row => row.sign ?? " ").join("");
  for (const { index, 1: removed, 2: added } of signs.matchAll(/(-+)(\+*)/g)) {
    if (removed.length !== added.length) continue;
    for (let n = index; n < index + removed.length; n++) {
      const a = rows[n], b = rows[n + removed.length];
      [a.other, b.other] = [b.text, a.text];
    }
  }
  return rows;
}

// marked highlights the words of a line that lie between what it shares with another at both ends.
function marked({ pieces, text, other }) {
  if (other === undefined || text.length > 400) return foldedLine(pieces);
  const [a, b] = [text, other].map(line => line.match(/\w+|[^]/gu) ?? []);
  const most = Math.min(a.length, b.length);
  let start = 0, end = 0;
  while (start < most && a[start] === b[start]) start++;
  while (start + end < most && a.at(-1 - end) === b.at(-1 - end)) end++;
  const from = a.slice(0, start).join("").length, to = a.slice(0, a.length - end).join("").length;
  return [...spans(pieces, 0, from), el("mark", "", ...spans(pieces, from, to)), ...spans(pieces, to)];
}

function diffRow(row) {
  if (!row.sign) return el("div", "hunk", row.text);
  return el("div", "row " + ({ "+": "good", "-": "bad" }[row.sign] ?? ""),
    el("i", "", row.before), el("i", "", row.after), el("i", "", row.sign), el("span", "", ...marked(row)));
}
