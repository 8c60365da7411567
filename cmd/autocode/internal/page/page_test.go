package page

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/autocode/autocode/cmd/autocode/internal/demo"
	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine"
)

func demoPage(t *testing.T, most limits) *Page {
	t.Helper()
	history, err := engine.OpenHistoryFS(demo.Recording())
	if err != nil {
		t.Fatal(err)
	}
	defer history.Close()
	page, err := within(t.Context(), history, Options{Host: engine.Host{Env: []string{"HOME=" + t.TempDir()}}}, most)
	if err != nil {
		t.Fatal(err)
	}
	return page
}

// flat is a body's text, with what was cut in brackets and Markdown's elements by name.
func flat(body []passage) (all string) {
	for _, p := range body {
		if all += cmp.Or(outline(p.Markdown), string(p.Text)); p.Cut != "" {
			all += "[" + p.Cut + "]"
		}
	}
	return all
}

func outline(elements []element) (all string) {
	for _, e := range elements {
		if inside := string(e.Text) + outline(e.Children); e.Tag == "" {
			all += inside
		} else {
			all += e.Tag + "{" + inside + "}"
		}
	}
	return all
}

// told is all that the page says at a position, a line to a block.
func told(t *testing.T, page *Page, at text) (all string) {
	t.Helper()
	n := slices.IndexFunc(page.steps, func(s step) bool { return s.At == at })
	if n < 0 {
		t.Fatalf("there is no step %s", at)
	}
	for _, section := range page.steps[n].Sections {
		for _, index := range section.Blocks {
			b := page.blocks[index]
			all += fmt.Sprintln(section.Title, "|", b.Tag, b.Label, b.Note, flat(b.Body), section.Rest)
		}
	}
	return all
}

func TestEachStepTellsItsOwnStory(t *testing.T) {
	page := demoPage(t, limits{1 << 20, 100, 1 << 30})
	for at, wanted := range map[text][]string{
		"overview":  {"Plan |", "Criteria | C1", "Last checks | recorded PASS go test"},
		"changes":   {"From start to end | new top.go", "From start to end |  count.go +1 −1"},
		"1":         {"Brief |"},
		"8":         {"Plan |", "Milestones | M1"},
		"9":         {"Prompt |"},
		"build#1.3": {"Tool call | $ perl", "count.go +1 −1", "-\tfor _, word := range strings.Fields(strings.ToLower(text))"},
		"build#1.6": {"Tool call | $ go vet ./... exit 0", "None were seen here. This capture is approximate"},
		"10":        {"The agent's summary |", "All that changed during build#1 |  count.go", "Transcript | $ go vet"},
		"11":        {"Checks | recorded FAIL go test ./... exit 1", "--- FAIL: TestTop"},
		"16":        {"C1 met"},
	} {
		for _, want := range wanted {
			if got := told(t, page, at); !strings.Contains(got, want) {
				t.Errorf("step %s lacks %q:\n%s", at, want, got)
			}
		}
	}
}

func TestASmallPageSaysWhatItCutAndKeepsTheLateSteps(t *testing.T) {
	whole, page := demoPage(t, limits{1 << 20, 100, 1 << 30}), demoPage(t, limits{4 << 10, 100, 1 << 30})
	size := func(p *Page) int {
		encoded, _ := json.Marshal(p.blocks)
		return len(encoded)
	}
	if size(page) > size(whole)/2 {
		t.Errorf("the small page has %d bytes of the whole one's %d", size(page), size(whole))
	}
	for at, want := range map[text]string{
		"9": "autocode journal show SOURCE 9", "10": "autocode journal diff SOURCE 9 10", "11": "--- FAIL: TestTop",
		"build#1.4": "autocode journal diff SOURCE build#1.3 build#1.4",
	} {
		if got := told(t, page, at); !strings.Contains(got, want) {
			t.Errorf("step %s lacks %q:\n%s", at, want, got)
		}
	}
}

func TestASpentBudgetSaysWhatWasNotRead(t *testing.T) {
	page := demoPage(t, limits{1 << 20, 100, 1})
	for at, want := range map[text]string{
		"build#1.3": "[the changes] autocode journal diff SOURCE build#1.2 build#1.3",
		"build#1.6": "None were seen here.",
		"11":        "--- FAIL: TestTop", // A first reading is free.
	} {
		if got := told(t, page, at); !strings.Contains(got, want) {
			t.Errorf("step %s lacks %q:\n%s", at, want, got)
		}
	}
}

func TestTooManyStepsLoseTheirMiddle(t *testing.T) {
	page := demoPage(t, limits{1 << 20, 4, 1 << 30})
	var got []string
	for _, s := range page.steps {
		got = append(got, fmt.Sprint(s.At, " ", s.Skipped, " ", s.Phase))
	}
	want := []string{"overview 0 done", "changes 0 ", "1 0 recognize_workflow", "2 0 recognize_workflow", "review_work#1.1 22 review_work", "16 0 done"}
	if !slices.Equal(got, want) || !strings.Contains(told(t, page, "overview"), "leaves out 22 steps") {
		t.Errorf("the steps are %q, want %q, and the overview must say so", got, want)
	}
}

func TestAnExcerptKeepsBothEndsHoweverItIsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.StringOf(rapid.SampledFrom([]rune("aé世\n")))).Draw(t, "pieces")
		limit := 2 * rapid.IntRange(1, 40).Draw(t, "half")
		kept, whole := ends(limit), strings.Join(pieces, "")
		for _, piece := range pieces {
			fmt.Fprint(kept, piece)
		}
		asIs := func(words string) passage { return passage{Text: term.Safe(words)} }
		got := kept.passages(asIs)
		if flat(got) != flat(clip(whole, limit, asIs)) {
			t.Fatalf("in pieces %q, at once %q", flat(got), flat(clip(whole, limit, asIs)))
		}
		if len(whole) <= limit {
			if flat(got) != whole {
				t.Fatalf("%d bytes under a limit of %d gave %q", len(whole), limit, flat(got))
			}
			return
		}
		head, tail := string(got[0].Text), string(got[2].Text)
		if got[1].Cut == "" || len(head+tail) > limit || !utf8.ValidString(head+tail) || !strings.HasPrefix(whole, head) || !strings.HasSuffix(whole, tail) {
			t.Fatalf("%q are not the ends", flat(got))
		}
	})
}

func TestTheDrawingHasEveryMoveAndCountsThoseTaken(t *testing.T) {
	all := controller.Transitions()
	d := draw(append(all, all[0]))
	if len(d.Nodes) != len(column) || slices.ContainsFunc(d.Nodes, func(n node) bool { return !n.Visited }) {
		t.Errorf("the column and the table name different phases: %v", d.Nodes)
	}
	taken := 0
	for _, a := range d.Arcs {
		taken += a.Taken
	}
	if taken != len(all)+1 {
		t.Errorf("the arcs count %d moves of %d", taken, len(all)+1)
	}
}

func TestNumbersForPeople(t *testing.T) {
	got := fmt.Sprint([]string{grouped(999), grouped(1_002_030), dollars(.01234), dollars(12.3),
		span(-time.Hour), span(1500 * time.Millisecond), span(61 * time.Second), span(25*time.Hour + time.Minute)})
	if want := "[999 1,002,030 $0.0123 $12.30 0 ms 1.5 s 1 min 1 s 25 h 1 min]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
