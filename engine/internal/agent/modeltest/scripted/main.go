package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/autocode/autocode/engine/internal/agent/modeltest"
)

func main() {
	if err := serve(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "scripted:", err)
		os.Exit(1)
	}
}

func serve(args []string) error {
	if len(args) != 3 {
		return errors.New("usage: scripted CLI HOME SCRIPT")
	}
	var script modeltest.Script
	if err := json.Unmarshal([]byte(args[2]), &script); err != nil {
		return fmt.Errorf("the script is not JSON: %w", err)
	}
	server := modeltest.Start(script)
	defer server.Close()
	env, err := server.Environment(args[0], args[1])
	if err != nil {
		return err
	}
	out := json.NewEncoder(os.Stdout)
	if err := out.Encode(struct {
		Model string
		Env   []string
	}{modeltest.Model(args[0]), env}); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
		return err
	}
	return out.Encode(server.Requests())
}
