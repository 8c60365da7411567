package replay

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

var (
	// buildCommand matches the usual ways to build a project, and buildFolder the folders that those make without being told.
	buildCommand = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(g?make|cmake|meson|ninja|configure|(npx )?(tsc|webpack|rollup|tsup)|(npm|pnpm|yarn|bun|npx|cargo|go|dotnet|gradlew?|mvnw?) (.* )?(build|compile|package|assemble)\S*)( |$)`)
	})
	buildFolder = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(_?build\w*|dist|out|lib|bin|target|esm?|cjs|\.next)$`)
	})
)

// builders returns the recorded shell calls that seem to have made one of the left-out paths, in their order, and those paths.
// No tree holds an ignored file, so this goes by what a call names, and passes over one that also changed the source.
func (s *Supplier) builders(ctx context.Context, summary events.Summary, leftOut []string) (commands, made []string) {
	for _, line := range s.shellCalls(ctx) {
		if slices.ContainsFunc(summary.Receipts, func(check events.Receipt) bool { return shell.Same(check.Command, line) }) {
			continue
		}
		for _, name := range leftOut {
			if s.makes(line, summary.Source, strings.TrimSuffix(name, "/")) {
				commands, made = append(commands, line), append(made, name)
			}
		}
	}
	const most = 3
	commands = distinct(commands)
	return commands[max(0, len(commands)-most):], distinct(made)
}

// shellCalls returns the command lines of the calls that may have written a file and changed no source.
func (s *Supplier) shellCalls(ctx context.Context) (lines []string) {
	h := history.Of(s.followed.Events, s.run.Pack())
	var tree events.Digest
	for _, event := range s.followed.Events {
		activity, _ := event.Activity()
		steps, _ := evidence.Steps(s.run.Pack(), activity.Steps) // This only adds to advice.
		edits := map[int]bool{}
		for _, step := range steps {
			if !step.Before.IsZero() {
				tree = step.Before
			}
			edits[step.Call], tree = step.Source != tree, step.Source
		}
		call := 0
		_ = h.Transcript(activity.Transcript, func(entry events.Entry) error {
			if entry.Kind == events.EntryTool {
				call++
				if line := shell.Unwrap(entry.Command); entry.Tool == "" && !edits[call] && line != "" && !shell.OnlyReads(line) && !strings.Contains(line, "[masked]") {
					lines = append(lines, line)
				}
			}
			return ctx.Err()
		})
		tree = event.SourceAfter(tree)
	}
	return lines
}

// makes reports whether a command line names a path, runs a script that does, or is a build and the path a usual one for that.
func (s *Supplier) makes(line string, tree events.Digest, name string) bool {
	return slices.ContainsFunc(shell.Commands(line), func(command shell.Command) bool {
		program := command.Program()
		switch {
		case slices.ContainsFunc(command.Writes, func(file string) bool { return strings.HasPrefix(path.Clean(file)+"/", name+"/") }):
			return true
		case program == "" || program == "rm" || program == "git" || shell.OnlyReads(program):
			return false
		case buildCommand().MatchString(strings.Join(append([]string{program}, command.Args[1:]...), " ")):
			return buildFolder().MatchString(path.Base(name)) || mentions(line, name) || strings.HasSuffix(program, "make") && !strings.HasSuffix(name, ".env")
		}
		return slices.ContainsFunc(command.Args[1:], func(arg string) bool { return strings.HasPrefix(path.Clean(arg)+"/", name+"/") }) ||
			slices.ContainsFunc(command.Args[:min(2, len(command.Args))], func(arg string) bool {
				script, _ := source.Lookup(s.run.Pack(), tree, path.Join(s.original().Workdir, command.Dir, arg))
				if !script.IsFile() || script.Ref.Size > events.MaxText {
					return false
				}
				text, _ := s.run.Pack().Read(script.Ref)
				return mentions(string(text), name)
			})
	})
}
