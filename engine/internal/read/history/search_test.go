package history

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// searchNaively gives the lines of the first 20 matches, each of which starts after the one before it ends.
func searchNaively(content, text string) (lines []int) {
	for at := 0; len(lines) < 20; at += len(text) {
		next := strings.Index(content[at:], text)
		if next < 0 {
			break
		}
		at += next
		lines = append(lines, 1+strings.Count(content[:at], "\n"))
	}
	return lines
}

// With small windows and few letters, matches and line ends fall on every side of a boundary.
func TestGrepAcrossWindows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(length int) string {
		letters := make([]byte, length)
		for n := range letters {
			letters[n] = "aab\n"[random.IntN(4)]
		}
		return string(letters)
	}
	for range 5000 {
		content, text := draw(random.IntN(200)), draw(1+random.IntN(5))
		window := make([]byte, 2*len(text)+random.IntN(20))
		matches, err := grep(iotest.HalfReader(strings.NewReader(content)), [][]byte{[]byte(text)}, window)
		if err != nil {
			t.Fatal(err)
		}
		var lines []int
		for _, match := range matches {
			if lines = append(lines, match.Line); !strings.Contains(match.Text, text) || !strings.Contains(content, match.Text) {
				t.Fatalf("%q in %q has the excerpt %q", text, content, match.Text)
			}
		}
		if want := searchNaively(content, text); !slices.Equal(lines, want) {
			t.Fatalf("%q in %q through %d bytes is on lines %v, want %v", text, content, len(window), lines, want)
		}
	}
}
