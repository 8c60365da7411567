package share

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/autocode/autocode/engine/internal/read/transcript"
	"github.com/autocode/autocode/engine/internal/tree/ignore"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/spool"
	"github.com/autocode/autocode/events"
)

func (r *redactor) mask(text string) string {
	if !r.Secrets {
		return text
	}
	return r.secrets.Mask(text)
}

func (r *redactor) text(text string) string { return r.mask(r.withoutPatches(text)) }

func (r *redactor) drops(path string) bool { return covers(r.without, path) }

// covers reports whether globs match a path, or a directory above it. A directory's path ends in a slash.
func covers(globs ignore.List, path string) bool {
	matches := func(path string, isDir bool) bool {
		matched, _ := globs.Match(path, isDir)
		return matched
	}
	for i := range len(path) {
		if path[i] == '/' && matches(path[:i], true) {
			return true
		}
	}
	return !strings.HasSuffix(path, "/") && matches(path, false)
}

// placed is a directory at a path, which decides what is dropped from it.
type placed struct {
	path string
	ref  events.Ref
}

func (r *redactor) tree(root events.Digest) (events.Digest, error) {
	ref, err := source.RootRef(r.store, root)
	if err == nil {
		ref, err = r.directory("", ref)
	}
	return ref.SHA256, err
}

func (r *redactor) directory(path string, ref events.Ref) (events.Ref, error) {
	if done, ok := r.directories[placed{path, ref}]; ok {
		return done, nil
	}
	entries, err := source.LoadNode(r.store, path, ref)
	if err := errors.Join(err, r.ctx.Err()); err != nil {
		return ref, err
	}
	var kept events.Tree
	names := map[string]bool{}
	for _, entry := range entries {
		below, isDir := source.Join(path, entry.Name), entry.Kind == events.Directory
		switch matched, _ := r.without.Match(below, isDir); {
		case matched && isDir:
			r.dropped[below+"/"] = true
			continue
		case matched:
			r.dropped[below] = true
			continue
		case isDir:
			entry.Ref, err = r.directory(below, entry.Ref)
		default:
			entry.Ref, err = r.blob(entry.Ref)
		}
		if err != nil {
			return ref, err
		}
		if masked := r.mask(entry.Name); masked != entry.Name {
			entry.Name, r.renamed = masked, true
			for n := 2; names[entry.Name] || source.Find(entries, entry.Name).Kind != 0; n++ {
				entry.Name = masked + "~" + strconv.Itoa(n)
			}
			names[entry.Name] = true
		}
		kept = append(kept, entry)
	}
	slices.SortFunc(kept, func(a, b events.TreeEntry) int { return strings.Compare(a.Name, b.Name) })
	done, err := r.store.Put(kept.Encode())
	r.directories[placed{path, ref}] = done
	return done, err
}

// blob masks a file, a link's target or a check's output. It reads one that holds no secret only once.
func (r *redactor) blob(ref events.Ref) (events.Ref, error) {
	if !r.Secrets {
		return ref, nil
	}
	if done, ok := r.blobs[ref]; ok {
		return done, nil
	}
	content, err := r.store.Open(ref)
	if err != nil {
		return ref, err
	}
	hits, err := r.secrets.Scan(content)
	done := ref
	if err = errors.Join(err, content.Close()); err == nil && len(hits) > 0 {
		done, err = r.convert(ref, r.secrets.Copy)
	}
	r.blobs[ref] = done
	return done, err
}

// convert stores what a function makes of a payload.
func (r *redactor) convert(ref events.Ref, convert func(io.Writer, io.Reader) error) (events.Ref, error) {
	content, err := r.store.Open(ref)
	if err != nil {
		return ref, err
	}
	defer content.Close()
	return spool.Store(r.store, func(w io.Writer) error { return convert(w, content) })
}

func (r *redactor) prompt(ref events.Ref) (events.Ref, error) {
	text, err := r.store.Read(ref)
	if err != nil {
		return ref, err
	}
	return r.store.Put([]byte(r.text(string(text))))
}

func (r *redactor) transcript(ref events.Ref) (events.Ref, error) {
	if r.NoTranscripts {
		return events.Ref{}, nil
	}
	return r.convert(ref, func(w io.Writer, content io.Reader) error {
		return transcript.Read(content, func(entry events.Entry) error {
			if err := r.rewrite(&entry); err != nil {
				return err
			}
			return transcript.Write(w, entry)
		})
	})
}
