package dap

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-dap"

	"github.com/autocode/autocode/engine"
)

// replace deletes a group's breakpoints and adds so many in their place. One that cannot be set says why.
func (a *adapter) replace(group string, count int, add func(n int) (engine.Breakpoint, error)) (dap.SetBreakpointsResponseBody, error) {
	var failure error
	for _, id := range a.groups[group] {
		failure = errors.Join(failure, a.Debugger.Delete(id))
	}
	a.groups[group] = nil
	results := make([]dap.Breakpoint, count)
	for n := range results {
		if added, err := add(n); err != nil {
			results[n].Message = printable(err.Error())
		} else {
			results[n], a.groups[group] = dap.Breakpoint{Id: added.ID, Verified: true}, append(a.groups[group], added.ID)
		}
	}
	return dap.SetBreakpointsResponseBody{Breakpoints: results}, failure
}

func (a *adapter) setLines(ctx context.Context, set dap.SetBreakpointsArguments) (any, error) {
	path, content, unreadable := a.fileOf(set.Source)
	group := fmt.Sprint("file ", set.Source.SourceReference, set.Source.Path)
	body, err := a.replace(group, len(set.Breakpoints), func(n int) (engine.Breakpoint, error) {
		if unreadable != nil {
			return engine.Breakpoint{}, unreadable
		}
		return a.Debugger.BreakAtLine(ctx, engine.Line{Path: path, Number: set.Breakpoints[n].Line + 1 - a.lineBase}, content)
	})
	for n, wanted := range set.Breakpoints {
		body.Breakpoints[n].Line = wanted.Line
	}
	return body, err
}

// fileOf returns the project's path of a file that the editor shows, and what it shows. The content is nil if that is not known.
func (a *adapter) fileOf(shown dap.Source) (path string, content []byte, err error) {
	// Neovim names a document by an address of its own, which ends in our reference and path.
	for n, known := range a.documents {
		if known.path != "" && (shown.SourceReference == n+1 || strings.HasSuffix(shown.Path, fmt.Sprintf("/%d/%s", n+1, a.inScratch(known.path)))) {
			text, err := a.text(known)
			return known.path, []byte(text), err
		}
	}
	roots := []string{a.Debugger.Workspace(), a.History.Workspace()}
	if at := slices.IndexFunc(roots, func(root string) bool { return root != "" && strings.HasPrefix(shown.Path, root+"/") }); at >= 0 {
		path = filepath.Clean(shown.Path[len(roots[at])+1:])
	} else if path, err = a.InProject(shown.Path); err != nil {
		return "", nil, err
	}
	if info, err := os.Stat(shown.Path); err == nil && info.Mode().IsRegular() && info.Size() <= maxDocument {
		content, err = os.ReadFile(shown.Path)
		return path, content, err
	}
	return path, nil, nil
}

// setStages takes the name of a stage for that of a function. It also takes what the prompt's `break` does.
func (a *adapter) setStages(_ context.Context, set dap.SetFunctionBreakpointsArguments) (any, error) {
	return a.replace("stages", len(set.Breakpoints), func(n int) (engine.Breakpoint, error) {
		on, value, both := strings.Cut(strings.TrimSpace(set.Breakpoints[n].Name), " ")
		if !both && on != string(engine.BreakFail) {
			on, value = string(engine.BreakStage), on
		}
		return a.Debugger.Break(engine.BreakOn(on), strings.TrimSpace(value))
	})
}

func (a *adapter) setFilters(_ context.Context, set dap.SetExceptionBreakpointsArguments) (any, error) {
	return a.replace("filters", len(set.Filters), func(n int) (engine.Breakpoint, error) {
		return a.Debugger.Break(engine.BreakOn(set.Filters[n]), "")
	})
}
