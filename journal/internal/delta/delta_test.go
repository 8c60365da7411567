package delta

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/autocode/autocode/events"
)

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

// roundTrip returns the length of the delta, having checked that it gives target.
func roundTrip(t testing.TB, base, target []byte) int {
	t.Helper()
	data, err := Encode(events.RefTo(base), bytes.NewReader(base), int64(len(target)), bytes.NewReader(target), 1<<30)
	if err != nil {
		t.Fatal(err)
	}
	d, valid := Parse(data)
	got, err := io.ReadAll(d.Apply(iotest.DataErrReader(bytes.NewReader(base))))
	if !valid || d.Base != events.RefTo(base) || err != nil || !bytes.Equal(got, target) {
		t.Fatalf("the delta gives %d bytes that are not the %d wanted: %v", len(got), len(target), err)
	}
	return len(data)
}

func TestADeltaIsAboutAsLongAsTheChange(t *testing.T) {
	t.Parallel()
	const mib = 1 << 20
	small, large, fresh := noise(1, 50_000), noise(2, 7*mib), noise(3, mib)
	var lines, sparse []byte
	for i := range 5000 {
		lines = fmt.Appendf(lines, "\t\t\"resolved\": \"a long and common prefix/%d\",\n\t\t\"a line that is always the same\": true,\n", i)
	}
	for page := range slices.Chunk(large[:mib], 512) {
		sparse = append(append(sparse, page...), make([]byte, 3584)...)
	}
	overwritten := func(base []byte, step, size int) []byte {
		target := bytes.Clone(base)
		for at := 100; at+size < len(base); at += step {
			copy(target[at:], fresh[at%1000:][:size])
		}
		return target
	}
	for name, c := range map[string]struct {
		base, target []byte
		most         int
	}{
		"appended":               {small, slices.Concat(small, fresh[:100]), 150},
		"cut at both ends":       {small, small[1000:40_000], 50},
		"overwritten all over":   {small, overwritten(small, 500, 32), 100*37 + 50},
		"a part moved":           {small, slices.Concat(small[45_000:], small[:45_000]), 5050},
		"a part repeated":        {small, slices.Concat(small[:30_000], small[29_000:]), 1050},
		"lines changed":          {lines, bytes.ReplaceAll(lines, []byte("00\","), []byte("00 and more\",")), 1000},
		"pages among zeros":      {sparse, overwritten(sparse, mib-4096, 2000), 9*2010 + 100},
		"a long insertion":       {large, slices.Concat(large[:mib+5], fresh, large[mib+5:]), mib + 200},
		"a long deletion":        {large, slices.Concat(large[:mib+5], large[3*mib:]), 200},
		"a change at each piece": {large, overwritten(large, mib-50, 80), 1000},
		"nothing shared":         {small, fresh[:9000], 9050},
	} {
		if got := roundTrip(t, c.base, c.target); got > c.most {
			t.Errorf("%s: %d bytes, want at most %d", name, got, c.most)
		}
	}
}

func TestEncodeStopsAtItsLimitAndReadsAllOfTheBase(t *testing.T) {
	t.Parallel()
	base := noise(1, windowSize+10)
	if _, err := Encode(events.RefTo(base), bytes.NewReader(base), 9000, bytes.NewReader(noise(2, 9000)), 4500); !errors.Is(err, ErrTooLong) {
		t.Errorf("past the limit: %v", err)
	}
	failing := io.MultiReader(bytes.NewReader(base[:len(base)-1]), iotest.ErrReader(io.ErrClosedPipe))
	if _, err := Encode(events.RefTo(base), failing, 9000, bytes.NewReader(base), 4500); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a base that fails at its end: %v", err)
	}
}

// FuzzDelta takes other both as a target and as a stranger's edits.
func FuzzDelta(f *testing.F) {
	text := bytes.Repeat([]byte("one line of text, and another\n"), 9)
	f.Add(text, slices.Concat(text[40:], []byte("new"), text[:90]))
	f.Add(text, []byte{3, 2, 'h', 'i', 5, 100, 0, 0, 0xff, 0xff, 3})
	f.Fuzz(func(t *testing.T, base, other []byte) {
		roundTrip(t, base, other)
		if d, valid := Parse(append(make([]byte, 32), other...)); valid {
			if got, err := io.ReadAll(d.Apply(bytes.NewReader(base))); err != nil || len(got) > len(base)+len(other) {
				t.Fatalf("%d bytes came of %d and %d: %v", len(got), len(base), len(other), err)
			}
		}
	})
}
