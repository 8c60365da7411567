package share

import (
	"errors"
	"reflect"
	"testing"

	"github.com/autocode/autocode/engine/internal/tree/ignore"
	"github.com/autocode/autocode/events"
)

// A key that the format gains fails here until redaction knows what to do with it.
func TestRedactionKnowsEveryKey(t *testing.T) {
	var visit func(path string, typ reflect.Type)
	visit = func(path string, typ reflect.Type) {
		switch kind := typ.Kind(); {
		case isPlain(typ), kind == reflect.String:
		case kind == reflect.Pointer, kind == reflect.Slice, typ == reflect.TypeFor[map[events.Role]events.Setting]():
			visit(path, typ.Elem())
		case kind == reflect.Struct:
			for field := range typ.Fields() {
				if role := roleOf(typ, field); role == 0 || role == pathList || role == pathItems {
					visit(path+"."+field.Name, field.Type)
				}
			}
		default:
			t.Errorf("%s needs a role in roleOf", path)
		}
	}
	for _, value := range []any{
		events.RunCreated{}, events.DispatchStarted{}, events.DispatchFinished{}, events.DispatchAbandoned{}, events.ChecksFinished{},
		events.DecisionMade{}, events.SourceEdited{}, events.RouteChanged{}, events.ReplayRefused{},
		events.Summary{}, events.Step{}, events.ToolReceipts{}, events.Entry{},
	} {
		visit(reflect.TypeOf(value).Name(), reflect.TypeOf(value))
	}
}

func TestWhatIsUnknownStopsRedaction(t *testing.T) {
	ref := events.RefTo([]byte("payload"))
	for _, value := range []any{
		&struct{ Attachment events.Ref }{ref}, &struct{ Tree events.Digest }{ref.SHA256}, &struct{ Raw []byte }{[]byte("x")},
		&struct{ Loose any }{"x"}, &struct{ Names map[string]string }{map[string]string{"a": "b"}},
	} {
		if err := (&redactor{ctx: t.Context()}).rewrite(value); !errors.Is(err, errUnknown) {
			t.Errorf("%T: %v", value, err)
		}
	}
}

func droppingNotes(t testing.TB) *redactor {
	without, err := ignore.Compile([]string{"notes/"})
	if err != nil {
		t.Fatal(err)
	}
	return &redactor{Redaction: events.Redaction{Without: []string{"notes/"}}, without: without}
}

const (
	keptPatch    = "diff --git a/code b/code\n--- a/code\n+++ b/code\n@@ -1 +1 @@\n-old\n+diff --git a/notes/a b/notes/a\n"
	droppedPatch = "diff --git a/notes/my day b/notes/my day\nnew file mode 100644\n--- /dev/null\n+++ b/notes/my day\n@@ -0,0 +1 @@\n+diary\n\\ No newline at end of file\n"
	renamedPatch = "diff --git \"a/notes/\\303\\244\" b/moved\r\nsimilarity index 90%\r\nrename from x\r\nrename to moved\r\n@@ -1 +1 @@\r\n diary\r\n"
)

func TestPatchesOfDroppedFilesGo(t *testing.T) {
	got := droppingNotes(t).withoutPatches("Review:\nadded notes/a (as committed)\n" + droppedPatch + keptPatch + renamedPatch + "Then:\n- answer\n")
	if want := "Review:\n" + keptPatch + "Then:\n- answer\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzWithoutPatches(f *testing.F) {
	f.Add(keptPatch + renamedPatch)
	r := droppingNotes(f)
	f.Fuzz(func(t *testing.T, before string) {
		if with, without := r.withoutPatches(before+"\n"+droppedPatch), r.withoutPatches(before+"\n"); with != without {
			t.Errorf("the text before a patch kept it: %q", with)
		}
	})
}
