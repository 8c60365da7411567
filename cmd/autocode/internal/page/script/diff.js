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
  const signs = rows.map(row => row.sign ?? (row.text.startsWith("\\") ? "\\" : " ")).join("");
  for (const { index, 0: run, 1: removed, 2: added } of signs.matchAll(/(-+)\\?(\+*)/g)) {
    pairUp(rows.slice(index, index + removed.length), rows.slice(index + run.length - added.length, index + run.length));
  }
  return rows;
}

// pairUp compares each removed line with the added one in its place or, where their numbers differ, with one that is much like it.
function pairUp(removed, added) {
  const alike = (a, b) => {
    const [from, to] = difference(a.text, b.text);
    return to - from < a.text.length / 2;
  };
  let next = 0;
  for (const row of removed) {
    const skipped = removed.length === added.length ? 0 : added.slice(next, next + 10).findIndex(other => alike(row, other));
    if (skipped < 0) continue;
    const other = added[next + skipped];
    [row.other, other.other, next] = [other.text, row.text, next + skipped + 1];
  }
}

// difference returns where the words of a line begin and end that lie between what it shares with another at both ends.
function difference(text, other) {
  const [a, b] = [text, other].map(line => line.match(/\w{1,40}|[^]/gu) ?? []);
  const most = Math.min(a.length, b.length);
  let start = 0, end = 0;
  while (start < most && a[start] === b[start]) start++;
  while (start + end < most && a.at(-1 - end) === b.at(-1 - end)) end++;
  return [a.slice(0, start).join("").length, a.slice(0, a.length - end).join("").length];
}

// marked highlights what changed in a line, and folds what is far from that.
function marked({ pieces, text, other }) {
  if (other === undefined) return foldedLine(pieces);
  const [from, to] = difference(text, other), near = from > 400 ? from - 100 : 0;
  return [near > 0 && folded(pieces, 0, near), ...spans(pieces, near, from), el("mark", "", ...spans(pieces, from, to)), ...foldedLine(pieces, to)];
}

function diffRow(row) {
  if (!row.sign) return el("div", "hunk", row.text);
  return el("div", "row " + ({ "+": "good", "-": "bad" }[row.sign] ?? ""),
    el("i", "", row.before), el("i", "", row.after), el("i", "", row.sign), el("span", "", ...marked(row)));
}
