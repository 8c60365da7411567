package git

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/autocode/autocode/events"
)

func wanting(contents ...string) (wanted []Wanted) {
	for _, content := range contents {
		wanted = append(wanted, Wanted{Ref: events.RefTo([]byte(content)), Path: "f"})
	}
	return wanted
}

func recovered(t *testing.T, dir string, contents ...string) (got []string) {
	must(t, Recover(t.Context(), dir, wanting(contents...), func(ref events.Ref, content io.Reader) error {
		data, err := io.ReadAll(content)
		if got = append(got, string(data)); events.RefTo(data) != ref {
			t.Errorf("%.20q is not %v", data, ref)
		}
		return err
	}))
	slices.Sort(got)
	return got
}

func TestRecover(t *testing.T) {
	inEachFormat(t, func(t *testing.T, dir string, format events.ObjectFormat) {
		commitSample(t, dir, format)
		sh(t, dir, `head -c 2000000 /dev/zero >a0; git commit -qam two; git gc -q; echo 5 >a0; git stash -q; echo 6 >a0; git add a0; echo 7 >a0`)
		sprung := setTraps(t, dir, "--local")
		before := memory{}.capture(t, dir+"/.git")
		want := []string{"", strings.Repeat("\x00", 2_000_000), "2\n", "5\n", "6\n"}
		if got := recovered(t, dir, append([]string{"2\n", "7\n"}, want...)...); !slices.Equal(got, want) {
			t.Errorf("recovered %.20q", got)
		}
		if sprung() || (memory{}).capture(t, dir+"/.git") != before {
			t.Error("Recover ran or wrote something")
		}
	})
}

func TestRecoverPassesOverDamage(t *testing.T) {
	dir := workspace(t)
	sh(t, dir, `git init -q
		store() { echo .git/objects/$(git hash-object -w --stdin | sed 's|..|&/|'); }
		for n in 1 2 3 4 5 6; do echo $n | store; done
		mv -f $(echo 9 | store) $(echo 1 | store)
		cut=$(seq 1000 | store); head -c 900 $cut >part; mv -f part $cut
		echo junk >part; mv -f part $(echo 2 | store)`)
	want := []string{"3\n", "4\n", "5\n", "6\n"}
	if got := recovered(t, dir, append([]string{"1\n", "2\n", sh(t, dir, "seq 1000") + "\n"}, want...)...); !slices.Equal(got, want) {
		t.Errorf("recovered %.20q", got)
	}
}

func TestRecoverFetchesNothing(t *testing.T) {
	dir := workspace(t)
	commitSample(t, dir, events.ObjectFormatSHA1)
	sh(t, dir, `git config uploadpack.allowFilter true; git clone -q --no-checkout --filter=blob:none "file://$PWD" clone`)
	if got := recovered(t, dir+"/clone", "2\n"); got != nil {
		t.Errorf("recovered %q", got)
	}
	if Command(t.Context(), dir+"/clone", "cat-file", "blob", "HEAD:a0").Run() == nil {
		t.Error("Command fetched a blob")
	}
}

func TestRecoverFollowsItsCaller(t *testing.T) {
	dir := workspace(t)
	if got := recovered(t, dir, "1\n"); got != nil {
		t.Errorf("recovered %q without a repository", got)
	}
	commitSample(t, dir, events.ObjectFormatSHA1)
	calls, full := 0, errors.New("full")
	err := Recover(t.Context(), dir, wanting("1\n", "2\n", "3\n"), func(events.Ref, io.Reader) error {
		if calls++; calls == 2 {
			return full
		}
		return nil // without reading
	})
	if !errors.Is(err, full) || calls != 2 {
		t.Errorf("%d calls, %v", calls, err)
	}
}
