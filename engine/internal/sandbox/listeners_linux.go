package sandbox

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"strings"

	"github.com/autocode/autocode/engine/internal/sandbox/process"
)

// listeners returns the machine's listening TCP sockets, by the names that /proc/PID/fd gives them.
func listeners() map[string]netip.AddrPort {
	const local, state, inode, listening = 1, 3, 9, "0A"
	found := map[string]netip.AddrPort{}
	for _, name := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, _ := os.ReadFile(name) // A machine need not have IPv6.
		for line := range strings.Lines(string(table)) {
			if fields := strings.Fields(line); len(fields) > inode && fields[state] == listening {
				found["socket:["+fields[inode]+"]"] = parseAddress(fields[local])
			}
		}
	}
	return found
}

// parseAddress reads the kernel's form: words of 32 bits in the machine's byte order, and a port, all in hexadecimal.
func parseAddress(text string) netip.AddrPort {
	words, portText, _ := strings.Cut(text, ":")
	var raw []byte
	for ; len(words) >= 8; words = words[8:] {
		word, _ := strconv.ParseUint(words[:8], 16, 32)
		raw = binary.NativeEndian.AppendUint32(raw, uint32(word))
	}
	address, _ := netip.AddrFromSlice(raw)
	port, _ := strconv.ParseUint(portText, 16, 16)
	return netip.AddrPortFrom(address.Unmap(), uint16(port))
}

// socketsOf returns the names of what the tag's processes have open.
func socketsOf(tag process.Tag) map[string]bool {
	open := map[string]bool{}
	pids, _ := process.Running(tag) // What cannot be seen is not bridged.
	for _, pid := range pids {
		folder := fmt.Sprintf("/proc/%d/fd/", pid)
		descriptors, _ := os.ReadDir(folder)
		for _, descriptor := range descriptors {
			if name, err := os.Readlink(folder + descriptor.Name()); err == nil {
				open[name] = true
			}
		}
	}
	return open
}
