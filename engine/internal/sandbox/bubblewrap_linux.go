package sandbox

import (
	"os"
	"os/exec"
	"slices"
)

// raiseBubblewrap is for systems that let only bubblewrap mount in a user namespace, as Ubuntu does.
// It makes no layers, and the online and the offline commands do not see each other's processes.
func (s *site) raiseBubblewrap() error {
	bubblewrap, err := exec.LookPath("bwrap")
	if err != nil {
		return err
	}
	program, err := os.Open(self)
	if err != nil {
		return err
	}
	defer program.Close()
	arguments := []string{"--dev-bind", "/", "/"}
	if s.Confined {
		arguments = []string{"--unshare-pid", "--unshare-ipc", "--die-with-parent", "--ro-bind", "/", "/"}
	}
	mounts, err := s.layout()
	for n := 0; n < len(mounts) && err == nil; n++ {
		if mounts[n].Kind == layer {
			mounts[n], err = mounts[n].withoutLayer()
		}
	}
	if err != nil {
		return err
	}
	if arguments = append(arguments, mounts.arguments()...); s.Confined {
		s.env = s.environment(s.host.caches)
	}
	if os.Geteuid() == 0 {
		arguments = append(arguments, "--cap-drop", "ALL")
	}
	return s.startEach(func(online bool) *exec.Cmd {
		own := slices.Clone(arguments)
		if !online {
			own = append(own, "--unshare-net")
		}
		cmd := exec.Command(bubblewrap, append(own, "/proc/self/fd/3", asSupervisor)...)
		cmd.ExtraFiles = []*os.File{program}
		return cmd
	})
}

func (l layout) arguments() (arguments []string) {
	var last []string
	for _, m := range l {
		switch {
		case m.Kind == empty:
			arguments, last = append(arguments, "--tmpfs", m.At), append(last, "--remount-ro", m.At)
		case m.Kind == link:
			arguments = append(arguments, "--symlink", m.From, m.At)
		case m.Kind == devices:
			arguments = append(arguments, "--dev", m.At)
		case m.Kind == processes:
			arguments = append(arguments, "--proc", m.At)
			for _, path := range kernelSettings() {
				arguments = append(arguments, "--ro-bind", path, path)
			}
		case m.Writable:
			arguments = append(arguments, "--dev-bind", m.From, m.At)
		default:
			arguments = append(arguments, "--ro-bind", m.From, m.At)
		}
	}
	return append(arguments, last...)
}
