package undo_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/autocode/autocode/engine/internal/supply/session/sessiontest"
	"github.com/autocode/autocode/events"
)

// Each case has a branch `other`, on which a colleague has changed the first line of `list` and added `theirs`.
func TestUndoLeavesWhatGitBroughtIn(t *testing.T) {
	const fix, resolve = "echo fix >> list", "git checkout -q --theirs list; git add list"
	for name, c := range map[string]struct {
		before string
		calls  []string
		// want is what the files hold afterwards, as the first and last line of `list` and the other files' names.
		want string
	}{
		"a checkout":                  {"", []string{"git checkout -q other; " + fix}, "one 20 theirs"},
		"a fast-forward":              {"", []string{fix + "; git merge -q --autostash other"}, "one 20 theirs"},
		"a merge":                     {"touch mine; git add mine; git commit -qm mine", []string{"git merge -q --no-edit other; " + fix}, "one 20 mine theirs"},
		"a rebase over its commit":    {"", []string{fix + "; git commit -qam fix; git rebase -q other"}, "one 20 theirs"},
		"a cherry-pick":               {"", []string{"git cherry-pick other; " + fix}, "one 20 theirs"},
		"a pick with no commit":       {"", []string{"git cherry-pick -n other; " + fix}, "one 20 theirs"},
		"a squash that it commits":    {"", []string{"git merge -q --squash other; " + fix + "; git commit -qam squash"}, "one 20 theirs"},
		"a reset forwards":            {"", []string{"git reset -q --hard other; " + fix}, "one 20 theirs"},
		"a soft reset":                {"", []string{"git reset -q --soft other; " + fix}, "1 20"},
		"a commit that it drops":      {"git merge -q other", []string{"git reset -q --hard HEAD~"}, "one 20 theirs"},
		"a draft that it discards":    {"echo draft >> list", []string{"git checkout -qf other"}, "one draft theirs"},
		"a clash that a reset ends":   {"sed -i.x 1s/1/draft/ list; rm list.x", []string{"git reset -q --hard other"}, "draft 20 theirs"},
		"a clash that it discards":    {"sed -i.x 1s/1/draft/ list; rm list.x", []string{"git checkout -qf other"}, "draft 20 theirs"},
		"a stash that it applies":     {"echo draft >> list; touch mine; git stash -qu", []string{"git stash apply -q; touch made"}, "1 draft mine"},
		"a stash that it drops":       {"echo draft >> list; git stash -q", []string{"git stash drop -q; sed -i.x 1s/1/x/ list; rm list.x"}, "1 20"},
		"a conflict that it resolves": {"sed -i.x 1s/1/uno/ list; rm list.x; git commit -qam uno", []string{"git merge -q other || true", resolve + "; git commit -qm merged"}, "<<<<<<< 20 theirs"},
		"a conflict within one call":  {"sed -i.x 1s/1/uno/ list; rm list.x; git commit -qam uno", []string{"git merge -q other || true; " + resolve + "; git commit -qm merged"}, "<<<<<<< 20 theirs"},
		"a merge that it aborts":      {"sed -i.x 1s/1/uno/ list; rm list.x; git commit -qam uno", []string{"git merge -q other || true", "git merge --abort; touch made"}, "uno 20"},
		"a rebase that it aborts":     {"sed -i.x 1s/1/uno/ list; rm list.x; touch mine; git add -A; git commit -qm uno", []string{"git rebase -q other || true", "git rebase --abort; touch made"}, "uno 20 mine"},
		"converted line ends":         {"git config core.autocrlf true; rm list; git checkout -q list", []string{"git merge -q other; printf 'fix\\r\\n' >> list"}, "one\r 20\r theirs"},
		"no log of HEAD":              {"git config core.logAllRefUpdates false; rm -r .git/logs", []string{"git merge -q other", fix + "; git commit -qam fix"}, "one 20 theirs"},
		"packed refs":                 {"git pack-refs --all", []string{"git checkout -q other; " + fix}, "one 20 theirs"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := sessiontest.New(t, "seq 20 > list")
			p.Sh("git checkout -qb other; sed -i.x 1s/1/one/ list; rm list.x; echo t > theirs; git add -A; git commit -qm theirs; git checkout -q -; " + cmp.Or(c.before, "true"))
			w := project{p, p.Agent("one")}
			w.agent.Turn("work", c.calls...)
			w.do(events.OperationUndo, "")
			if got := strings.TrimSpace(p.Sh(`echo $(head -1 list | cut -d' ' -f1) $(tail -1 list) $(ls | grep -vx list)`)); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
