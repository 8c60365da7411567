package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/autocode/autocode/engine/internal/sandbox/process"
)

// TestMain lets scripts call this binary as a client and as a server.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) == 4 && os.Args[1] == "dial":
		conn, err := net.Dial(os.Args[2], os.Args[3])
		if err != nil {
			syscall.Exit(1)
		}
		_, _ = io.Copy(os.Stdout, conn)
		syscall.Exit(0)
	case len(os.Args) == 3 && os.Args[1] == "serve":
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil || os.WriteFile(os.Args[2], []byte(listener.Addr().String()), 0o600) != nil {
			syscall.Exit(1)
		}
		greet(listener)
	}
	os.Exit(m.Run())
}

func greet(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		fmt.Fprint(conn, "served")
		conn.Close()
	}
}

// A rig is a machine in small: a home, an original and a workspace, and a box around the last.
type rig struct {
	testing.TB
	root string
	tag  process.Tag
	*Box
}

func newRig(t testing.TB, way way, confined bool) *rig {
	r := &rig{TB: t, root: Real(t.TempDir())[0], tag: process.NewTag()}
	r.write("home/.profile", "", "original/word", "original", "workspace/word", "replayed", "workspace/.autocode/secret", "planted", "scratch/.keep", "")
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	r.Box = &Box{way: way, policy: Policy{
		Workspace: r.root + "/workspace", Originals: []string{r.root + "/original"}, Confined: confined, Reserved: ".autocode", Scratch: r.root + "/scratch",
		Env: []string{"PATH=/usr/bin:/bin:" + filepath.Dir(program), "HOME=" + r.root + "/home", "ROOT=" + r.root, "SELF=" + program},
	}}
	t.Cleanup(func() {
		if err := process.Reap(r.tag); err != nil {
			t.Error(err)
		}
		r.Close()
		_ = exec.Command("chmod", "-R", "u+rwx", r.root).Run() // A layer leaves a folder with no permissions.
	})
	return r
}

// eachWay runs a test in every kind of sandbox that this machine has.
func eachWay(t *testing.T, confined bool, test func(*rig)) {
	t.Parallel()
	for _, way := range ways(confined) {
		t.Run(string(way.kind), func(t *testing.T) {
			t.Parallel()
			if err := way.try(confined); err != nil {
				// Where util-linux can make the namespaces, so must we.
				probe := "unshare -Urmpfn --mount-proc true && { test $(id -u) != 0 || unshare -m true; }"
				if way.kind == Namespaces && exec.Command("sh", "-c", probe).Run() == nil {
					t.Fatal(err)
				}
				t.Skip(err)
			}
			test(newRig(t, way, confined))
		})
	}
}

func (r *rig) write(pathsAndTexts ...string) {
	for ; len(pathsAndTexts) > 0; pathsAndTexts = pathsAndTexts[2:] {
		path := filepath.Join(r.root, pathsAndTexts[0])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(pathsAndTexts[1]), 0o644)); err != nil {
			r.Fatal(err)
		}
	}
}

func (r *rig) spec(script string) process.Spec {
	return process.Spec{Argv: process.Script(script), Dir: r.policy.Workspace, Env: r.policy.Env, Tag: r.tag, Linger: true, Timeout: time.Minute}
}

func (r *rig) expectOf(online bool, script, want string) {
	r.Helper()
	var output, complaints bytes.Buffer
	spec := r.spec(script)
	spec.Stdout, spec.Stderr = &output, &complaints
	if _, err := r.Run(context.Background(), spec, online); err != nil || strings.TrimSpace(output.String()) != want {
		r.Errorf("%s\ngot %q and %v, want %q\n%s", script, &output, err, want, &complaints)
	}
}

func (r *rig) expect(script, want string) {
	r.Helper()
	r.expectOf(false, script, want)
}

func (r *rig) expectAbsent(paths ...string) {
	r.Helper()
	for _, path := range paths {
		if _, err := os.Lstat(filepath.Join(r.root, path)); err == nil {
			r.Errorf("%s was written", path)
		}
	}
}

func bothStrengths(t *testing.T, test func(*rig)) {
	t.Parallel()
	t.Run("isolation", func(t *testing.T) { eachWay(t, false, test) })
	t.Run("sandbox", func(t *testing.T) { eachWay(t, true, test) })
}

func TestTheOriginalShowsTheWorkspace(t *testing.T) {
	bothStrengths(t, func(r *rig) {
		r.write("git/HEAD", "planted")
		r.policy.Hidden = []string{r.root + "/git"}
		r.expect(`cat $ROOT/original/word $ROOT/git/HEAD; touch $ROOT/original/new; ls new; id -u`, fmt.Sprintf("replayednew\n%d", os.Getuid()))
		r.expect(`umount -l $ROOT/original; unshare -Urm umount -l $ROOT/original; cat $ROOT/original/word`, "replayed")
		r.expectAbsent("original/new")
	})
}

func TestAWorkspaceInsideTheOriginal(t *testing.T) {
	bothStrengths(t, func(r *rig) {
		r.write("original/again/word", "replayed")
		r.policy.Workspace = r.root + "/original/again"
		r.expect(`ls ..; cat word ../word; touch new ../lost; ls new`, "again\nreplayednew")
		r.expectAbsent("original/lost")
	})
}

func TestAnAllowedPathShowsThrough(t *testing.T) {
	bothStrengths(t, func(r *rig) {
		r.write("original/data/big/file", "allowed ", "original/data/other", "original", "workspace/data/small", "small ")
		r.policy.Allowed = []string{r.root + "/original/data/big"}
		r.expect(`cd $ROOT/original; cat data/big/file data/other data/small word`, "allowed small replayed")
		r.expectAbsent("workspace/data/big")
	})
}

func TestCommandsEndAsTheyDoOutside(t *testing.T) {
	bothStrengths(t, func(r *rig) {
		for script, want := range map[string]process.Exit{"exit 3": {Code: 3}, "kill -9 $$": {Code: 137}, "exec sleep 600": {Code: 143, TimedOut: true}} {
			spec := r.spec(script)
			if want.TimedOut {
				spec.Timeout = 20 * time.Millisecond
			}
			if exit, err := r.Run(context.Background(), spec, false); exit != want || err != nil {
				r.Errorf("%s: got %+v and %v", script, exit, err)
			}
		}
		r.policy.Env = append(r.policy.Env, "BYTES=\xff")
		r.expect(`echo $BYTES`, "\xff")
		ctx, cancel := context.WithCancel(context.Background())
		spec := r.spec("cat; exec sleep 600")
		spec.Stdin, spec.Stdout = strings.NewReader("\xff"), writer(cancel)
		if _, err := r.Run(ctx, spec, false); !errors.Is(err, context.Canceled) {
			r.Errorf("a cancelled command gave %v", err)
		}
		spec.Argv = []string{"/no/program"}
		if _, err := r.Run(context.Background(), spec, false); !errors.Is(err, os.ErrNotExist) || !strings.Contains(err.Error(), "/no/program") {
			r.Errorf("a missing program gave %v", err)
		}
	})
}

type writer func()

func (w writer) Write(data []byte) (int, error) {
	w()
	return len(data), nil
}

// linger leaves a process that holds a lock on a file, and has shed all that marks it.
const linger = `mkfifo up; env -i setsid flock held sh -c 'echo >up; exec sleep 600' >/dev/null 2>&1 & read x <up; rm up`

func (r *rig) lingers() bool {
	return exec.Command("flock", "-n", r.policy.Workspace+"/held", "true").Run() != nil
}

func TestNothingOutlivesAReaping(t *testing.T) {
	bothStrengths(t, func(r *rig) {
		for range 2 {
			if r.expect(linger, ""); !r.lingers() {
				r.Error("it did not linger")
			}
			if err := process.Reap(r.tag); err != nil {
				r.Fatal(err)
			}
			if r.lingers() {
				r.Error("the lock is still held")
			}
			if left, err := process.Running(r.tag); err != nil || len(left) > 0 {
				r.Errorf("got %v, and %v still run", err, left)
			}
			if !r.site.reaped() {
				r.Error("the box takes its supervisor for alive")
			}
		}
	})
}

func TestNothingOutlivesTheSandbox(t *testing.T) {
	eachWay(t, true, func(r *rig) {
		r.expect(linger, "")
		r.Close()
		if err := exec.Command("flock", "-w", "30", r.policy.Workspace+"/held", "true").Run(); err != nil {
			r.Error("it still runs")
		}
	})
}

func TestWritesStayInside(t *testing.T) {
	eachWay(t, true, func(r *rig) {
		r.write("home/.npm/kept", "", "data/file", "")
		r.policy.Allowed = []string{r.root + "/data"}
		r.expect(`mount -o remount,rw $ROOT; touch $ROOT/new $ROOT/home/new $ROOT/data/new .autocode/new $ROOT/original/.autocode/new
			mv .autocode moved; cat .autocode/secret; mkdir -p ~/.npm ~/.cache && touch ~/.npm/new ~/.cache/new new $TMPDIR/new /dev/shm/new && echo wrote`, "wrote")
		r.expectAbsent("new", "home/new", "home/.npm/new", "home/.cache", "data/new", "workspace/.autocode/new", "workspace/moved")
		r.expect(`test -w /proc/sys/kernel/core_pattern || test -w /etc || find /dev -type b`, "")
		if err := process.Reap(r.tag); err != nil {
			r.Fatal(err)
		}
		r.expect(`ls ~/.npm/new >/dev/null && echo cached`, "cached")
	})
}

func TestEverythingInsideTheHomeFolder(t *testing.T) {
	eachWay(t, true, func(r *rig) {
		r.policy.Env = append(r.policy.Env, "HOME="+r.root)
		r.expect(`touch $ROOT/outside new; cat $ROOT/original/word; ls $ROOT/original/new >/dev/null && echo !`, "replayed!")
		r.expectAbsent("outside", "original/new")
	})
}

func TestCredentialsCannotBeRead(t *testing.T) {
	eachWay(t, true, func(r *rig) {
		r.write("home/.ssh/id", "planted", "home/.netrc", "planted", "home/.config/gh/hosts.yml", "planted", "dotfiles/aws/credentials", "planted",
			"cloud.json", "planted", "home/.kube/config", "allowed", "home/.npmrc", "registry=https://me:planted@registry.example/\n//registry.example/:_authToken=planted\n")
		if err := os.Symlink(r.root+"/dotfiles/aws", r.root+"/home/.aws"); err != nil {
			r.Fatal(err)
		}
		r.policy.Env = append(r.policy.Env, "GOOGLE_APPLICATION_CREDENTIALS="+r.root+"/cloud.json")
		r.policy.Allowed = []string{r.root + "/home/.kube/config"}
		r.expect(`grep -rs planted $ROOT; cat ~/.aws/credentials ~/.npmrc ~/.kube/config`, "registry=https://registry.example/\nallowed")
	})
}

func TestOnlyToolChainsAreSeenOfTheHomeFolder(t *testing.T) {
	eachWay(t, true, func(r *rig) {
		r.write("home/notes.txt", "planted", "home/code/app/.env", "planted", "home/code/app/bin/own", "", "home/code/app/lib/code", "planted",
			"home/.local/share/diary", "planted", "neighbour/.git/config", "planted", "dotfiles/npmrc", "fund=false\n", "dotfiles/other", "planted",
			"home/.rustup/settings.toml", "rustup ", "home/sdk/x/bin/x", "", "home/sdk/x/lib/data", "sdk ", "disk/nvm/alias", "nvm ",
			"home/apps/tool/bin/tool", "#!/bin/sh\ncat ~/apps/tool/lib/data", "home/apps/tool/lib/data", "linked ", "home/.local/bin/.keep", "")
		home := r.root + "/home"
		if err := errors.Join(os.Chmod(home+"/apps/tool/bin/tool", 0o755), os.Symlink("../../apps/tool/bin/tool", home+"/.local/bin/tool"),
			os.Symlink(r.root+"/disk/nvm", home+"/.nvm"), os.Symlink(r.root+"/dotfiles/npmrc", home+"/.npmrc")); err != nil {
			r.Fatal(err)
		}
		r.policy.Env = append(r.policy.Env, "PATH=/usr/bin:/bin:"+home+"/sdk/x/bin:"+home+"/.local/bin:"+home+"/code/app/bin:"+home)
		for range 2 {
			r.expect(`grep -Rs planted $ROOT; ls ~/notes.txt; cat ~/.rustup/settings.toml ~/sdk/x/lib/data ~/.nvm/alias; tool; cat ~/.npmrc; ls ~/code/app/bin
				mv ~/sdk ~/moved$$; ln -s /etc ~/sdk`, "rustup sdk nvm linked fund=false\nown")
			r.Close()
		}
	})
}

func TestOnlyTheSystemIsSeenOfTheMachine(t *testing.T) {
	eachWay(t, true, func(r *rig) {
		r.expect(`find /home /root /srv /mnt /var/log -type f | grep -v "$ROOT\|$(dirname $SELF)"; test -s /etc/passwd && echo system`, "system")
	})
}

func TestListenersOutsideCannotBeReached(t *testing.T) {
	eachWay(t, true, func(r *rig) {
		var dials []string
		for _, address := range [][2]string{{"tcp", "127.0.0.1:0"}, {"unix", r.root + "/s"}, {"unix", "@" + string(r.tag)}} {
			listener, err := net.Listen(address[0], address[1])
			if err != nil {
				r.Fatal(err)
			}
			defer listener.Close()
			go greet(listener)
			dials = append(dials, fmt.Sprintf("$SELF dial %s %s", address[0], listener.Addr()))
		}
		r.expectOf(true, dials[0]+";"+dials[1], "served")
		r.expect(strings.Join(dials, ";"), "")
		r.Close()
		r.policy.Network = true
		r.expect(dials[0], "served")
	})
}

func TestAServerOfTheSetUpServesTheChecks(t *testing.T) {
	eachWay(t, true, func(r *rig) {
		r.expectOf(true, `mkfifo early late go; $SELF serve early & cat early >address; (read x <go; exec $SELF serve late) &`, "")
		r.expect(`$SELF dial tcp $(cat address)`, "served")
		r.expect(`echo >go; at=$(cat late); until $SELF dial tcp $at; do sleep 0.05; done`, "served")
		r.expect(`mkfifo own; $SELF serve own & $SELF dial tcp $(cat own)`, "served")
	})
}

func TestTheCanaryNoticesMissingWalls(t *testing.T) {
	t.Parallel()
	none := way{raise: func(s *site) error {
		return s.startEach(func(bool) *exec.Cmd { return exec.Command(self, asSupervisor) })
	}}
	for _, confined := range []bool{false, true} {
		if err := none.try(confined); err == nil || !strings.Contains(err.Error(), "the canary") {
			t.Errorf("got %v", err)
		}
	}
}

// Root and other users take different paths through the kernel, so root runs the tests again as nobody.
func TestAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 || testing.Short() {
		t.Skip("it takes root, and time")
	}
	t.Parallel()
	dir := t.TempDir()
	program, err := os.ReadFile(self)
	if err := errors.Join(err, os.Chmod(filepath.Dir(dir), 0o755), os.Chmod(dir, 0o755)); err != nil {
		t.Fatal(err)
	}
	// A file that a concurrent fork holds open for writing cannot be run.
	syscall.ForkLock.RLock()
	err = os.WriteFile(dir+"/test", program, 0o755)
	syscall.ForkLock.RUnlock()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(dir + "/test")
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	if output, err := cmd.CombinedOutput(); errors.Is(err, os.ErrPermission) {
		t.Skip("another user cannot reach the temporary folder")
	} else if err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

// BenchmarkRound is a round of three checks that do nothing, with its reaping.
func BenchmarkRound(b *testing.B) {
	for _, name := range []string{"bare", "isolation", "sandbox"} {
		b.Run(name, func(b *testing.B) {
			way, err := chosenWay(name == "sandbox")
			if err != nil {
				b.Skip(err)
			}
			r := newRig(b, way, name == "sandbox")
			for b.Loop() {
				for range 3 {
					if name == "bare" {
						_, err = process.Run(b.Context(), r.spec("true"))
					} else {
						_, err = r.Run(b.Context(), r.spec("true"), false)
					}
					if err != nil {
						b.Fatal(err)
					}
				}
				if err := process.Reap(r.tag); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
