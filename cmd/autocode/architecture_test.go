package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/autocode/autocode/controller"
)

const (
	module     = "github.com/autocode/autocode/"
	moduleRoot = "../.."
)

// eachSourceFile visits the project's Go files, tests apart, with their paths from the module's root.
func eachSourceFile(t *testing.T, visit func(path string, file *ast.File, imports []string)) {
	count := 0
	err := fs.WalkDir(os.DirFS(moduleRoot), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata") {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(moduleRoot, path), nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		var imports []string
		for _, spec := range file.Imports {
			name, _ := strconv.Unquote(spec.Path.Value)
			imports = append(imports, name)
		}
		count++
		visit(path, file, imports)
		return nil
	})
	if err != nil || count == 0 {
		t.Fatalf("read %d source files: %v", count, err)
	}
}

func owner(path string) string {
	top, _, _ := strings.Cut(path, "/")
	return top
}

func TestPackagesImportOnlyWhatTheyMay(t *testing.T) {
	allowed := map[string][]string{
		"refusal":    {},
		"events":     {"refusal"},
		"controller": {"events", "refusal"},
		"journal":    {"events", "refusal"},
		"engine":     {"controller", "journal", "events", "refusal"},
		"cmd":        {"engine", "controller", "journal", "events", "refusal"},
	}
	var usingFSM []string
	eachSourceFile(t, func(path string, _ *ast.File, imports []string) {
		may, known := allowed[owner(path)]
		if !known {
			t.Errorf("%s is outside the fixed top level", path)
		}
		for _, name := range imports {
			if ours, ok := strings.CutPrefix(name, module); ok && owner(ours) != owner(path) && !slices.Contains(may, owner(ours)) {
				t.Errorf("%s may not import %s", path, ours)
			}
			if name == "github.com/looplab/fsm" {
				usingFSM = append(usingFSM, path)
			}
		}
	})
	if !slices.Equal(usingFSM, []string{"controller/transitions.go"}) {
		t.Errorf("the state machine library is imported by %v", usingFSM)
	}
}

// The engine's packages depend on each other in one direction, also through other packages.
func TestNoPackageReachesWhatItMustNot(t *testing.T) {
	const internal = "engine/internal/"
	imported := map[string][]string{}
	eachSourceFile(t, func(path string, _ *ast.File, imports []string) {
		from := strings.TrimPrefix(filepath.Dir(path), internal)
		for _, name := range imports {
			imported[from] = append(imported[from], strings.TrimPrefix(name, module+internal))
		}
	})
	for start, forbidden := range map[string][]string{
		"read/history":   {"run", "sandbox/process", "os/exec"},
		"agent":          {"sandbox/process", "os/exec"},
		"run":            {"agent/provider", "supply/live", "supply/replay"},
		"supply/live":    {"supply/replay"},
		"supply/replay":  {"agent/provider", "supply/live"},
		"supply/session": {"agent/provider", "supply/live", "supply/replay"},
	} {
		if imported[start] == nil {
			t.Errorf("there is no package %s", start)
		}
		way := map[string]string{start: start}
		for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
			for _, next := range imported[queue[0]] {
				if way[next] == "" {
					way[next], queue = way[queue[0]]+" -> "+next, append(queue, next)
				}
			}
		}
		for _, name := range forbidden {
			if way[name] != "" {
				t.Errorf("%s must not reach %s: %s", start, name, way[name])
			}
		}
	}
}

// The controller, and all of ours that it imports, has no I/O, clock, randomness or goroutine.
func TestTheControllerIsPure(t *testing.T) {
	pure := strings.Fields("bytes cmp context errors fmt maps math slices strconv strings github.com/looplab/fsm github.com/go-json-experiment/json/jsontext")
	// The vocabulary also needs encodings, the types of time, a cache of reflection, io.EOF and fs.ValidPath.
	vocabulary := strings.Fields("crypto/sha256 encoding encoding/binary encoding/hex encoding/json github.com/go-json-experiment/json io io/fs reflect sync time unicode/utf8")
	impure := strings.Fields("fmt.Print fmt.Scan time.Now time.Since time.Until time.Sleep time.After time.Tick time.New context.With")
	eachSourceFile(t, func(path string, file *ast.File, imports []string) {
		may := pure
		if owner(path) == "events" {
			may = slices.Concat(pure, vocabulary)
		} else if owner(path) != "controller" && owner(path) != "refusal" {
			return
		}
		for _, name := range imports {
			if !strings.HasPrefix(name, module) && !slices.Contains(may, name) {
				t.Errorf("%s imports %s", path, name)
			}
		}
		for node := range ast.Preorder(file) {
			if _, starts := node.(*ast.GoStmt); starts {
				t.Errorf("%s starts a goroutine", path)
			}
			if selector, ok := node.(*ast.SelectorExpr); ok {
				used := types.ExprString(selector)
				if slices.ContainsFunc(impure, func(prefix string) bool { return strings.HasPrefix(used, prefix) }) {
					t.Errorf("%s uses %s", path, used)
				}
			}
		}
	})
}

func TestNoLibraryPrintsOrExits(t *testing.T) {
	eachSourceFile(t, func(path string, file *ast.File, imports []string) {
		if owner(path) != "cmd" && file.Name.Name != "main" && (slices.Contains(imports, "log") || slices.Contains(imports, "log/slog")) {
			t.Errorf("%s imports a logger", path)
		}
		for node := range ast.Preorder(file) {
			if selector, ok := node.(*ast.SelectorExpr); ok && owner(path) != "cmd" && file.Name.Name != "main" {
				used := types.ExprString(selector)
				if slices.Contains([]string{"os.Exit", "os.Stdout", "os.Stderr"}, used) || strings.HasPrefix(used, "fmt.Print") {
					t.Errorf("%s uses %s", path, used)
				}
			}
		}
	})
}

func TestTheDocumentedDiagramIsTheTable(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(moduleRoot, "docs", "architecture.md"))
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(page), "```mermaid\n"+controller.Diagram(nil)+"```\n") {
		t.Error("docs/architecture.md needs the output of `autocode journal graph` as its diagram")
	}
}

func TestTheArchitecturePageNamesEveryInternalPackage(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(moduleRoot, "docs", "architecture.md"))
	if err != nil {
		t.Fatal(err)
	}
	eachSourceFile(t, func(path string, file *ast.File, _ []string) {
		if name := file.Name.Name; strings.HasSuffix(path, "/doc.go") && name != "main" && !strings.Contains(string(page), "`"+name+"`") {
			t.Errorf("docs/architecture.md does not name %s", filepath.Dir(path))
		}
	})
}
