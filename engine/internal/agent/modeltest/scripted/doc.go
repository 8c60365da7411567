// Command scripted serves a script to tests that cannot import modeltest, because they lie outside the engine.
//
//	scripted CLI HOME SCRIPT
//
// It prints the CLI's model and environment as JSON, serves until its input ends, and then prints the requests.
package main
