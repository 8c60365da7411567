package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/checks"
	"github.com/autocode/autocode/engine/internal/evidence"
	"github.com/autocode/autocode/engine/internal/history"
	"github.com/autocode/autocode/engine/internal/isolation"
	"github.com/autocode/autocode/engine/internal/local"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// checkAfresh runs a recorded round again. The new event holds only the fresh receipts.
func (s *Supplier) checkAfresh(ctx context.Context, scope events.Scope, recorded *events.ChecksFinished) (events.Data, error) {
	if err := s.expectSource(ctx); err != nil {
		return nil, err
	}
	var putBack []source.Change
	round := s.run.Round(isolation.Env(s.run.Host.Environ(), s.run.Facts.PassEnv, s.run.Workspace))
	round.PutBack = func(ctx context.Context, left events.Digest) (_ events.Digest, err error) {
		if left != recorded.SourceAfter {
			putBack, err = s.replica().Reset(ctx, recorded.SourceAfter)
		}
		return recorded.SourceAfter, err
	}
	summary, err := round.Run(ctx, scope)
	if err != nil {
		// The workspace goes back to the last event, from where the replay can be resumed.
		_, undoErr := s.replica().Reset(context.WithoutCancel(ctx), recorded.Source)
		if errors.Is(err, checks.ErrSetup) {
			err = fmt.Errorf("%w%s\nA new replay can take another --setup, and --copy-in or --pass-env", err, s.whatDidNotTravel())
		}
		return nil, errors.Join(err, undoErr)
	}
	for n, receipt := range summary.Receipts {
		if receipt.Holds() != recorded.Results[n].Holds() {
			return s.refuseCheck(ctx, summary, recorded.Results[n], receipt)
		}
	}
	if len(putBack) > 0 {
		s.run.Host.Observer.Warn("the checks left other files than when they were recorded; put back as recorded: %s", history.SomePaths(putBack))
	}
	unproven, err := s.unexamined(putBack, summary)
	if err != nil {
		return nil, err
	}
	return s.run.RoundFinished(summary, unproven)
}

// unexamined reports whether putting back made a tree that the fresh checks cannot
// vouch for: it brought bytes that none of them saw, or took away a file that was there before the round.
func (s *Supplier) unexamined(putBack []source.Change, summary events.Summary) (bool, error) {
	// The tree before the round is not among these, since the set-up may have changed it before any check looked.
	var seen []events.Digest
	for _, receipt := range summary.Receipts {
		if receipt.Kind == events.CheckCommand && !slices.Contains(seen, receipt.Source) {
			seen = append(seen, receipt.Source)
		}
	}
	for _, change := range putBack {
		witnesses := seen
		if !change.New.IsFile() {
			witnesses = []events.Digest{summary.Source}
		}
		vouched := false
		for _, tree := range witnesses {
			had, err := source.Lookup(s.run.Pack(), tree, change.Path)
			if err != nil {
				return false, err
			}
			vouched = vouched || had.Kind == change.New.Kind && had.Ref == change.New.Ref || !had.IsFile() && !change.New.IsFile()
		}
		if !vouched {
			return true, nil
		}
	}
	return false, nil
}

func (s *Supplier) refuseCheck(ctx context.Context, summary events.Summary, recorded events.Result, fresh events.Receipt) (events.Data, error) {
	if _, err := s.replica().Reset(ctx, summary.Source); err != nil {
		return nil, err
	}
	pack := s.run.Pack()
	ref, err := evidence.Save(pack, summary)
	if err != nil {
		return nil, err
	}
	message := "A check that passed when it was recorded fails now."
	if fresh.Holds() {
		message = "A check that failed when it was recorded passes now."
	}
	refused := refusal.New(refusal.Check, "%s%s", message, s.whatDidNotTravel()).Between(recorded.String(), fresh.Result.String()).
		WithHint("Supply what is missing with --setup, --copy-in or --pass-env. To look around:\n  %s", s.debugCommand())
	if refused.Output, err = evidence.Tail(pack, fresh.Output, checks.OutputTail); err != nil {
		return nil, err
	}
	return s.refuse(refused, ref)
}

// whatDidNotTravel lists the usual causes of a check that differs elsewhere.
func (s *Supplier) whatDidNotTravel() string {
	const shown = 12
	list := func(names []string) string {
		if len(names) > shown {
			names = append(slices.Clone(names[:shown]), "and more")
		}
		return strings.Join(names, ", ")
	}
	var causes string
	original := s.original()
	if len(original.LeftOut) > 0 {
		causes += fmt.Sprintf("\nThe recording left out: %s.", list(original.LeftOut))
	}
	if patterns := s.ignorePatterns(); len(patterns) > 0 {
		causes += fmt.Sprintf("\nIt holds nothing that its .gitignore ignores: %s.", list(patterns))
	}
	if original.System != "" && original.System != local.System {
		causes += fmt.Sprintf("\nIt was recorded on %s, and this is %s.", original.System, local.System)
	}
	if _, removed := secret.Scrub(s.run.Host.Environ(), s.run.Facts.PassEnv); len(removed) > 0 {
		causes += fmt.Sprintf("\nThe checks ran without these secrets of your environment: %s.", list(removed))
	}
	return causes
}

// ignorePatterns returns the patterns of the tree's top .gitignore, which also hid whatever the agent made there.
func (s *Supplier) ignorePatterns() (patterns []string) {
	entry, _ := source.Lookup(s.run.Pack(), s.run.State().Source, ".gitignore")
	if entry.Kind != events.File {
		return nil
	}
	text, _ := s.run.Pack().Read(entry.Ref) // This only adds to an explanation.
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && line[0] != '!' {
			patterns = append(patterns, line)
		}
	}
	return patterns
}
