package blame

import (
	"bytes"
	"cmp"
	"errors"
	"runtime"
	"slices"
	"unicode"

	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/tree/patch"
	"github.com/autocode/autocode/events"
	"golang.org/x/sync/errgroup"
)

// An authorID is an index among a tracer's authors.
type authorID int32

const (
	outside authorID = iota
	earlier
)

// A version is a file's content, with each line's key and author. A key is the line without its white space.
type version struct {
	content []byte
	keys    []string
	authors []authorID
	// maker is whose change first led to it.
	maker authorID
}

// A writing is one time that a line was written, between two others.
type writing struct {
	before, after string
	author        authorID
}

// distinctive is how many letters and digits show by themselves that text was moved, and not written again.
const distinctive = 20

// A tracer works out the authors of each version of a file.
type tracer struct {
	*Reader
	authors []Author
	// versions holds those that are still needed, and uses counts how often.
	versions map[events.Ref]*version
	uses     map[events.Ref]int
	writings map[string][]writing
	// ahead holds the contents that the next few changes lead to.
	ahead map[events.Ref][]byte
}

func newTracer(r *Reader, changes []change, now events.Ref) *tracer {
	t := &tracer{
		Reader: r, authors: []Author{outside: {By: Outside}, earlier: {By: Earlier}},
		versions: map[events.Ref]*version{}, uses: map[events.Ref]int{now: 1}, writings: map[string][]writing{},
	}
	for _, each := range changes {
		t.uses[each.from]++
		t.uses[each.to]++
	}
	return t
}

// trace goes through the changes of a file's paths, and returns the version that has the file's present content.
func (t *tracer) trace(paths []string, changes []change, content []byte) (*version, error) {
	oldest, empty := t.oldest(), &version{}
	if oldest == nil && len(changes) == 0 {
		return t.derive(empty, content, earlier), nil
	}
	// These are the last versions in this worktree, and anywhere.
	here, anywhere := empty, empty
	for _, path := range slices.Backward(paths) {
		first := cmp.Or(oldest, &t.turns[len(t.turns)-1])
		ref, err := t.version(first, first.From, path)
		if err == nil && !ref.IsZero() {
			here, err = t.load(first, ref, empty, earlier)
			anywhere = here
		}
		if err != nil {
			return nil, err
		}
	}
	var deleted change
	for n, each := range changes {
		if err := t.readAhead(changes[n:]); err != nil {
			return nil, err
		}
		turn, last := each.author.Turn, anywhere
		if turn.Here {
			last = here
		}
		from, err := t.load(turn, each.from, last, outside)
		if err != nil {
			return nil, err
		}
		if each.from.IsZero() && deleted.author.Position == each.author.Position {
			from = last // The call has renamed the file.
		}
		t.authors = append(t.authors, each.author)
		// Work that was undone, and is done again, is the second call's.
		if seen := t.versions[each.to]; seen != nil && t.isUndone(seen.maker) && !turn.TakesBack() {
			delete(t.versions, each.to)
		}
		if last, err = t.load(turn, each.to, from, authorID(len(t.authors)-1)); err != nil {
			return nil, err
		} else if each.to.IsZero() {
			last, deleted = from, each
		}
		if anywhere = last; turn.Here {
			here = last
		}
		for _, ref := range []events.Ref{each.from, each.to} {
			if t.uses[ref]--; t.uses[ref] == 0 {
				delete(t.versions, ref)
			}
		}
	}
	if seen := t.versions[events.RefTo(content)]; seen != nil {
		return seen, nil
	}
	return t.derive(here, content, outside), nil
}

func (t *tracer) isUndone(id authorID) bool {
	author := t.authors[id]
	return author.Turn != nil && author.Turn.UndoneCalls[author.Position.At]
}

// load returns a version. If it is new, its lines are those of the version before it, and the rest are the author's.
func (t *tracer) load(turn *catalog.Turn, ref events.Ref, before *version, author authorID) (_ *version, err error) {
	if ref.IsZero() {
		return &version{}, nil
	} else if t.versions[ref] == nil {
		content, read := t.ahead[ref]
		if !read {
			if content, err = t.content(turn, ref); err != nil {
				return nil, err
			}
		}
		t.versions[ref] = t.derive(before, content, author)
	}
	return t.versions[ref], nil
}

func (t *tracer) derive(from *version, content []byte, author authorID) *version {
	// Most versions differ in a few lines, so only what lies between the first and the last of those is compared.
	head, tail := sharedEnds(from.content, content)
	first, end := bytes.Count(content[:head], []byte("\n")), len(from.keys)
	for range bytes.Lines(content[len(content)-tail:]) {
		end--
	}
	var middle []string
	for line := range bytes.Lines(content[head : len(content)-tail]) {
		middle = append(middle, withoutSpace(line))
	}
	to := &version{content: content, keys: slices.Concat(from.keys[:first], middle, from.keys[end:]), maker: author}
	to.authors = make([]authorID, 0, len(to.keys))
	var added []int
	removed, kept := map[string][]int{}, 0
	for _, edit := range patch.Compare(from.keys[first:end], middle) {
		to.authors, kept = append(to.authors, from.authors[kept:first+edit.Start]...), first+edit.End
		for n := first + edit.Start; n < kept; n++ {
			removed[from.keys[n]] = append(removed[from.keys[n]], n)
		}
		for range edit.ReplEnd - edit.ReplStart {
			added, to.authors = append(added, len(to.authors)), append(to.authors, author)
		}
	}
	to.authors = append(to.authors, from.authors[kept:]...)
	for len(added) > 0 {
		start, length := movedBlock(from, to, added, removed[to.keys[added[0]]])
		if copy(to.authors[added[0]:], from.authors[start:start+length]); length == 0 {
			t.write(to, added[0], author)
		}
		added = added[max(length, 1):]
	}
	return to
}

// sharedEnds returns how many bytes of whole lines two texts share at their start, and then at their end.
func sharedEnds(a, b []byte) (head, tail int) {
	const stride = 256
	most := min(len(a), len(b))
	for head+stride <= most && bytes.Equal(a[head:head+stride], b[head:head+stride]) {
		head += stride
	}
	for head < most && a[head] == b[head] {
		head++
	}
	head = bytes.LastIndexByte(a[:head], '\n') + 1
	for tail+stride <= most-head && bytes.Equal(a[len(a)-tail-stride:len(a)-tail], b[len(b)-tail-stride:len(b)-tail]) {
		tail += stride
	}
	for tail < most-head && a[len(a)-tail-1] == b[len(b)-tail-1] {
		tail++
	}
	_, whole, _ := bytes.Cut(a[len(a)-tail:], []byte("\n"))
	return head, len(whole)
}

// movedBlock returns the longest distinctive run of old lines, from one of some starts, with which the added lines begin.
func movedBlock(from, to *version, added, starts []int) (start, length int) {
	for _, at := range starts[:min(len(starts), 16)] {
		count, letters := 0, 0
		for ; count < len(added) && added[count] == added[0]+count && at+count < len(from.keys) && from.keys[at+count] == to.keys[added[count]]; count++ {
			letters += lettersIn(from.keys[at+count])
		}
		if letters >= distinctive && count > length {
			start, length = at, count
		}
	}
	return start, length
}

// write gives a new line its author. A call writes its own lines. Anyone else may only have brought back
// a line that was written before, which is known by its neighbours or by being distinctive.
func (t *tracer) write(to *version, at int, author authorID) {
	const remembered = 16
	key, now := to.keys[at], writing{before: "\n", after: "\n", author: author}
	if at > 0 {
		now.before = to.keys[at-1]
	}
	if at+1 < len(to.keys) {
		now.after = to.keys[at+1]
	}
	takesBack := t.authors[author].Turn != nil && t.authors[author].Turn.TakesBack()
	if letters, best := lettersIn(key), 0; author == outside || takesBack {
		for _, was := range t.writings[key] {
			score := min(letters, 1)
			for _, evidence := range []bool{was.before == now.before, was.after == now.after, letters >= distinctive, takesBack} {
				if evidence {
					score++
				}
			}
			if score >= max(best, 2) && (takesBack || !t.isUndone(was.author)) {
				to.authors[at], best = was.author, score
			}
		}
		if best > 0 {
			return
		}
	}
	t.writings[key] = append(t.writings[key][max(0, len(t.writings[key])-remembered):], now)
}

func lettersIn(key string) (count int) {
	for _, r := range key {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			count++
		}
	}
	return count
}

// readAhead reads the next few versions on every core, unless it has the first already. Most of blame's time goes into reading.
func (t *tracer) readAhead(changes []change) error {
	const batchSize = 2 << 20
	if _, read := t.ahead[changes[0].to]; read {
		return nil
	}
	count := 1
	for size := changes[0].to.Size; count < len(changes) && size < batchSize; count++ {
		size += changes[count].to.Size
	}
	contents := make([][]byte, count)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for n, each := range changes[:count] {
		if each.to.IsZero() {
			continue
		}
		store, err := t.storeOf(each.author.Turn, each.to.SHA256)
		if err != nil {
			return errors.Join(err, group.Wait())
		}
		group.Go(func() (err error) {
			contents[n], err = store.Read(each.to)
			return err
		})
	}
	err := group.Wait()
	t.ahead = make(map[events.Ref][]byte, count)
	for n, content := range contents {
		t.ahead[changes[n].to] = content
	}
	return err
}
