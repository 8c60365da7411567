package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

func main() {
	if filepath.Base(os.Args[0]) == "tool" {
		scriptedTool()
	} else {
		scriptedAgent()
	}
}

// printLine prints one line of the provider's protocol.
func printLine(fields map[string]any) {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(fields); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

// defaultReports let a scripted agent get through any workflow.
var defaultReports = map[string]string{
	"recognize_workflow": `{"workflow":"build","small":false,"reason":"a new feature"}`,
	"investigate_bug":    `{"diagnosis":"the word is wrong"}`,
	"draft_plan":         defaultPlan,
	"revise_plan":        defaultPlan,
	"review_plan":        `{"concerns":[]}`,
	"build":              `{"summary":"wrote the word"}`,
	"review_work":        `{"criteria":[{"id":"C1","met":true,"evidence":"read it"}],"findings":[],"resolved":[],"commands":[]}`,
	"review_change":      `{"summary":"looks right","findings":[]}`,
	"turn":               `{"answer":"it is done"}`,
	"answer_question":    `{"answer":"it says a word"}`,
}

const defaultPlan = `{"questions":[],"plan":{"summary":"Say the word","exclusions":["no shouting"],
"criteria":[{"id":"C1","text":"the word is right","kind":"check","check":"grep -qx right word.txt"}],
"milestones":[{"id":"M1","objective":"write it","criteria":["C1"]}],"regression":null}}`

// defaultWork makes the first build fail the default plan's check, and the second pass it.
var defaultWork = map[string]string{"build#1": "echo wrong > word.txt", "build": "echo right > word.txt"}

// scriptedAgent is the command provider `scripted`. In the folder $AGENT it looks for
// files named for the dispatch (build#2), else for its stage (build):
//
//	.sh    is run by sh, with its stdout as the provider's and its exit status as ours.
//	       In it, `tool COMMAND` runs a command and reports it as a tool call.
//	.json  is the report. An empty file means no report.
//
// It appends a line on each request to $AGENT/calls, and keeps the prompt in ID.prompt.
func scriptedAgent() {
	if err := serveScript(os.Getenv("AGENT")); err != nil {
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			os.Exit(exit.ExitCode())
		}
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serveScript(dir string) error {
	var request struct {
		Stage, Model, Effort, Session, Prompt string
		Occurrence                            int
	}
	if err := json.NewDecoder(os.Stdin).Decode(&request); err != nil {
		return err
	}
	id := fmt.Sprintf("%s#%d", request.Stage, request.Occurrence)
	find := func(extension string, defaults map[string]string) string {
		for _, name := range []string{id, request.Stage} {
			if text, err := os.ReadFile(filepath.Join(dir, name+extension)); err == nil {
				return string(text)
			}
		}
		return cmp.Or(defaults[id], defaults[request.Stage])
	}
	calls, err := os.OpenFile(filepath.Join(dir, "calls"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	fmt.Fprintf(calls, "%s model=%s effort=%s session=%s\n", id, request.Model, request.Effort, request.Session)
	if err := errors.Join(calls.Close(), os.WriteFile(filepath.Join(dir, id+".prompt"), []byte(request.Prompt), 0o666)); err != nil {
		return err
	}
	printLine(map[string]any{"type": "session", "id": cmp.Or(request.Session, "thread-of-"+id)})
	work := exec.Command("sh", "-c", find(".sh", defaultWork))
	work.Stdout, work.Stderr = os.Stdout, os.Stderr
	if err := work.Run(); err != nil {
		return err
	}
	if report := find(".json", defaultReports); report != "" {
		printLine(map[string]any{"type": "report", "report": json.RawMessage(report)})
	}
	return nil
}

// scriptedTool is the program `tool`: it runs a shell command, and prints the provider's line for it.
func scriptedTool() {
	command := exec.Command("sh", "-c", os.Args[1])
	output, _ := command.CombinedOutput() // The exit status is what it reports.
	printLine(map[string]any{"type": "tool", "command": os.Args[1], "exit_code": command.ProcessState.ExitCode(), "output": string(output)})
}
