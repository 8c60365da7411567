// Package verify proves a history's checks on its final tree or on a commit, and says what that proof is worth.
//
// The history supplies the commands. The reviewer's repository supplies the commit, and the base
// whose checks and tests the change must also satisfy.
package verify
