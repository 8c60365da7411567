package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

var damagedCases = flag.Int("damaged", 32, "how many seeded cases of damage to put through the commands")

// A damageTarget is a stored file, with the commands that read it and what they give while it is whole.
type damageTarget struct {
	origin       *faultRig
	folder, file string
	commands     []string
	want         []string
}

func damageTargets(t *testing.T) (targets []damageTarget) {
	origin, waiting := recordedRig(t), newFaultRig(t)
	origin.expect(0, faultReplay...)
	waiting.commitProject()
	var answer struct{ View faultView }
	waiting.must(json.Unmarshal([]byte(waiting.expect(4, append(faultStart, "--json")...).stdout), &answer))
	for _, subject := range []struct {
		origin *faultRig
		dir    string
		extra  string
	}{
		{origin, "recording", "journal verify SOURCE"},
		{origin, faultRun, "status --json --run-dir SOURCE"},
		{origin, faultReplica, "resume --json --run-dir SOURCE"},
		{waiting, faultRun, "approve --run-dir SOURCE --token " + answer.View.Needs.Token},
	} {
		target := damageTarget{origin: subject.origin, folder: strings.Split(subject.dir, "/")[0]}
		lines := []string{subject.extra, "journal diff SOURCE 1 end", "replay SOURCE --into out/.autocode/runs/r"}
		if subject.origin == origin {
			lines = append(lines, "journal log SOURCE --json", "journal show SOURCE build#1", "replay SOURCE --export out/recording")
		}
		whole := newFaultRig(t)
		whole.take(subject.origin, target.folder)
		for _, line := range lines {
			line = strings.Replace(line, "SOURCE", subject.dir, 1)
			target.commands, target.want = append(target.commands, line), append(target.want, whole.result(whole.expect(0, strings.Fields(line)...)))
		}
		origin.must(fs.WalkDir(os.DirFS(subject.origin.root), subject.dir, func(name string, file fs.DirEntry, err error) error {
			if target.file = name; err == nil && !file.IsDir() && file.Name() != ".gitignore" {
				targets = append(targets, target)
			}
			return err
		}))
	}
	return targets
}

// result is what a command wrote into "out", or else what it printed. A run that went on has new times, and so only an end.
func (r *faultRig) result(o faultOutcome) string {
	switch o.args[0] {
	case "replay":
		defer func() { r.must(os.RemoveAll(r.path("out"))) }()
		return fmt.Sprint(r.source("out"))
	case "approve":
		return fmt.Sprint(r.source("project"))
	}
	return strings.ReplaceAll(o.stdout, r.root, "")
}

// TestDamageGivesTheExactResultOrExit3 flips a bit of a stored file, or cuts the file short.
func TestDamageGivesTheExactResultOrExit3(t *testing.T) {
	if testing.Short() {
		t.Skip("it is a random search")
	}
	t.Parallel()
	targets := damageTargets(t)
	for seed := range *damagedCases {
		target := targets[seed%len(targets)]
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r, random := newFaultRig(t), rand.New(rand.NewPCG(uint64(seed), 2))
			r.take(target.origin, target.folder)
			data := r.read(target.file)
			at := random.IntN(len(data))
			// Most of a database is padding.
			for tries := 0; data[at] == 0 && tries < 30; tries++ {
				at = random.IntN(len(data))
			}
			if seed/len(targets)%2 == 0 {
				data[at] ^= 1 << random.IntN(8)
				t.Logf("after a flip in %s at %d", target.file, at)
			} else {
				data = data[:at]
				t.Logf("after cutting %s to %d", target.file, at)
			}
			r.write(target.file, string(data))
			for n, line := range target.commands {
				switch o := r.try("", strings.Fields(line)...); {
				case o.refusal() != "" && o.args[0] == "approve":
					return // The run may have stopped anywhere.
				case o.refusal() != "":
					r.must(os.RemoveAll(r.path("out")))
				case o.status != 0 || r.result(o) != target.want[n]:
					t.Fatalf("want a refusal or\n%s\ngot %s", target.want[n], o)
				}
			}
		})
	}
}
