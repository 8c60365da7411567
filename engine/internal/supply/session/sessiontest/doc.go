// Package sessiontest plays a scripted agent whose hooks report to a recorded project, for tests.
package sessiontest
