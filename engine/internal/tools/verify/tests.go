package verify

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/autocode/autocode/engine/internal/supply/replay"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// TestChange is a test, a fixture, a test setting or a check script that differs from the base's.
type TestChange struct {
	Path   string     `json:"path"`
	Change ChangeKind `json:"change"`
}

// ChangeKind says what became of a file.
type ChangeKind string

// The kinds of change. Only settings count when they are added, since those can switch tests off.
const (
	Modified ChangeKind = "modified"
	Deleted  ChangeKind = "deleted"
	Added    ChangeKind = "added"
)

// The conventions of each ecosystem, as the lines of a .gitignore.
const (
	testGlobs = `test/ tests/ Tests/ *.Tests/ *.Test/ __tests__/ spec/ e2e/ cypress/ testsuite/ integration_test/ androidTest/ *-tests/ *_tests/
		testdata/ test-data/ test_data/ fixtures/ __fixtures__/ __mocks__/ __snapshots__/ snapshots/ golden/ *.golden *.snap *.expected *.feature *.bats
		*_test.* *_tests.* *-test.* *.test.* *.tests.* *.test-d.ts *_spec.* *.spec.* *.cy.* test_*.* test-*.* test.* tests.* *_unittest.* *_SUITE.erl
		*Test.java *Tests.java *IT.java *Test.kt *Test.scala *Spec.scala *Test.cs *Tests.cs *Test.php *Tests.swift *Spec.hs **/t/*.t`
	settingGlobs = `conftest.py sitecustomize.py pytest.ini .pytest.ini pytest.toml tox.ini noxfile.py .coveragerc mypy.ini .mypy.ini ruff.toml .ruff.toml .flake8
		jest.config.* jest.setup.* vitest.config.* vitest.workspace.* vitest.setup.* .mocharc* mocha.opts ava.config.* karma.conf.* .taprc .nycrc* .c8rc*
		playwright.config.* cypress.config.* .eslintrc* .eslintignore eslint.config.* .prettierignore .golangci.* nextest.toml clippy.toml
		.rspec .rubocop.yml phpunit.xml* *.runsettings testng.xml junit-platform.properties .proverc .shellcheckrc`
)

var conventionalTests = sync.OnceValue(func() source.Globs {
	globs, _ := source.NewGlobs(strings.Fields(testGlobs)) // A test compiles the constants.
	return globs
})

// IsTest reports whether a path is that of a test or a fixture, by the conventions of any ecosystem.
func IsTest(name string) bool { return conventionalTests().Match(name) }

// A testFinder knows which paths of a project decide what its checks test.
type testFinder struct {
	store           source.Payloads
	tests, settings source.Globs
	protected       source.Globs
	// named has the scripts and tests that the commands run, and the other names under which their tools would look first.
	named map[string]bool
	// scripts has the names of those that the commands run from each package.json.
	scripts map[string][]string
	// words has every word of those commands that could be a path.
	words map[string]bool
	// goTests has the folders in or below which the base has Go tests. A new module there takes them out of `go test ./...`.
	goTests map[string]bool
	// hasTests says that the base has any.
	hasTests bool
	// baseFiles has the path of every file of the base.
	baseFiles []string
}

func findTests(store source.Payloads, base, final events.Digest, rounds []replay.LastRound, protect []string) (f *testFinder, err error) {
	f = &testFinder{store: store, named: map[string]bool{}, scripts: map[string][]string{}, words: map[string]bool{}, goTests: map[string]bool{}}
	f.tests = conventionalTests()
	f.settings, _ = source.NewGlobs(strings.Fields(settingGlobs)) // A test compiles the constants.
	if f.protected, err = source.NewGlobs(protect); err != nil {
		return nil, fmt.Errorf("protect, in the base's configuration: %w", err)
	}
	err = source.Walk(store, base, func(name string, entry events.TreeEntry) error {
		if entry.IsFile() {
			f.baseFiles, f.hasTests = append(f.baseFiles, name), f.hasTests || f.tests.Match(name)
		}
		for dir := path.Dir(name); dir != "." && strings.HasSuffix(name, "_test.go"); dir = path.Dir(dir) {
			f.goTests[dir] = true
		}
		return nil
	})
	for _, tree := range []events.Digest{base, final} {
		reader := commandReader{testFinder: f, tree: tree, read: map[string]bool{}}
		for _, round := range rounds {
			for _, command := range round.Checks() {
				reader.line(command, path.Clean(round.State.Created.Workdir), true)
			}
		}
	}
	return f, err
}

// An overlay is what is laid over a tree.
type overlay []source.Change

func (o overlay) has(name string) bool {
	return slices.ContainsFunc(o, func(change source.Change) bool { return change.Path == name })
}

// compare lists how the tests of one tree differ from those of a base. If they do, it returns the overlay of the base's versions
// and, if the tree has new tests, one that also removes those, since they may need the helpers that were changed for them.
func (f *testFinder) compare(base, tree events.Digest) (found []TestChange, overlays []overlay, err error) {
	changes, err := source.Diff(f.store, base, tree)
	if err != nil {
		return nil, nil, err
	}
	var back, newTests overlay
	for _, change := range slices.DeleteFunc(changes, func(change source.Change) bool { return !source.OfFile(change) }) {
		restored, err := f.restore(change, tree)
		if err != nil {
			return nil, nil, err
		} else if restored != nil {
			found, back = append(found, TestChange{change.Path, kindOf(change)}), append(back, *restored)
		}
		if !change.Old.IsFile() && f.tests.Match(change.Path) && !f.words[change.Path] {
			newTests = append(newTests, source.Change{Path: change.Path})
		}
	}
	switch {
	case len(back) == 0:
		return nil, nil, nil
	case len(newTests) == 0:
		return found, []overlay{back}, nil
	}
	return found, []overlay{back, slices.Concat(back, newTests)}, nil
}

func kindOf(change source.Change) ChangeKind {
	switch {
	case !change.Old.IsFile():
		return Added
	case !change.New.IsFile():
		return Deleted
	}
	return Modified
}

// restore returns the change that takes back what another did to the tests, or nil if that did nothing to them.
// The tree is the one to prove.
func (f *testFinder) restore(change source.Change, tree events.Digest) (*source.Change, error) {
	switch name := change.Path; {
	case change.Old.IsFile() && (f.named[name] && !f.onlyBuildsMore(change) || f.tests.Match(name) || f.settings.Match(name) || f.protected.Match(name)),
		f.dropsMember(change, tree):
		return &source.Change{Path: name, New: change.Old}, nil
	case change.Old.IsFile():
		return f.restorePart(change, restorerOf(name, f.scripts[name]))
	case f.named[name], path.Base(name) == "go.mod" && f.goTests[path.Dir(name)], f.hasTests && f.settings.Match(name):
		return &source.Change{Path: name}, nil
	case f.hasTests:
		return f.restorePart(change, restorerOfNew(name))
	}
	return nil, nil
}

// onlyBuildsMore reports whether a change does no more than lengthen a makefile's lists of source files.
func (f *testFinder) onlyBuildsMore(change source.Change) bool {
	isMakefile := slices.Contains(makefiles, path.Base(change.Path)) || path.Ext(change.Path) == ".mk"
	if !isMakefile || change.Old.Kind != events.File || change.New.Kind != events.File {
		return false
	}
	before, after := f.text(change.Old), f.text(change.New)
	return before != nil && after != nil && onlyAddsSources(string(before), string(after))
}

// text returns what a file holds, or nil if the entry is none, is too large or cannot be read.
func (f *testFinder) text(entry events.TreeEntry) []byte {
	if !entry.IsFile() || entry.Ref.Size > events.MaxText {
		return nil
	}
	text, _ := f.store.Read(entry.Ref) // The replay reports damage.
	return text
}

// restorePart is restore for a file that holds tests or their settings among other things. The restorer may be nil.
func (f *testFinder) restorePart(change source.Change, restore restorer) (*source.Change, error) {
	if restore == nil || change.Old.Kind == events.Symlink || max(change.Old.Ref.Size, change.New.Ref.Size) > events.MaxText {
		return nil, nil
	}
	var before, after []byte
	var err error
	if change.Old.IsFile() {
		before, err = f.store.Read(change.Old.Ref)
	}
	if err == nil && change.New.IsFile() {
		after, err = f.store.Read(change.New.Ref)
	}
	if err != nil {
		return nil, err
	}
	restored := restore(before, after)
	switch {
	case restored == nil || bytes.Equal(restored, after):
		return nil, nil
	case !change.New.IsFile():
		return &source.Change{Path: change.Path, New: change.Old}, nil
	}
	entry := events.TreeEntry{Kind: events.File}
	entry.Ref, err = f.store.Put(restored)
	return &source.Change{Path: change.Path, New: entry}, err
}
