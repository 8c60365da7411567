package replay

import (
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// pristine returns a refusal unless the recorded bytes show that the run began on exactly a Git commit.
func pristine(store source.Payloads, run *events.RunCreated) error {
	refuse := func(why string) error {
		return refusal.New(refusal.Evidence, "An archived regression proof needs a pristine baseline, and %s.", why).
			WithHint("Fresh checks need none: replay it without --recorded-checks.")
	}
	if run.Git == nil || run.Git.Commit.IsZero() {
		return refuse("this run did not begin on exactly the bytes of a Git commit")
	}
	commit, err := store.Read(run.Git.Commit)
	if err == nil {
		_, err = git.Authenticate(store, run.Git.ObjectFormat, commit, run.Source)
	}
	if err != nil && refusal.As(err) == nil {
		return refuse("the recorded commit is not the initial source: " + err.Error())
	}
	return err
}
