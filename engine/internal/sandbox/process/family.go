package process

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// grace is the time between TERM and KILL.
	grace = 2 * time.Second
	// patience is how long a killed process may take to go.
	patience = 5 * time.Second
)

// identity tells a process from a later one with its id.
type identity struct {
	pid int
	// started is in the system's own unit.
	started uint64
}

// entry is a row in the system's table of processes.
type entry struct {
	identity
	parent, session int
	dead            bool
}

// family is the processes that one label stands for.
type family struct {
	label label
	// leader is the command itself. It is zero in a Reap.
	leader identity
	// session is the leader's until it is seen empty, after which its number may be reused.
	session int
	// known keeps the members that were found through a parent that has since died.
	known map[identity]bool
	// guests share a session that is not theirs, so it says nothing about who belongs.
	guests bool
}

// adopt marks a command that has just started. The caller must not have waited for it yet.
func adopt(pid int, label label) *family {
	mark(pid, label)
	leader, _ := lookUp(pid)
	leader.pid = pid
	return &family{label: label, leader: leader.identity, session: pid, known: map[identity]bool{}}
}

// Reap ends whatever still runs under tag, whichever process started it.
func Reap(tag Tag) error {
	if tag == "" {
		return nil
	}
	return (&family{label: label{tag: tag}, known: map[identity]bool{}}).end()
}

// Running returns the ids of the processes that [Reap] would end.
func Running(tag Tag) (pids []int, err error) {
	members, err := (&family{label: label{tag: tag}}).members()
	for _, member := range members {
		pids = append(pids, member.pid)
	}
	return pids, err
}

// ReapGuests is like [Reap] for a command that got its tag from [Tag.AddTo], and so ran in the
// user's own session. It spares the rest of that session, and this process and its ancestors.
func ReapGuests(tag Tag) error {
	return (&family{label: label{tag: tag}, known: map[identity]bool{}, guests: true}).end()
}

// end sends TERM to every member, and KILL to those that outlast the grace.
func (f *family) end() error {
	began := time.Now()
	asked, denied := map[identity]bool{}, map[identity]bool{}
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		members, err := f.members()
		if err != nil {
			return fmt.Errorf("cannot list the running processes: %w", err)
		}
		waiting := false
		for _, member := range members {
			switch {
			case time.Since(began) > grace:
				denied[member] = member.signal(syscall.SIGKILL)
			case !asked[member]:
				// A stopped process acts on TERM only once it continues.
				asked[member], denied[member] = true, member.signal(syscall.SIGTERM, syscall.SIGCONT)
			}
			waiting = waiting || !denied[member]
		}
		if len(members) == 0 {
			return nil
		}
		if !waiting || time.Since(began) > grace+patience {
			return fmt.Errorf("process %d, which an earlier command started, cannot be ended; end it yourself and try again", members[0].pid)
		}
		time.Sleep(pause)
	}
}

// members returns the family's living processes.
func (f *family) members() ([]identity, error) {
	table, err := snapshot(f.guests)
	if err != nil {
		return nil, err
	}
	if f.guests {
		table = withoutAncestry(table, os.Getpid())
	}
	var holders map[int]bool
	if needsTagFile && f.label.command == "" && !f.guests {
		holders = f.label.tag.holders()
	}
	var found []entry
	children, sessions := map[int][]entry{}, map[int][]entry{}
	for _, e := range table {
		if e.pid == f.session && e.identity != f.leader {
			f.session = 0
		}
		if e.dead || e.started < f.leader.started {
			continue
		}
		if children[e.parent] = append(children[e.parent], e); !f.guests {
			sessions[e.session] = append(sessions[e.session], e)
		}
		if f.known[e.identity] || holders[e.pid] || carries(e.pid, f.label) {
			found = append(found, e)
		}
	}
	if len(sessions[f.session]) == 0 {
		f.session = 0
	}
	found = append(found, sessions[f.session]...)
	var members []identity
	seen := map[identity]bool{}
	for i := 0; i < len(found); i++ {
		if e := found[i]; !seen[e.identity] {
			seen[e.identity], members = true, append(members, e.identity)
			found = append(append(found, children[e.pid]...), sessions[e.session]...)
			delete(sessions, e.session)
		}
	}
	f.known = seen
	return members, nil
}

func withoutAncestry(table []entry, pid int) []entry {
	at := slices.IndexFunc(table, func(e entry) bool { return e.pid == pid })
	if at < 0 {
		return table
	}
	parent := table[at].parent
	return withoutAncestry(slices.Delete(table, at, at+1), parent)
}

// snapshot lists the processes that could descend from a command: those in a session, and in ours only if asked.
func snapshot(oursToo bool) ([]entry, error) {
	var table []entry
	ours, seen := sessionOf(0), map[int]bool{}
	// A process may fork and exit between the listing and its look-up, so list again after a death.
	for again, round := true, 0; again && round < 8; round++ {
		pids, err := listPIDs()
		if err != nil {
			return nil, err
		}
		again = false
		for _, pid := range pids {
			if seen[pid] {
				continue
			}
			seen[pid] = true
			if session := sessionOf(pid); !oursToo && (session == 0 || session == ours) {
				continue
			}
			e, ok := lookUp(pid)
			if ok && (oursToo || e.session > 0) {
				table = append(table, e)
			}
			again = again || !ok || e.dead
		}
	}
	return table, nil
}

// signal signals the process unless its id has passed to another, and reports whether that was denied.
func (id identity) signal(signals ...syscall.Signal) (denied bool) {
	// Where the system has process handles, this one pins the process that is verified next.
	handle, err := os.FindProcess(id.pid)
	if err != nil {
		return false
	}
	defer handle.Release() //nolint:errcheck // Nothing depends on it.
	if now, ok := lookUp(id.pid); !ok || now.identity != id {
		return false
	}
	for _, signal := range signals {
		denied = denied || errors.Is(handle.Signal(signal), syscall.EPERM)
	}
	return denied
}

// sessionOf returns -1 if the process has gone.
func sessionOf(pid int) int {
	session, err := unix.Getsid(pid)
	if err != nil {
		return -1
	}
	return session
}
