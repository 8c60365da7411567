package session

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

// These files in a session's folder spare `runs` and `log` its journal. Each is good while its stamp is.
const (
	summaryFile = "summary"
	turnsFile   = "summary-turns"
	// summaryVersion begins each stamp, and changes with what those files hold.
	summaryVersion = "3;"
)

// abandonedAfter is how long a turn that never ended still counts as open.
const abandonedAfter = 24 * time.Hour

// Summary is what a list of sessions says of one.
type Summary struct {
	// Stamp is that of the files from which it was made.
	Stamp        string
	Agent, Brief string
	Status       history.Status
	// Created and Active are the times of its first and its latest event.
	Created, Active time.Time
	// Order places its latest change or turn, and Dispatches counts the turns that it has begun.
	Order      events.Order
	Dispatches int
	// Target is what it reversed or restored, if it is one of AutoCode's own.
	Target history.Position
	// Size is that of its own files. Its payloads are shared.
	Size int64
	// Turns is set only if it was asked for.
	Turns []history.Turn `json:"-"`
}

// Open reports whether the session's agent may be at work.
func (s Summary) Open() bool {
	return s.Status == history.Running && time.Since(s.Active) < abandonedAfter
}

// keptTurns holds a session's turns, of which the first Final will never change.
type keptTurns struct {
	Stamp string
	Final int
	Turns []history.Turn
}

// stampOf changes whenever the session's journal or its logs do.
func stampOf(dir string) (stamp string) {
	add := func(info fs.FileInfo, err error) {
		if err == nil {
			stamp += fmt.Sprintf("%s %d %d;", info.Name(), info.Size(), info.ModTime().UnixNano())
		}
	}
	for _, log := range turnlog.Logs(dir) {
		add(log.Stat())
	}
	return summaryVersion + stamp + journal.Stamp(dir)
}

// Summarize describes the session in dir, with its turns if they are wanted.
func Summarize(ctx context.Context, dir string, withTurns bool) (summary Summary, err error) {
	stamp := stampOf(dir)
	var kept keptTurns
	if withTurns {
		if sealed.Load(filepath.Join(dir, turnsFile), &kept); !strings.HasPrefix(kept.Stamp, summaryVersion) {
			kept = keptTurns{}
		}
	}
	if sealed.Load(filepath.Join(dir, summaryFile), &summary) && summary.Stamp == stamp && (!withTurns || kept.Stamp == stamp) {
		summary.Turns = kept.Turns
		return summary, nil
	}
	saved, err := history.Open(dir)
	if err != nil {
		return Summary{}, err
	}
	defer saved.Close()
	standing, err := saved.Standing()
	if err != nil {
		return Summary{}, err
	} else if standing.Mismatch != nil {
		return Summary{}, standing.Mismatch
	}
	all := saved.Events()
	summary = Summary{
		Stamp: stamp, Agent: standing.State.Roles[events.RoleBuilder].Provider, Brief: fmt.Sprintf("%.2000s", saved.Created().Brief),
		Status: standing.Status, Created: all[0].At, Active: all[len(all)-1].At, Size: fsutil.FolderSize(dir),
	}
	summary.Order, summary.Dispatches = events.OrderAt(summary.Active), standing.State.Dispatches
	for _, event := range all {
		if activity, _ := event.Activity(); activity.Notes != nil {
			summary.Order, summary.Target = max(summary.Order, activity.Notes.Order), history.TargetOf(activity.Notes.Operation)
		}
	}
	_ = sealed.Save(filepath.Join(dir, summaryFile), summary) // A store that cannot be written is only slower to read.
	if !withTurns {
		return summary, nil
	}
	later, err := saved.Turns(ctx, kept.Final)
	if err != nil {
		return Summary{}, err
	}
	kept = keptTurns{Stamp: stamp, Turns: append(kept.Turns[:kept.Final], later...)}
	for _, event := range all[:saved.Journalled()] {
		if _, ends := event.Activity(); ends {
			kept.Final++
		}
	}
	_ = sealed.Save(filepath.Join(dir, turnsFile), kept)
	summary.Turns = kept.Turns
	return summary, nil
}
