package main

import (
	"context"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

func answerCommand() command {
	return command{
		name: "answer", args: "ID=TEXT...", least: 1, most: -1,
		summary: "Answer all open questions, then advance",
		example: `autocode answer --token 3f9c2a7e51d0b648 Q1=English 'Q2=Keep the old flag'`,
		declare: func(flags *pflag.FlagSet) action {
			token, checkToken := declareToken(flags)
			var answers []events.Answer
			check := func(args []string) error {
				for _, arg := range args {
					id, text, ok := strings.Cut(arg, "=")
					if !ok {
						return usagef("%q is not ID=TEXT; put an answer of several words in quotes", arg)
					}
					answers = append(answers, events.Answer{ID: id, Text: text})
				}
				return checkToken(args)
			}
			return decisionAction(flags, check, func(ctx context.Context, run *engine.TaskRun, _ []string) error {
				return run.Answer(ctx, *token, answers)
			})
		},
	}
}
