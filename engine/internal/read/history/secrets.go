package history

import (
	"io"
	"slices"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/secret/masking"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Secrets knows the token shapes, the secrets of this environment and home folder, those of the credential
// files among the payloads and, for a saved run, those of its workspace's left-out files.
func (h *History) Secrets(host caller.Host, store source.Payloads, payloads []Payload) *secret.Set {
	var files []string
	if h.Workspace != "" {
		run := h.Created()
		files = masking.DotenvFiles(store, h.Workspace, run.Workdir, h.FinalTree(), slices.Concat(run.LeftOut, h.LeftOut))
	}
	var known masking.Known
	for _, payload := range payloads {
		if payload.Part == PartFile && payload.Ref.Size <= events.MaxText && secret.IsCredentialFile(payload.Path) {
			content, _ := store.Read(payload.Ref) // The search will report one that is lost.
			known.Learn(secret.File{Name: payload.Path, Content: content})
		}
	}
	return known.Refresh(host.Environ(), nil, files)
}

// FinderOf finds the secrets of a set.
func FinderOf(known *secret.Set) Finder {
	return func(content io.Reader) (matches []Match, err error) {
		hits, err := known.Scan(content)
		for _, hit := range hits {
			matches = append(matches, Match{Line: hit.Line, Text: hit.Kind})
		}
		return matches, err
	}
}
