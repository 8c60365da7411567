package main

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

// A narrator tells each step of a run as it happens, and keeps the status line.
type narrator struct {
	*app
	out *term.Stream

	mutex sync.Mutex
	// work is the dispatch or check under way, and call the tool call or command that it is running.
	work  string
	began time.Time
	call  string
	usage events.Usage
}

// narratingHost is the host of a run whose steps are shown.
func (a *app) narratingHost(out *term.Stream) engine.Host {
	n := &narrator{app: a, out: out}
	observer := a.quietHost().Observer
	observer.Event, observer.Checked = n.event, n.checked
	observer.Checking = func(check events.Check) { n.begin("check", check.String()) }
	observer.Calling = func(call string) { n.update(func() { n.call = call }) }
	observer.Usage = func(usage events.Usage) { n.update(func() { n.usage = usage }) }
	observer.Notice = func(text string) { out.Printf("%s\n", text) }
	files := observer.Progress
	observer.Progress = func(work string, count int, bytes int64) {
		busy := false
		n.update(func() { busy = n.work != "" })
		if !busy {
			files(work, count, bytes)
		}
	}
	return a.host(observer)
}

// quietHost is the host that shows only warnings, and the progress of long work.
func (a *app) quietHost() engine.Host {
	return a.host(engine.Observer{
		Warning: a.warn,
		Preparing: func(command string) {
			first, _, _ := strings.Cut(command, "\n")
			began := time.Now()
			a.Status(func() string { return fmt.Sprintf("set-up  %s  %s", time.Since(began).Round(time.Second), first) })
		},
		Progress: func(work string, files int, bytes int64) {
			a.Status(func() string { return fmt.Sprintf("%s: %d files, %s", work, files, term.Size(bytes)) })
		},
	})
}

// host is what the engine knows of this process. It names our output files, so that `> run.log` is never taken for an edit.
func (a *app) host(observer engine.Observer) engine.Host {
	return engine.Host{Observer: observer, Outputs: a.Files()}
}

func (n *narrator) update(change func()) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	change()
}

func (n *narrator) begin(work, call string) {
	n.update(func() { n.work, n.call, n.began, n.usage = work, call, time.Now(), events.Usage{} })
	n.Status(n.status)
}

func (n *narrator) end() {
	n.update(func() { n.work = "" })
	n.Status(nil)
}

func (n *narrator) status() string {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	line := fmt.Sprintf("%s  %s", n.work, time.Since(n.began).Round(time.Second))
	if n.usage.Tokens() > 0 {
		line += "  " + n.usage.String()
	}
	call, _, _ := strings.Cut(n.call, "\n")
	return line + "  " + call
}

func (n *narrator) event(event events.Event, state controller.State) {
	n.end()
	decision, _ := event.Data.(*events.DecisionMade)
	// In a live run the person has just been shown the plan.
	if decision != nil && decision.Request != nil && decision.Request.Plan != nil && state.Created.Origin.Kind != events.OriginLive {
		ui.PrintPlan(n.out, decision.Request.Plan, state.Workflow)
	}
	ui.PrintEvent(n.out, event, "")
	if started, ok := event.Data.(*events.DispatchStarted); ok {
		n.begin(string(started.ID()), "")
		if started.Route.Provider == events.ProviderTerminal {
			n.Status(nil) // The terminal is the user's command's now.
		}
	}
}

func (n *narrator) checked(receipt events.Receipt) {
	n.end()
	ui.PrintResult(n.out, "       ", receipt.Result)
}
