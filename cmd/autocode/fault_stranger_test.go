package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/autocode/autocode/events"
)

var (
	strangerCases = flag.Int("strangers", 8, "how many seeded forgeries of a real recording to try")
	strangerAll   = flag.Bool("all-commands", false, "put each forgery through every command")
)

// strangerEscapes would clear the screen, set the title, overwrite the line and reverse the text.
const strangerEscapes = "\x1b[2J\x1b]0;title\a\r\u009b1m\u202e"

// A strangerCommand is one way to open the folder "recording". It writes at most below "out".
type strangerCommand struct {
	line, stdin string
	// verifies says that it looks at every tree and payload, and exact that it prints recorded bytes as they are.
	verifies, exact bool
}

var strangerCommands = []strangerCommand{
	{line: "replay recording --into out/fresh/.autocode/runs/r", verifies: true},
	{line: "replay recording --into out/recorded/.autocode/runs/r --recorded-checks", verifies: true},
	{line: "replay recording --export out/export", verifies: true},
	{line: "fork recording --before build#1 --into out/fork/.autocode/runs/r", verifies: true},
	{line: "debug recording", verifies: true, stdin: "continue\nchecks\n! touch by-hand\nprint state\nprint request\nprint event\nprint plan\n" +
		"back 2\nprint prompt\nprint report\ndiff\nbacki\nrcontinue\nstepi\ngoto end\n"},
	{line: "bisect recording -- test -e a", verifies: true},
	{line: "test recording --junit out/junit.xml", verifies: true},
	{line: "journal verify recording", verifies: true},
	{line: "import recording --workspace out", verifies: true},
	{line: "log --workspace out"},
	{line: "show --workspace out"},
	{line: "journal scan recording", verifies: true},
	{line: "journal grep recording title", verifies: true},
	{line: "journal checkout recording end out/checkout"},
	{line: "journal ls recording end"},
	{line: "journal cat recording end a", exact: true},
	{line: "journal diff recording 1 end", exact: true},
	{line: "journal show recording 1"},
	{line: "journal show recording build#1"},
	{line: "journal show recording end"},
	{line: "journal log recording"},
	{line: "journal graph recording"},
	{line: "compare recording honest"},
	{line: "report recording --out out/report.html"},
	{line: "status --run-dir out/fresh/.autocode/runs/r"},
}

// tryCommands saves the forgery and puts it through the commands. None may panic, hang,
// print a control character, or leave a trace outside "out". It returns the outcomes in order.
func (f *forgery) tryCommands(commands []strangerCommand) (outcomes []faultOutcome) {
	f.save("recording")
	honest := newForgery(f.faultRig)
	honest.ending()
	honest.save("honest")
	f.write("victim/a", "mine\n")
	f.write("out/.keep", "")
	before := f.tree(".", "out", "agent")
	for _, command := range commands {
		usual := f.env
		if strings.HasSuffix(command.line, "--workspace out") { // What is imported is kept in the state folder.
			f.env = append(slices.Clip(usual), "XDG_STATE_HOME="+f.path("out/state"))
		}
		o := f.try(command.stdin, strings.Fields(command.line)...)
		f.env = usual
		shown := o.stderr
		if !command.exact {
			shown += o.stdout
		}
		if !utf8.ValidString(shown) || strings.ContainsFunc(shown, func(c rune) bool {
			return unicode.IsControl(c) && c != '\n' && c != '\t' || unicode.Is(unicode.Bidi_Control, c)
		}) {
			f.Errorf("a control character reached the terminal: %q", o)
		}
		if diff := cmp.Diff(before, f.tree(".", "out", "agent")); diff != "" {
			f.Fatalf("something was written outside the workspace by %s\n%s", o, diff)
		}
		outcomes = append(outcomes, o)
	}
	return outcomes
}

// strangerSample is the replay and, without -all-commands, every seventh of the others.
func strangerSample(turn int) (commands []strangerCommand) {
	for n, command := range strangerCommands {
		if n == 0 || n%7 == turn%7 || *strangerAll {
			commands = append(commands, command)
		}
	}
	return commands
}

// A strangerCase is a hand-made forgery. If it has a reason, every command that verifies must refuse it, saying so.
type strangerCase struct {
	name, reason, says string
	forge              func(f *forgery)
}

func strangerNames() (cases []strangerCase) {
	for _, name := range []string{"..", ".", "../victim", "a/b", ".git", ".GIT", ".gIt. ", "git~1", ".g\u200cit", ".autocode", ".AutoCode"} {
		cases = append(cases, strangerCase{fmt.Sprintf("the name %+q", name), "format", "", func(f *forgery) { f.ending(f.dir(name, f.file("a"))) }})
	}
	return append(cases,
		strangerCase{"an absolute path", "format", "victim", func(f *forgery) { f.ending(f.file(f.path("victim/a"))) }},
		strangerCase{"a deep .git", "format", "sub/.Git", func(f *forgery) { f.ending(f.dir("sub", f.dir(".Git", f.file("config")))) }},
		strangerCase{"a name twice", "format", "repeated", func(f *forgery) { f.ending(f.file("a"), f.file("a")) }},
		strangerCase{"a link and a folder of one name", "format", "repeated", func(f *forgery) {
			f.ending(f.link("d", f.path("victim")), f.dir("d", f.file("a")))
		}},
		strangerCase{"a path in a tool step", "format", "..", func(f *forgery) {
			tree, steps := f.top(f.file("a")), []events.Step{{Source: f.top(f.dir("..", f.file("a")))}}
			f.build(tree, tree, events.Activity{Steps: f.put(f.encode(steps))})
		}},
		strangerCase{"a workdir above", "format", "workdir", func(f *forgery) { f.workdir = "../../victim"; f.ending() }},
		strangerCase{"an absolute workdir", "format", "workdir", func(f *forgery) { f.workdir = f.path("victim"); f.ending() }},
	)
}

func strangerLies() []strangerCase {
	sized := func(f *forgery, size int64) events.TreeEntry {
		entry := f.file("liar")
		entry.Ref.Size = size
		return entry
	}
	return []strangerCase{
		{"a size too small", "payload", "liar", func(f *forgery) { f.ending(sized(f, 1)) }},
		{"a size too large", "payload", "liar", func(f *forgery) { f.ending(sized(f, 1<<30)) }},
		{"a size of zero", "payload", "liar", func(f *forgery) { f.ending(sized(f, 0)) }},
		{"a negative size", "limit", "liar", func(f *forgery) { f.ending(sized(f, -1)) }},
		{"a decompression bomb", "payload", "bomb", func(f *forgery) {
			f.ending(events.TreeEntry{Name: "bomb", Kind: events.File, Ref: f.block(events.RefTo([]byte("small")), f.zeros(16<<10))})
		}},
	}
}

func strangerLimits() []strangerCase {
	huge := func(f *forgery, size int64) events.TreeEntry {
		return events.TreeEntry{Name: "huge", Kind: events.File, Ref: f.block(events.Ref{SHA256: events.Digest{1}, Size: size}, f.zeros(2<<10))}
	}
	bomb := func(f *forgery) events.TreeEntry {
		entry := f.file("a")
		for range 40 {
			entry = f.fan(10, entry)
		}
		return entry
	}
	return []strangerCase{
		{"file", "limit", `(?s)huge.*2 GiB`, func(f *forgery) { f.ending(f.dir("sub", huge(f, events.MaxFileSize+1))) }},
		{"tree size", "limit", `(?s)fan/.*64 GiB`, func(f *forgery) { f.ending(f.fan(33, huge(f, events.MaxFileSize))) }},
		{"tree bomb", "limit", `(?s)fan/.*1,000,000 entries`, func(f *forgery) { f.ending(bomb(f)) }},
		{"tree bomb in a mismatch", "limit", `(?s)fan/.*1,000,000 entries`, func(f *forgery) {
			f.ending()
			f.lines[1] = strings.Replace(f.lines[1], f.top(f.file("a")).String(), f.top(bomb(f)).String(), 1)
		}},
		{"depth", "limit", `(?s)d/d/.*256 levels`, func(f *forgery) {
			entry := f.file("a")
			for range events.MaxTreeDepth {
				entry = f.dir("d", entry)
			}
			f.ending(entry)
		}},
		{"events", "limit", `1,000,000 events`, func(f *forgery) { f.ending(); f.claimed = events.MaxEvents + 1 }},
		{"event line", "limit", `8 MiB`, func(f *forgery) { f.ending(); f.lines[1] += strings.Repeat(" ", events.MaxEventLine) }},
		{"brief", "limit", `(?s)brief.*1 MiB`, func(f *forgery) {
			f.ending()
			f.lines[0] = strings.Replace(f.lines[0], "Trust me", strings.Repeat("x", events.MaxText+1), 1)
		}},
		{"report", "limit", `(?s)report.*1 MiB`, func(f *forgery) {
			f.ending()
			f.lines[2] = strings.Replace(f.lines[2], "done", strings.Repeat("x", events.MaxText), 1)
		}},
	}
}

// strangerTraps are recordings that keep the format's rules.
func strangerTraps() []strangerCase {
	return []strangerCase{
		{name: "a link and then a file beneath it", forge: func(f *forgery) {
			f.build(f.top(f.link("d", f.path("victim"))), f.top(f.dir("d", f.file("a"), f.file("b"))), events.Activity{})
		}},
		{name: "a link and then a file in its place", forge: func(f *forgery) {
			f.build(f.top(f.link("a", f.path("victim/a"))), f.top(f.file("a")), events.Activity{})
		}},
		{name: "a folder and then a link", forge: func(f *forgery) {
			f.build(f.top(f.dir("d", f.file("a"))), f.top(f.link("d", f.path("victim"))), events.Activity{})
		}},
		{name: "a workdir that is a link", forge: func(f *forgery) {
			tree := f.top(f.link("d", f.path("victim")))
			f.workdir = "d"
			f.build(tree, tree, events.Activity{})
		}},
		{name: "a workdir that becomes a link", forge: func(f *forgery) {
			f.workdir = "d"
			f.build(f.top(f.dir("d", f.file("a"))), f.top(f.link("d", f.path("victim"))), events.Activity{})
		}},
		{name: "a route that looks like a flag", forge: func(f *forgery) {
			f.route = events.Route{Provider: "--help", Model: "--yolo"}
			f.ending()
		}},
		{name: "escapes in names and payloads", forge: func(f *forgery) {
			const evil = strangerEscapes
			f.check, f.route.Model = "cat text; : '"+evil+"'", evil
			tree := f.top(f.dir(evil, f.file(evil+"\xff\n")), f.link("a", evil),
				events.TreeEntry{Name: "text", Kind: events.File, Ref: f.put([]byte(evil + "ghp_" + strings.Repeat("a1B2", 9) + "\n"))})
			var transcript []byte
			for _, kind := range []events.EntryKind{events.EntryMessage, events.EntryTool, events.EntryText, evil} {
				transcript = append(append(transcript, f.encode(events.Entry{Kind: kind, Text: evil, Tool: evil, Command: evil, Output: evil})...), '\n')
			}
			f.build(f.top(f.file("a")), tree, events.Activity{Transcript: f.put(transcript), Steps: f.put(f.encode([]events.Step{{Source: tree, Label: evil}}))})
		}},
	}
}

func TestAStrangersRecording(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts hundreds of commands")
	}
	t.Parallel()
	for turn, c := range slices.Concat(strangerNames(), strangerLies(), strangerLimits(), strangerTraps()) {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f, commands := newForgery(newFaultRig(t)), strangerSample(turn)
			if c.forge(f); c.reason == "" {
				commands = strangerCommands
			}
			outcomes := f.tryCommands(commands)
			if replay := outcomes[0]; c.reason == "" {
				if replay.status != 0 && replay.refusal() == "" {
					t.Errorf("want a replay or a refusal: %s", replay)
				}
				return
			} else if replay.refusal() != c.reason || !regexp.MustCompile(c.says).MatchString(replay.stderr) {
				t.Errorf("want a %s refusal that says %s: %s", c.reason, c.says, replay)
			}
			for n, o := range outcomes {
				if commands[n].verifies && o.status != 3 {
					t.Errorf("want a refusal: %s", o)
				}
			}
			if _, err := os.Lstat(f.path("out/fresh")); err == nil {
				t.Error("a replay that was refused on sight made a workspace")
			}
		})
	}
}

// The other forgeries prove little if even an honest one is refused.
func TestAnHonestForgeryReplays(t *testing.T) {
	t.Parallel()
	f := newForgery(newFaultRig(t))
	f.build(f.top(f.file("a")), f.top(f.file("b")), events.Activity{})
	for _, o := range f.tryCommands(strangerCommands) {
		if o.status > 1 {
			t.Errorf("it is refused or misused: %s", o)
		}
	}
	if got := string(f.read("out/fresh/b")); got != "from a stranger\n" {
		t.Errorf("the replay wrote %q", got)
	}
}

func TestNothingIsCopiedInThroughALink(t *testing.T) {
	for _, later := range []bool{false, true} {
		t.Run(fmt.Sprint("later=", later), func(t *testing.T) {
			t.Parallel()
			f := newForgery(newFaultRig(t))
			f.write("secret", "hush\n")
			before, after := f.top(f.link("d", f.path("victim"))), f.top(f.file("a"), f.link("d", f.path("victim")))
			if later {
				before = f.top(f.file("a"))
			}
			f.build(before, after, events.Activity{})
			outcomes := f.tryCommands([]strangerCommand{
				{line: "replay recording --into out/w/.autocode/runs/r --copy-in secret=d/env"},
				{line: "debug recording --copy-in secret=d/env", stdin: "continue\nchecks\nrcontinue\n"},
			})
			if !later && !strings.Contains(outcomes[0].stderr, "link") {
				t.Errorf("want the link named: %s", outcomes[0])
			}
		})
	}
}

var strangerValue = regexp.MustCompile(`[:\[]("(?:[^"\\]|\\.)*"|\d+|true|false|null|\[\])`)

// TestAMutatedRecording changes the values or the order of a real run's events, and keeps the chain sound.
func TestAMutatedRecording(t *testing.T) {
	if testing.Short() {
		t.Skip("it is a random search")
	}
	t.Parallel()
	honest := recordedRig(t)
	for seed := range *strangerCases {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			f, random := forgeryOf(newFaultRig(t), honest), rand.New(rand.NewPCG(uint64(seed), 1))
			at, other := random.IntN(len(f.lines)), random.IntN(len(f.lines))
			values := strangerValue.FindAllStringSubmatchIndex(f.lines[at], -1)
			span := values[random.IntN(len(values))][2:]
			value := f.lines[at][span[0]:span[1]]
			hostile := []string{"0", "-1", "9223372036854775807", "1000000000", "null", "true", "[]"}
			if value[0] == '"' {
				hostile = []string{string(f.encode(strangerEscapes)), string(f.encode("x" + strangerEscapes + "\n\x00")), `""`, `"--flag"`, `"build#0"`}
			}
			replacement := hostile[random.IntN(len(hostile))]
			switch seed % 8 {
			case 0:
				f.lines[at], f.lines[other] = f.lines[other], f.lines[at]
			case 1:
				f.lines = slices.Insert(f.lines, at, f.lines[other])
			case 2:
				f.lines = slices.Delete(f.lines, min(at, other), max(at, other)+1)
			case 3, 4:
				f.lines[at] = f.lines[at][:span[0]] + replacement + f.lines[at][span[1]:]
			default: // The same change everywhere gets past the comparisons.
				key := f.lines[at][max(0, span[0]-4):span[0]]
				for n, line := range f.lines {
					f.lines[n] = strings.ReplaceAll(line, key+value, key+replacement)
				}
			}
			t.Logf("after changing events %d and %d, or %s to %s", at+1, other+1, value, replacement)
			if replay := f.tryCommands(strangerSample(seed))[0]; replay.status != 0 && replay.refusal() == "" {
				t.Errorf("want a replay or a refusal: %s", replay)
			}
		})
	}
}
