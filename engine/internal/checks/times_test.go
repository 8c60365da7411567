package checks

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestEachRoundsOrderOfTimesIsDecodedAsItWas(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		var times, decoded timeLog
		times.ranks = map[string]int{}
		for range 4 {
			// A time of 0 deletes the file.
			maps.Copy(times.ranks, rapid.MapOf(rapid.StringMatching("[a-f]"), rapid.IntRange(0, 5)).Draw(t, "touched"))
			maps.DeleteFunc(times.ranks, func(_ string, time int) bool { return time == 0 })
			files := slices.Sorted(maps.Keys(times.ranks))
			decoded.ranks = decodeTimes(files, encodeTimes(files, times.groups(), decoded.ranks), decoded.ranks)
			got, want := decoded.groups(), times.groups()
			for _, group := range slices.Concat(got, want) {
				slices.Sort(group)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatal(diff)
			}
		}
	})
}

func TestOneEditAmongManyFilesIsAFewNumbers(t *testing.T) {
	t.Parallel()
	before, files := map[string]int{}, []string{}
	for n := range 1000 {
		files = append(files, fmt.Sprint(n))
		before[files[n]] = 1 + n*7%100
	}
	now := timeLog{ranks: maps.Clone(before)}
	now.ranks["400"] = 101
	if got := encodeTimes(files, now.groups(), before); !slices.Equal(got, []int{400, 0, 1, 1, 599, 0}) {
		t.Errorf("got %v", got)
	}
}
