// Generate writes rules.go and LICENSE into the current folder, from the gitleaks module that go.mod names.
package main
