// Package catalog lists the runs of a workspace, finds the newest, and prunes them.
package catalog
