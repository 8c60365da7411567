package process

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestMain lets scripts call this binary as setsid(1), which macOS lacks.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "setsid" {
		_, _ = syscall.Setsid()
		panic(syscall.Exec(os.Args[2], os.Args[2:], os.Environ()))
	}
	os.Exit(m.Run())
}

// sleeper prints its id once it is where it wants to be.
const sleeper = `/bin/sh -c 'echo $$; exec sleep 600'`

func shell(t testing.TB, script string) Spec {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	spec := Spec{Argv: []string{"/bin/sh", "-c", script}, Env: []string{"PATH=" + os.Getenv("PATH"), "SELF=" + self}, Tag: NewTag()}
	t.Cleanup(func() { _ = Reap(spec.Tag) })
	return spec
}

func alive(pid int) bool {
	e, ok := lookUp(pid)
	return ok && !e.dead
}

// start runs a script up to the process id that it prints. The script goes on past a read when finish is called.
func start(ctx context.Context, t *testing.T, spec Spec) (pid int, finish func() (Exit, error)) {
	t.Helper()
	stdin, input := io.Pipe()
	output, stdout := io.Pipe()
	spec.Stdin, spec.Stdout = stdin, stdout
	var exit Exit
	done := make(chan error, 1)
	go func() {
		var err error
		exit, err = Run(ctx, spec)
		stdout.Close()
		done <- err
	}()
	line, _ := bufio.NewReader(output).ReadString('\n')
	pid, _ = strconv.Atoi(strings.TrimSpace(line))
	if !alive(pid) {
		t.Fatalf("the script printed %q, which is no running process", line)
	}
	return pid, func() (Exit, error) {
		input.Close()
		err := <-done
		return exit, err
	}
}

func TestStreamsAndExit(t *testing.T) {
	t.Setenv("NOT_PASSED", "x")
	t.Setenv(tagsVariable, "outer")
	var both bytes.Buffer
	spec := shell(t, `cat; echo "$PWD$NOT_PASSED" >&2; echo "$`+tagsVariable+`"; exit 3`)
	spec.Dir, spec.Stdin, spec.Stdout, spec.Stderr = t.TempDir(), strings.NewReader("input\n"), &both, &both
	exit, err := Run(t.Context(), spec)
	if want := fmt.Sprintf("input\n%s\nouter %s ", spec.Dir, spec.Tag); exit != (Exit{Code: 3}) || err != nil || !strings.HasPrefix(both.String(), want) {
		t.Errorf("got %+v, %v and %q, want %q", exit, err, &both, want)
	}
	spec = shell(t, "kill -9 $$")
	spec.Stdin = bytes.NewReader(make([]byte, 1<<20)) // Never read.
	if exit, err := Run(t.Context(), spec); exit.Code != 137 || err != nil {
		t.Errorf("got %+v and %v", exit, err)
	}
}

func TestWhatCannotStart(t *testing.T) {
	for want, spec := range map[string]Spec{
		"a tag":         {Argv: []string{"true"}},
		"/no/program":   {Argv: []string{"/no/program"}, Tag: NewTag(), Stdin: strings.NewReader(""), Stdout: io.Discard},
		"/no/directory": {Argv: []string{"true"}, Tag: NewTag(), Dir: "/no/directory"},
	} {
		if _, err := Run(t.Context(), spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDescendantsEnd(t *testing.T) {
	for name, script := range map[string]string{
		"child":                sleeper + " &",
		"cleared orphan":       "(env -i " + sleeper + " &);",
		"detached orphan":      `("$SELF" setsid ` + sleeper + " &);",
		"detached and cleared": `(env -i "$SELF" setsid ` + sleeper + " &);",
	} {
		for _, by := range []string{"exit", "cancellation", "reaping"} {
			t.Run(name+"/"+by, func(t *testing.T) {
				if runtime.GOOS != "linux" && (name == "detached and cleared" || name == "cleared orphan" && by == "reaping") {
					t.Skip("only Linux keeps a mark outside the environment")
				}
				t.Parallel()
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				spec := shell(t, script+" read finish")
				spec.Linger = by != "exit"
				pid, finish := start(ctx, t, spec)
				if by == "cancellation" {
					cancel()
					for alive(pid) {
						time.Sleep(time.Millisecond)
					}
				}
				if _, err := finish(); !errors.Is(err, ctx.Err()) {
					t.Errorf("got %v, want %v", err, ctx.Err())
				}
				if by == "reaping" {
					if !alive(pid) {
						t.Error("it did not linger")
					}
					if err := Reap(spec.Tag); err != nil {
						t.Error(err)
					}
				}
				if alive(pid) {
					t.Error("it still runs")
				}
			})
		}
	}
}

func TestTermThenKill(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	spec := shell(t, `trap 'echo >asked' TERM; echo $$; while :; do sleep 1 & wait; done`)
	spec.Dir = dir
	ctx, cancel := context.WithCancel(t.Context())
	_, finish := start(ctx, t, spec)
	cancel()
	exit, _ := finish()
	if _, err := os.Stat(dir + "/asked"); exit.Code != 137 || err != nil {
		t.Errorf("got %+v and %v", exit, err)
	}
}

func TestTimeout(t *testing.T) {
	spec := shell(t, "sleep 600")
	spec.Timeout, spec.Stdout = 20*time.Millisecond, io.Discard
	if exit, err := Run(t.Context(), spec); !exit.TimedOut || exit.Code <= 128 || err != nil {
		t.Errorf("got %+v and %v", exit, err)
	}
}

func TestOthersAreLeftAlone(t *testing.T) {
	first, second := shell(t, `("$SELF" setsid `+sleeper+" &); read finish"), shell(t, `("$SELF" setsid `+sleeper+" &); read finish")
	second.Tag = first.Tag
	_, finishFirst := start(t.Context(), t, first)
	other, finishSecond := start(t.Context(), t, second)
	plain := exec.CommandContext(t.Context(), "sleep", "600")
	if err := plain.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = plain.Wait() })
	_, err := finishFirst()
	(identity{pid: other, started: 1}).signal(syscall.SIGKILL) // An earlier process with the same id.
	if err = errors.Join(err, Reap(NewTag()), Reap("")); err != nil || !alive(other) || !alive(plain.Process.Pid) {
		t.Errorf("got %v; the other run lives: %t", err, alive(other))
	}
	if _, err := finishSecond(); err != nil {
		t.Error(err)
	}
}

func TestAnOuterTagReachesANestedRun(t *testing.T) {
	outer := NewTag()
	t.Setenv(tagsVariable, string(outer))
	pid, finish := start(t.Context(), t, shell(t, "echo $$; read finish"))
	if err := Reap(outer); err != nil || alive(pid) {
		t.Errorf("got %v; it lives: %t", err, alive(pid))
	}
	if exit, _ := finish(); exit.Code != 143 {
		t.Errorf("got %+v", exit)
	}
}

type sink func([]byte) (int, error)

func (s sink) Write(data []byte) (int, error) { return s(data) }

func TestASlowSinkLosesNothing(t *testing.T) {
	total := 0
	spec := shell(t, "sleep 600 & head -c 300000 /dev/zero")
	spec.Linger, spec.Stdout = true, sink(func(data []byte) (int, error) {
		time.Sleep(5 * time.Millisecond)
		total += len(data)
		return len(data), nil
	})
	if _, err := Run(t.Context(), spec); err != nil || total != 300000 {
		t.Errorf("got %d bytes and %v", total, err)
	}
	spec.Stdout = sink(func([]byte) (int, error) { return 0, syscall.ENOSPC })
	if _, err := Run(t.Context(), spec); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("a broken sink gave %v", err)
	}
}

func TestADescendantThatKeepsPrintingLingers(t *testing.T) {
	spec := shell(t, "yes >&2 & echo $!")
	var stdout bytes.Buffer
	spec.Linger, spec.Stdout, spec.Stderr = true, &stdout, io.Discard
	_, err := Run(t.Context(), spec)
	time.Sleep(20 * time.Millisecond) // Time to meet a closed pipe.
	if pid, _ := strconv.Atoi(strings.TrimSpace(stdout.String())); err != nil || !alive(pid) {
		t.Errorf("got %v and %q", err, &stdout)
	}
}

func BenchmarkRun(b *testing.B) {
	spec := shell(b, "true")
	spec.Stdout = io.Discard
	b.Run("process", func(b *testing.B) {
		for b.Loop() {
			if _, err := Run(b.Context(), spec); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("exec", func(b *testing.B) {
		for b.Loop() {
			cmd := exec.Command(spec.Argv[0], spec.Argv[1:]...)
			cmd.Env, cmd.Stdout = spec.Env, spec.Stdout
			if err := cmd.Run(); err != nil {
				b.Fatal(err)
			}
		}
	})
}
