// An editor's view of a scripted session and of the demo. .ci/dap runs this, with autocode on PATH and a new HOME.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const { tmpdir } = require("node:os");
const path = require("node:path");
const { test } = require("node:test");
const { DebugClient } = require("@vscode/debugadapter-testsupport");

const page = fs.readFileSync(path.join(__dirname, "../../../docs/debugging.md"), "utf8");
const [manifest] = JSON.parse(/```json\n([^]*?)```/.exec(page)[1]).contributes.debuggers;
const demo = path.join(__dirname, "../internal/demo/recording");
const project = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), "project-")));

execFileSync("sh", ["-ec", `
  . "${__dirname}/hooked.sh"
  git init -q; seq 12 > list; mkdir -p ~/.claude; autocode enable --agent claude
  prompt Spell; call 'sed -i s/^3$/three/ list'; call 'sed -i s/^9$/nine/ list'; stop Spelt.
  prompt Move; call 'sed -i 1,2d list'; call 'mv list words'; call 'sed -i s/nine/NINE/ words'; stop Moved.
  sed -i '1i mine' words`], { cwd: project });

// open starts the adapter as the manifest does, sets breakpoints, and waits for the first stop.
async function open(t, source, configure = async () => {}) {
  const launcher = path.join(fs.mkdtempSync(path.join(tmpdir(), "adapter-")), "start");
  fs.writeFileSync(launcher, `exec ${manifest.program} ${manifest.args.join(" ")}`);
  const client = new DebugClient("sh", launcher, manifest.type, { cwd: "/" });
  client.defaultTimeout = 60_000;
  await client.start();
  t.after(() => client.stop());
  await Promise.all([client.waitForEvent("initialized"), client.launch({ source, cwd: project })]);
  await configure(client);
  // move returns the stop, with its top frame and the line that the editor shows there.
  client.move = async command => {
    const [{ body }] = await Promise.all([client.waitForEvent("stopped"), client.send(command, { threadId: 1 })]);
    const [frame] = (await client.stackTraceRequest({ threadId: 1 })).body.stackFrames;
    const { content } = (await client.sourceRequest(frame.source)).body;
    return { ...body, frame, at: frame.name.split(" ")[0], shown: `${frame.source.name}:${frame.line} ${content.split("\n")[frame.line - 1]}` };
  };
  client.variables = async name => {
    const { scopes } = (await client.scopesRequest({ frameId: 1 })).body;
    const { variables } = (await client.variablesRequest(scopes.find(scope => scope.name === name))).body;
    return Object.fromEntries(variables.map(v => [v.name, v.value]));
  };
  client.run = async expression => (await client.evaluateRequest({ expression, context: "repl" })).body.result;
  assert.equal((await client.move("configurationDone")).reason, "entry");
  return client;
}

test("it steps over a turn, into its calls, and back", async t => {
  const client = await open(t);
  for (const [command, at] of [["next", "2"], ["next", "3"], ["stepBack", "2"], ["stepIn", "turn#1.1"], ["next", "turn#1.2"],
    ["next", "3"], ["stepBack", "turn#1.2"], ["stepBack", "turn#1.1"], ["stepOut", "3"], ["reverseContinue", "1"], ["continue", "6"]]) {
    assert.equal((await client.move(command)).at, at, command);
  }
});

test("a breakpoint follows its line through shifts, a rename and the person's own edit", async t => {
  const client = await open(t, undefined, async client => {
    const set = await client.setBreakpointsRequest({ source: { path: path.join(project, "words") }, breakpoints: [{ line: 8 }, { line: 4 }, { line: 1 }, { line: 99 }] });
    assert.deepEqual(set.body.breakpoints.map(b => b.verified), [true, false, false, false]);
  });
  for (const [command, at, shown] of [["continue", "turn#1.2", "list:9 nine"], ["continue", "turn#2.3", "words:7 NINE"], ["reverseContinue", "turn#1.2", "list:9 nine"]]) {
    const stop = await client.move(command);
    assert.deepEqual([stop.reason, stop.at, stop.shown], ["breakpoint", at, shown]);
  }
  const step = await client.variables("Step");
  assert.deepEqual([step.prompt, step.call, (await client.variables("Controller")).phase], ["Spell", "sed -i s/^9$/nine/ list", "turn"]);
  await client.setBreakpointsRequest({ source: { path: path.join(project, "words") }, breakpoints: [] });
  assert.equal((await client.move("continue")).at, "6");
});

test("the console works on a copy, and only the console runs commands", async t => {
  const before = fs.readFileSync(path.join(project, "words"), "utf8");
  const client = await open(t, "turn#2.2");
  assert.equal(await client.run("sed -n 7p words; rm words; exit 3"), "nine\nexit 3");
  await assert.rejects(client.evaluateRequest({ expression: "touch hovered", context: "hover" }), /only in the console/);
  assert.equal(await client.run("ls"), "");
  const endless = client.run("sleep 600");
  const pausing = setInterval(() => client.pauseRequest({ threadId: 1 }), 50);
  await assert.rejects(endless, /cancelled/).finally(() => clearInterval(pausing));
  await client.move("next");
  assert.equal(await client.run("sed -n 7p words"), "NINE");
  assert.equal(fs.readFileSync(path.join(project, "words"), "utf8"), before);
});

test("it stops at a stage and at a failed check", async t => {
  const client = await open(t, demo, async client => {
    const set = await client.setFunctionBreakpointsRequest({ breakpoints: [{ name: "build" }, { name: "biuld" }] });
    assert.match(set.body.breakpoints[1].message, /build/);
    await client.setExceptionBreakpointsRequest({ filters: ["fail"] });
  });
  assert.equal((await client.move("continue")).at, "9");
  assert.equal((await client.move("continue")).at, "11");
  assert.match((await client.variables("Step"))["check go test ./..."], /^FAIL/);
});

test("a refusal is an exception with both values", async t => {
  const recording = path.join(tmpdir(), "forged");
  fs.cpSync(demo, recording, { recursive: true });
  const lines = fs.readFileSync(path.join(demo, "events.jsonl"), "utf8").split("\n").slice(0, 12);
  lines[11] = lines[11].replace('"occurrence":2', '"occurrence":3');
  fs.writeFileSync(path.join(recording, "events.jsonl"), lines.join("\n") + "\n");
  const head = createHash("sha256").update(lines[11]).digest("hex");
  fs.writeFileSync(path.join(recording, "recording.json"), JSON.stringify({ ...JSON.parse(fs.readFileSync(path.join(demo, "recording.json"))), events: 12, head }));
  const client = await open(t, recording);
  assert.equal((await client.move("continue")).reason, "exception");
  const { body } = await client.exceptionInfoRequest({ threadId: 1 });
  assert.equal(body.exceptionId, "REPLAY_REFUSED");
  assert.match(body.description, /recorded .*3\n +current .*2/);
});
