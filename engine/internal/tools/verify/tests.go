package verify

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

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
	settingGlobs = `conftest.py pytest.ini .pytest.ini pytest.toml tox.ini noxfile.py .coveragerc mypy.ini .mypy.ini ruff.toml .ruff.toml .flake8
		jest.config.* jest.setup.* vitest.config.* vitest.workspace.* vitest.setup.* .mocharc* mocha.opts ava.config.* karma.conf.* .taprc .nycrc* .c8rc*
		playwright.config.* cypress.config.* .eslintrc* .eslintignore eslint.config.* .golangci.* nextest.toml clippy.toml
		.rspec .rubocop.yml phpunit.xml* *.runsettings testng.xml junit-platform.properties .proverc .shellcheckrc`
)

// A testFinder knows which paths of a project decide what its checks test.
type testFinder struct {
	store           source.Payloads
	tests, settings source.Globs
	protected       source.Globs
	// named has the scripts and tests that the commands run, and the other names under which their tools would look first.
	named map[string]bool
	// words has every word of those commands that could be a path.
	words map[string]bool
	// hasTests says that the base has any.
	hasTests bool
}

func findTests(store source.Payloads, base, final events.Digest, rounds []replay.LastRound, protect []string) (f *testFinder, err error) {
	f = &testFinder{store: store, named: map[string]bool{}, words: map[string]bool{}}
	f.tests, _ = source.NewGlobs(strings.Fields(testGlobs)) // A test compiles the constants.
	f.settings, _ = source.NewGlobs(strings.Fields(settingGlobs))
	if f.protected, err = source.NewGlobs(protect); err != nil {
		return nil, fmt.Errorf("protect, in the base's configuration: %w", err)
	}
	var files []string
	err = source.Walk(store, base, func(name string, entry events.TreeEntry) error {
		if entry.IsFile() {
			files, f.hasTests = append(files, name), f.hasTests || f.tests.Match(name)
		}
		return nil
	})
	for _, tree := range []events.Digest{base, final} {
		reader := commandReader{testFinder: f, tree: tree, baseFiles: files, read: map[string]bool{}}
		for _, round := range rounds {
			for _, command := range round.Checks() {
				reader.line(command, path.Clean(round.State.Created.Workdir), true)
			}
		}
	}
	return f, err
}

// compare lists how the tests of one tree differ from those of a base. If they do, it returns the tree with the base's versions
// laid over it and, if the tree has new tests, the same without those, which may need the helpers that were changed for them.
func (f *testFinder) compare(base, tree events.Digest) (found []TestChange, overlays []events.Digest, err error) {
	found, back, newTests, err := f.list(base, tree)
	if err != nil || len(back) == 0 {
		return nil, nil, err
	}
	for _, grafts := range [][]source.Change{back, slices.Concat(back, newTests)} {
		overlay, err := source.Graft(f.store, f.store.Put, tree, grafts)
		if err != nil {
			return nil, nil, err
		}
		overlays = append(overlays, overlay)
	}
	return found, slices.Compact(overlays), nil
}

// list returns the changes to the tests, the changes that take those back, and the changes that remove the new tests.
func (f *testFinder) list(base, tree events.Digest) (found []TestChange, back, newTests []source.Change, err error) {
	changes, err := source.Diff(f.store, base, tree)
	if err != nil {
		return nil, nil, nil, err
	}
	for _, change := range changes {
		kind, restored := Modified, source.Change{Path: change.Path}
		switch name := change.Path; {
		case !source.OfFile(change):
			continue
		case !change.Old.IsFile() && (f.settings.Match(name) && f.hasTests || f.named[name] && isMakefile(name)):
			kind = Added
		case !change.Old.IsFile():
			if f.tests.Match(name) && !f.words[name] {
				newTests = append(newTests, restored)
			}
			continue
		case f.named[name] || f.tests.Match(name) || f.settings.Match(name) || f.protected.Match(name):
			restored.New = change.Old
		default:
			if restored.New, err = f.restorePart(change); err != nil {
				return nil, nil, nil, err
			} else if restored.New.Kind == 0 {
				continue
			}
		}
		if !change.New.IsFile() {
			kind = Deleted
		}
		found, back = append(found, TestChange{change.Path, kind}), append(back, restored)
	}
	return found, back, newTests, nil
}

// restorePart returns a file that holds tests or their settings among other things, with that part as the base had it.
// It returns the zero entry if the file is no such one, or that part is unchanged.
func (f *testFinder) restorePart(change source.Change) (events.TreeEntry, error) {
	restore := restorerOf(change.Path)
	if restore == nil || change.Old.Kind == events.Symlink || max(change.Old.Ref.Size, change.New.Ref.Size) > events.MaxText {
		return events.TreeEntry{}, nil
	}
	before, err := f.store.Read(change.Old.Ref)
	var after []byte
	if err == nil && change.New.IsFile() {
		after, err = f.store.Read(change.New.Ref)
	}
	if err != nil {
		return events.TreeEntry{}, err
	}
	restored := restore(before, after)
	if restored == nil || bytes.Equal(restored, after) {
		return events.TreeEntry{}, nil
	} else if !change.New.IsFile() {
		return change.Old, nil
	}
	entry := change.Old
	entry.Ref, err = f.store.Put(restored)
	return entry, err
}
