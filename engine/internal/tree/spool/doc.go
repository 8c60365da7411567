// Package spool holds bulky text on disk until its secrets are masked and it is stored.
package spool
