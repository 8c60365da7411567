package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
)

func completionCommand() command {
	return command{
		name: "completion", args: "SHELL", least: 1, most: 1,
		summary: "Print the completion script for bash, zsh or fish",
		// The bash of macOS reads nothing from `source <(...)`.
		example: "eval \"$(autocode completion bash)\"\nsource <(autocode completion zsh)\nautocode completion fish | source",
		declare: func(*pflag.FlagSet) action {
			return func(_ context.Context, a *app, args []string) error {
				write, known := map[string]func([]completion) string{"bash": bashScript, "zsh": zshScript, "fish": fishScript}[args[0]]
				if !known {
					return usagef("there is no completion for %q; choose bash, zsh or fish", args[0])
				}
				script := write(completions())
				a.answer(struct {
					Script string `json:"script"`
				}{script}, func(out *term.Stream) { out.Printf("%s", term.Safe(script)) })
				return nil
			}
		},
	}
}

// A completion lists the words that may follow a command. Where none fits, each shell offers files.
type completion struct {
	// command is empty at the start of the line.
	command string
	words   []string
}

// flagValues are the values of the flags that take one of a few.
var flagValues = []completion{
	{"--workflow", []string{"build", "bugfix", "direct", "review", "discuss"}},
	{"--provider", engine.BuiltinProviders()},
}

func completions() []completion {
	all := []completion{{"", []string{"journal"}}, {"journal", nil}}
	for _, c := range commands() {
		if sub, ok := strings.CutPrefix(c.name, "journal "); ok {
			all[1].words = append(all[1].words, sub)
		} else {
			all[0].words = append(all[0].words, c.name)
		}
		own := completion{command: c.name}
		if c.name == "completion" {
			own.words = []string{"bash", "zsh", "fish"}
		}
		flags, _ := c.flags(new(bool))
		flags.VisitAll(func(flag *pflag.Flag) { own.words = append(own.words, "--"+flag.Name) })
		all = append(all, own)
	}
	return all
}

// cases is the part that bash and zsh share: it sets $offered from $command and $previous.
func cases(all []completion) string {
	var text strings.Builder
	for _, on := range []struct {
		variable string
		list     []completion
	}{{"command", all}, {"previous", flagValues}} {
		fmt.Fprintf(&text, "  case $%s in\n", on.variable)
		for _, c := range on.list {
			fmt.Fprintf(&text, "    '%s') offered='%s' ;;\n", c.command, strings.Join(c.words, " "))
		}
		text.WriteString("  esac\n")
	}
	return text.String()
}

func bashScript(all []completion) string {
	return `_autocode() {
  local command= offered= current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]}
  ((COMP_CWORD > 1)) && command=${COMP_WORDS[1]}
  [[ $command == journal ]] && ((COMP_CWORD > 2)) && command="journal ${COMP_WORDS[2]}"
` + cases(all) + `  [[ $offered == --* && $current != -* ]] && offered=
  COMPREPLY=($(compgen -W "$offered" -- "$current"))
}
complete -o default -F _autocode autocode
`
}

func zshScript(all []completion) string {
	return `#compdef autocode
_autocode() {
  local command= offered= previous=${words[CURRENT-1]}
  ((CURRENT > 2)) && command=${words[2]}
  [[ $command == journal ]] && ((CURRENT > 3)) && command="journal ${words[3]}"
` + cases(all) + `  [[ $offered == --* && ${words[CURRENT]} != -* ]] && offered=
  compadd -- ${=offered} || _files
}
if [[ ${funcstack[1]} == _autocode ]]; then
  _autocode
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i; }
  compdef _autocode autocode
fi
`
}

func fishScript(all []completion) string {
	var text strings.Builder
	text.WriteString(`function __autocode_after
  set -l typed (commandline -opc) '' ''
  set -l command $typed[2]
  test "$command" = journal -a -n "$typed[3]"; and set command "journal $typed[3]"
  test "$command" = "$argv[1]"
end
`)
	for _, c := range all {
		for _, word := range c.words {
			offer := "-f -a " + word
			if name, isFlag := strings.CutPrefix(word, "--"); isFlag {
				offer = "-l " + name
			}
			for _, flag := range flagValues {
				if flag.command == word {
					offer += " -x -a '" + strings.Join(flag.words, " ") + "'"
				}
			}
			fmt.Fprintf(&text, "complete -c autocode -n \"__autocode_after '%s'\" %s\n", c.command, offer)
		}
	}
	return text.String()
}
