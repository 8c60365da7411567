package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
)

func diffCommand() command {
	return command{
		name: "journal diff", args: "SOURCE AT AT", least: 3, most: 3,
		summary:   "Print a patch between two positions",
		details:   "`git apply` accepts it: modes, links and binary files too. On a terminal it is\ncoloured and escaped instead.",
		example:   "autocode journal diff ./recording 1 end --stat",
		onlyReads: true,
		declare: func(flags *pflag.FlagSet) action {
			stat := flags.Bool("stat", false, "only count the lines added and removed in each file")
			globs := flags.StringArray("path", nil, "only files that match `GLOB`")
			return atPoint(func(ctx context.Context, a *app, history *engine.History, from engine.Point, rest []string) error {
				to, err := history.Locate(rest[0])
				if err != nil {
					return err
				}
				switch changes := (diff{history, from, to, *globs}); {
				case a.json:
					return a.answerInPieces(func(answer *jsonObject) error { return changes.addTo(ctx, answer, !*stat) })
				case *stat:
					return changes.printStat(ctx, a.Out)
				case a.Out.IsTerminal():
					_, err := changes.preview(ctx, a.Out)
					return err
				default:
					return changes.writeExact(ctx, a.Out, a.warn)
				}
			})
		},
	}
}

// applyVerbatim applies a patch to the current folder from outside it, where no repository or attribute has a say.
const applyVerbatim = `git -C / --git-dir=/dev/null apply --unsafe-paths --directory="$(pwd -P)"`

// writeExact writes the patch that `git apply` accepts, and warns of what may keep it from doing so.
func (d diff) writeExact(ctx context.Context, out io.Writer, warn func(string)) error {
	const examined, shown = 10_000, 5
	var first []engine.Change
	buffered := bufio.NewWriter(out)
	err := d.each(ctx, func(change engine.Change) error {
		if len(first) < examined {
			first = append(first, change)
		}
		_, err := d.history.Patch(buffered, change)
		return err
	})
	if err != nil {
		return err
	}
	converted, err := d.history.Converted(d.from, first)
	if len(converted) > 0 {
		warn(fmt.Sprintf("the patch is of exact bytes, and .gitattributes has Git convert %s first (by LFS or another filter, ident or an encoding), "+
			"such as %s. So `git apply` may reject it. At the top of the project, pipe it into this instead:\n  %s",
			plural(len(converted), "file"), strings.Join(converted[:min(len(converted), shown)], ", "), applyVerbatim))
	}
	return errors.Join(err, buffered.Flush())
}

func (d diff) printStat(ctx context.Context, out *term.Stream) error {
	var files, added, removed int
	err := d.each(ctx, func(change engine.Change) error {
		stat, err := d.history.Preview(io.Discard, change)
		if err != nil {
			return err
		}
		files, added, removed = files+1, added+stat.Added, removed+stat.Removed
		counts := out.Paint(term.Green, term.Safe(fmt.Sprintf("%+7d", stat.Added))) + out.Paint(term.Red, term.Safe(fmt.Sprintf("%7s", fmt.Sprint("-", stat.Removed))))
		if stat.Binary {
			counts = "        binary"
		}
		out.Printf("%s  %-7s  %s\n", counts, changeKind(change), change.Path)
		return out.Failure()
	})
	if err == nil {
		out.Printf("%s changed, %s added, %d removed\n", plural(files, "file"), plural(added, "line"), removed)
	}
	return err
}
