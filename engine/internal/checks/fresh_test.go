package checks

import (
	"testing"

	"github.com/autocode/autocode/events"
)

func TestNoOutputOfOnePassServesAnother(t *testing.T) {
	t.Parallel()
	const builds = "mkdir -p out; cp lib out/; test -f out/lib"
	r := newRecorder(t, events.Newest(), "echo out > .gitignore; touch lib", builds)
	if r.check(""); r.check("rm lib").Verdict != events.Pass || r.replay()[1].Verdict != events.Fail {
		t.Error("the output of the first round passed the second")
	}
	r = newRecorder(t, events.Newest(), "echo out > .gitignore; touch lib", builds, "rm -f lib")
	if r.check("").Unsettled != nil || r.replay()[0].Unsettled == nil {
		t.Error("the output of the first pass proved the second")
	}
}

func TestAnInstallIsKeptWhileItIsWholeAndItsInputsStand(t *testing.T) {
	t.Parallel()
	const project = `echo dist > .gitignore; echo {} > package.json; echo 1 > package-lock.json; mkdir -p node_modules/a
		printf '%s\n' 'echo install >> $OUTSIDE/log; mkdir -p node_modules/a' '! grep -q builds package.json || mkdir dist' > $OUTSIDE/npm
		chmod +x $OUTSIDE/npm`
	r := newRecorder(t, events.Newest(), project, "ls node_modules/a >> $OUTSIDE/log; echo check >> $OUTSIDE/log; touch node_modules/a/cache")
	for _, script := range []string{"", "", "echo builds > package.json", "", "echo {} > package.json", "rm $OUTSIDE/log"} {
		r.check(script)
	}
	r.sh("rm $OUTSIDE/log")
	r.replay()
	const anew, kept = "install\ncheck\n", "cache\ncheck\n"
	if got, want := r.readOutside("log"), anew+kept+anew+"install\n"+kept+anew+anew; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
