package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// apply lays the mounts out in this process's namespace, and returns the folders that took no layer.
func (l layout) apply(confined bool) (unlayered []string, err error) {
	// What is mounted outside later is welcome in isolation, but would be writable in the sandbox.
	propagation := uintptr(unix.MS_SLAVE)
	if confined {
		propagation = unix.MS_PRIVATE
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|propagation, ""); err != nil {
		return nil, fmt.Errorf("take over the mounts: %w", err)
	}
	l = l.withDevices()
	// All sources are taken before any of them is covered.
	trees := make([]int, len(l))
	for n, m := range l {
		if trees[n], err = m.detached(); err != nil && m.Kind == layer {
			unlayered = append(unlayered, m.At)
			if m, err = m.withoutLayer(); err == nil {
				trees[n], err = m.detached()
			}
		}
		if err != nil {
			return nil, fmt.Errorf("prepare %s: %w", m.At, err)
		}
	}
	if confined {
		inert := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NODEV | unix.MOUNT_ATTR_NOSUID}
		if err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, inert); err != nil {
			return nil, fmt.Errorf("make the machine read-only: %w", err)
		}
	}
	for n, m := range l {
		if err := m.attach(trees[n]); err != nil {
			return nil, fmt.Errorf("mount %s: %w", m.At, err)
		}
	}
	for n, m := range l {
		if m.Kind == empty {
			err = errors.Join(err, readOnly(trees[n], "", unix.AT_EMPTY_PATH))
		}
		unix.Close(trees[n])
	}
	return unlayered, err
}

func readOnly(descriptor int, path string, flags uint) error {
	return unix.MountSetattr(descriptor, path, flags, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}

// withDevices adds the harmless devices to a new /dev, since none can be made there.
func (l layout) withDevices() (all layout) {
	for _, m := range l {
		if all = append(all, m); m.Kind == devices {
			for _, path := range Real(below([]string{m.At}, "null", "zero", "full", "random", "urandom", "tty")...) {
				all = append(all, mount{At: path, From: path})
			}
		}
	}
	return all
}

// detached returns the mount, not yet attached anywhere.
func (m mount) detached() (int, error) {
	switch m.Kind {
	case empty, devices:
		return newFileSystem("tmpfs", "mode", "755")
	case processes:
		return newFileSystem("proc")
	case link:
		return -1, nil
	case layer:
		return newLayer(m.At, m.From)
	}
	tree, err := unix.OpenTree(unix.AT_FDCWD, m.From, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	// Root could otherwise change the mode of the machine's own /dev/null.
	if err == nil && (!m.Writable || m.From == os.DevNull) {
		err = readOnly(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE)
	}
	return tree, err
}

// newFileSystem takes its options as names and values, with an empty value for a flag.
func newFileSystem(kind string, options ...string) (int, error) {
	context, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return 0, err
	}
	defer unix.Close(context)
	for ; len(options) > 0 && err == nil; options = options[2:] {
		if options[1] == "" {
			err = unix.FsconfigSetFlag(context, options[0])
		} else {
			err = unix.FsconfigSetString(context, options[0], options[1])
		}
	}
	if err == nil {
		err = unix.FsconfigCreate(context)
	}
	if err != nil {
		return 0, err
	}
	return unix.Fsmount(context, unix.FSMOUNT_CLOEXEC, unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_NODEV)
}

func newLayer(folder, store string) (int, error) {
	changes := filepath.Join(store, "changes")
	if err := os.MkdirAll(changes, 0o755); err != nil {
		return 0, err
	}
	// A volatile layer does not flush the whole disk when it ends, and cannot use a work folder twice.
	work, err := os.MkdirTemp(store, "work")
	if err != nil {
		return 0, err
	}
	options := []string{"userxattr", "", "volatile", ""}
	for name, path := range map[string]string{"lowerdir": folder, "upperdir": changes, "workdir": work} {
		// Named by a descriptor, a folder may have commas and colons in its path.
		file, err := os.Open(path)
		if err != nil {
			return 0, err
		}
		defer file.Close()
		options = append(options, name, "/proc/self/fd/"+strconv.Itoa(int(file.Fd())))
	}
	return newFileSystem("overlay", options...)
}

func (m mount) attach(tree int) error {
	if m.Kind == link {
		return errors.Join(os.MkdirAll(filepath.Dir(m.At), 0o755), os.Symlink(m.From, m.At))
	}
	var status unix.Stat_t
	if err := unix.Fstat(tree, &status); err != nil {
		return err
	}
	if _, err := os.Lstat(m.At); errors.Is(err, fs.ErrNotExist) {
		if m.From == os.DevNull && m.At != m.From {
			return nil // A socket has gone since it was listed.
		}
		if err := makeMountPoint(m.At, status.Mode&unix.S_IFMT == unix.S_IFDIR); err != nil {
			return err
		}
	}
	if err := unix.MoveMount(tree, "", unix.AT_FDCWD, m.At, unix.MOVE_MOUNT_F_EMPTY_PATH); err != nil {
		return err
	}
	switch {
	case m.Kind == devices:
		return populateDev()
	case m.Kind == processes && os.Getuid() == 0:
		return guardKernelSettings()
	}
	return nil
}

func makeMountPoint(path string, folder bool) error {
	if folder {
		return os.MkdirAll(path, 0o755)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, nil, 0o600)
}

func populateDev() error {
	return errors.Join(
		os.Mkdir("/dev/shm", 0o700), os.Chmod("/dev/shm", fs.ModeSticky|0o777),
		os.Mkdir("/dev/pts", 0o755), unix.Mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=0666,mode=620"),
		os.Symlink("pts/ptmx", "/dev/ptmx"), os.Symlink("/proc/self/fd", "/dev/fd"),
		os.Symlink("fd/0", "/dev/stdin"), os.Symlink("fd/1", "/dev/stdout"), os.Symlink("fd/2", "/dev/stderr"),
	)
}

// kernelSettings are the parts of /proc that root can write with no privilege but its id.
func kernelSettings() []string {
	return Real(below([]string{"/proc"}, "sys", "sysrq-trigger", "irq", "bus", "fs", "acpi", "scsi")...)
}

func guardKernelSettings() (err error) {
	for _, path := range kernelSettings() {
		err = errors.Join(err, unix.Mount(path, path, "", unix.MS_BIND|unix.MS_REC, ""), readOnly(unix.AT_FDCWD, path, unix.AT_RECURSIVE))
	}
	return err
}
