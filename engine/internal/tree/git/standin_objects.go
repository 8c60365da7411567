package git

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// storeView packs the objects of a view, and works out its index and refs.
func (s *StandIn) storeView(ctx context.Context, view *events.GitView) error {
	listings := map[events.Digest][]indexEntry{}
	for _, tree := range view.Trees() {
		if _, listed := listings[tree]; !listed {
			entries, err := s.storeBlobs(ctx, tree, view.Submodules)
			if err != nil {
				return err
			}
			listings[tree] = entries
		}
	}
	made := &madeUp{hasher: s.hasher, stored: s.stored}
	s.entries = slices.Clone(listings[view.Index])
	for _, path := range view.Intended {
		s.entries = append(s.entries, indexEntry{path: path, mode: modes[events.File], id: made.add("blob", nil), intended: true})
	}
	sortEntries(s.entries)
	s.head, s.refs = "ref: refs/heads/"+view.Branch, ""
	if !view.Head.IsZero() {
		head := made.tree(listings[view.Head], 0)
		base := head
		if !view.Base.IsZero() {
			base = made.tree(listings[view.Base], 0)
		}
		s.name(view, made, made.history(view, head, base))
	}
	return s.pack(ctx, made.objects)
}

// storeBlobs packs the contents of a tree's files, and lists those in the order of Git's index.
func (s *StandIn) storeBlobs(ctx context.Context, tree events.Digest, submodules []events.Submodule) (entries []indexEntry, err error) {
	var files []events.TreeEntry
	var blobs []object
	err = source.Walk(s.Store, tree, func(path string, file events.TreeEntry) error {
		if file.Kind == events.Directory || rejected(file) {
			return nil
		}
		if _, known := s.hasher.blobs[file.Ref]; !known {
			s.hasher.blobs[file.Ref], blobs = nil, append(blobs, object{kind: "blob", payload: file.Ref})
		}
		file.Name = path
		files = append(files, file)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := s.pack(ctx, blobs); err != nil {
		return nil, err
	}
	for _, file := range files {
		entries = append(entries, indexEntry{path: file.Name, mode: modes[file.Kind], id: s.hasher.blobs[file.Ref], size: file.Ref.Size})
	}
	for _, submodule := range submodules {
		id := make([]byte, s.hasher.newHash().Size())
		decoded, _ := hex.DecodeString(string(submodule.Commit)) // The view has been validated.
		copy(id, decoded)
		entries = append(entries, indexEntry{path: submodule.Path, mode: gitlink, id: id})
	}
	sortEntries(entries)
	return entries, nil
}

// name points HEAD and the refs at commits, which are listed from HEAD backwards.
func (s *StandIn) name(view *events.GitView, made *madeUp, commits [][]byte) {
	if view.Branch == "" {
		s.head = hex.EncodeToString(commits[0])
	} else {
		s.refs = fmt.Sprintf("%x refs/heads/%s\n", commits[0], view.Branch)
	}
	if s.Base != "" && string(s.Base) != hex.EncodeToString(commits[view.Ahead]) {
		s.refs += fmt.Sprintf("%x refs/replace/%s\n", commits[view.Ahead], s.Base)
	}
	for _, tag := range view.Tags {
		id := commits[tag.Distance]
		if tag.Annotated {
			id = made.add("tag", fmt.Appendf(nil, "object %x\ntype commit\ntag %s\ntagger %s\n\n%[2]s\n", id, tag.Name, signature))
		}
		s.refs += fmt.Sprintf("%x refs/tags/%s\n", id, tag.Name)
	}
}

const signature = "AutoCode <replay@autocode.invalid> 946684800 +0000"

// madeUp collects the trees, commits and tags that a repository lacks.
type madeUp struct {
	hasher  *hasher
	stored  map[string]bool
	objects []object
}

func (m *madeUp) add(kind string, body []byte) []byte {
	id := m.hasher.object(kind, body)
	if !m.stored[string(id)] {
		m.stored[string(id)], m.objects = true, append(m.objects, object{kind: kind, body: body})
	}
	return id
}

// tree makes the directory that holds entries, whose paths share their first skip bytes.
func (m *madeUp) tree(entries []indexEntry, skip int) []byte {
	var body []byte
	for len(entries) > 0 {
		first, taken := entries[0], 1
		name, _, deeper := strings.Cut(first.path[skip:], "/")
		if deeper {
			dir := first.path[:skip+len(name)+1]
			for taken < len(entries) && strings.HasPrefix(entries[taken].path, dir) {
				taken++
			}
			first.mode, first.id = modes[events.Directory], m.tree(entries[:taken], len(dir))
		}
		body = append(append(body, first.mode+" "+name+"\x00"...), first.id...)
		entries = entries[taken:]
	}
	return m.add("tree", body)
}

// history makes one line of commits, long enough for the view's base and tags, and lists it from HEAD
// backwards. All but HEAD have the base's tree, since the view holds no other.
func (m *madeUp) history(view *events.GitView, head, base []byte) [][]byte {
	oldest := view.Ahead
	for _, tag := range view.Tags {
		oldest = max(oldest, tag.Distance)
	}
	commits, parent := make([][]byte, oldest+1), ""
	for back := oldest; back >= 0; back-- {
		tree, message := base, "Stand-in for a commit that was not recorded"
		if back == 0 {
			tree, message = head, "Later source"
		}
		if back == view.Ahead {
			message = "Initial source"
		}
		commits[back] = m.add("commit", fmt.Appendf(nil, "tree %x\n%sauthor %s\ncommitter %[3]s\n\n%s\n", tree, parent, signature, message))
		parent = fmt.Sprintf("parent %x\n", commits[back])
	}
	return commits
}
