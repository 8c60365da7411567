package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Command is one simple command of a command line.
type Command struct {
	// Args are its words without their quotes. A word that only the shell could work out is [Unknown].
	Args []string
	// Partial are the same words with [Unknown] in the place of each expansion, so that the rest of them can be read.
	Partial []string
	// Dir is where an earlier `cd` has led, relative to where the line started, or absolute.
	Dir string
	// Writes are the files to which its output is redirected.
	Writes []string
	// Input are the files that it gets as its standard input, by a redirection or from `cat`, written as in Partial.
	Input []string
	// Captured says that its output goes to another command, or into a word.
	Captured bool
	// Over are the items of the innermost `for` around it, written as in Partial.
	Over []string
}

// Unknown stands for a word that holds a variable or another expansion.
const Unknown = "\x00"

// Commands lists the simple commands of a line in the order in which they are written, those inside
// substitutions included. A line that cannot be parsed is one unknown command.
func Commands(line string) (commands []Command) {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(Unwrap(line)), "")
	if err != nil {
		return []Command{{Args: []string{Unknown}, Dir: "."}}
	}
	dir := "."
	var around []syntax.Node
	syntax.Walk(parsed, func(node syntax.Node) bool {
		if node == nil {
			around = around[:len(around)-1]
			return true
		}
		around = append(around, node)
		statement, ok := node.(*syntax.Stmt)
		if !ok {
			return true
		}
		command := Command{Dir: dir, Writes: redirected(statement), Input: input(around)}
		command.Captured, command.Over = surroundings(around)
		if call, ok := statement.Cmd.(*syntax.CallExpr); ok {
			for _, word := range call.Args {
				command.Args = append(command.Args, plainWord(word.Parts))
				command.Partial = append(command.Partial, partialWord(word.Parts))
			}
		}
		if len(command.Args)+len(command.Writes) > 0 {
			commands = append(commands, command)
		}
		if len(command.Args) == 2 && command.Args[0] == "cd" {
			dir = command.locate(command.Args[1])
		}
		return true
	})
	return commands
}

// surroundings is given a statement after the nodes that it lies in, the outermost first.
func surroundings(nodes []syntax.Node) (captured bool, over []string) {
	for n, node := range nodes {
		switch node := node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			captured = true
		case *syntax.BinaryCmd:
			captured = captured || (node.Op == syntax.Pipe || node.Op == syntax.PipeAll) && nodes[n+1] == node.X
		case *syntax.ForClause:
			if items, ok := node.Loop.(*syntax.WordIter); ok {
				over = nil
				for _, item := range items.Items {
					over = append(over, partialWord(item.Parts))
				}
			}
		}
	}
	return captured, over
}

// input is given a statement as surroundings is.
func input(nodes []syntax.Node) []string {
	for n, node := range slices.Backward(nodes) {
		switch node := node.(type) {
		case *syntax.Stmt:
			if files := redirectedInput(node); len(files) > 0 {
				return files
			}
		case *syntax.BinaryCmd:
			if (node.Op == syntax.Pipe || node.Op == syntax.PipeAll) && nodes[n+1] == node.Y {
				return printedFiles(node.X)
			}
		}
	}
	return nil
}

func redirectedInput(statement *syntax.Stmt) (files []string) {
	for _, redirect := range statement.Redirs {
		if redirect.Op == syntax.RdrIn && (redirect.N == nil || redirect.N.Value == "0") {
			files = append(files, partialWord(redirect.Word.Parts))
		}
	}
	return files
}

// printedFiles returns what a call of `cat` reads, and nothing for any other statement.
func printedFiles(statement *syntax.Stmt) []string {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 || path.Base(plainWord(call.Args[0].Parts)) != "cat" {
		return nil
	}
	files := redirectedInput(statement)
	for _, word := range call.Args[1:] {
		files = append(files, partialWord(word.Parts))
	}
	return files
}

func redirected(statement *syntax.Stmt) (files []string) {
	for _, redirect := range statement.Redirs {
		target := plainWord(redirect.Word.Parts)
		switch redirect.Op {
		case syntax.RdrIn, syntax.DplIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		default:
			if toDescriptor := redirect.Op == syntax.DplOut && strings.Trim(target, "0123456789-") == ""; !toDescriptor && target != "/dev/null" {
				files = append(files, target)
			}
		}
	}
	return files
}

func plainWord(parts []syntax.WordPart) string {
	if word := partialWord(parts); !strings.Contains(word, Unknown) {
		return word
	}
	return Unknown
}

func partialWord(parts []syntax.WordPart) (word string) {
	for _, part := range parts {
		text := Unknown
		switch part := part.(type) {
		case *syntax.Lit:
			text = strings.ReplaceAll(part.Value, `\ `, " ")
		case *syntax.SglQuoted:
			text = part.Value
		case *syntax.DblQuoted:
			text = partialWord(part.Parts)
		}
		word += text
	}
	return word
}

func (c Command) locate(name string) string {
	if path.IsAbs(name) || strings.HasPrefix(name, "~/") {
		return name
	}
	return path.Join(c.Dir, name)
}

// Program is the last name of the command's first word.
func (c Command) Program() string {
	if len(c.Args) == 0 {
		return ""
	}
	return path.Base(c.Args[0])
}

// Git returns the arguments of a call of Git from its subcommand on, and nothing for any other command.
func (c Command) Git() []string {
	if c.Program() != "git" {
		return nil
	}
	args := c.Args[1:]
	for len(args) > 1 && strings.HasPrefix(args[0], "-") {
		if args[0] == "-c" || args[0] == "-C" {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

// Names returns the paths that a line may write and spells out: redirections, the arguments of
// programs that are not known only to read, and the folders in which those run.
func Names(line string) (paths []string) {
	for _, command := range Commands(line) {
		names := command.Writes
		if len(command.Args) > 0 && !command.programOnlyReads() {
			names = slices.Concat(names, []string{"."}, command.Args[1:])
		}
		for _, name := range names {
			if strings.HasPrefix(name, "-") {
				_, name, _ = strings.Cut(name, "=")
			}
			if located := command.locate(name); name != "" && len(name) < 1024 && !strings.ContainsAny(located, Unknown+"\n") && !slices.Contains(paths, located) {
				paths = append(paths, located)
			}
		}
	}
	return paths
}

// BringsFiles reports whether the command is one with which Git may bring in files from commits.
func (c Command) BringsFiles() bool {
	args := c.Git()
	return len(args) > 0 && slices.Contains([]string{"checkout", "switch", "pull", "merge", "rebase", "cherry-pick", "stash", "submodule"}, args[0])
}
