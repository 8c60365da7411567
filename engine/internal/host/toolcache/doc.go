// Package toolcache lists the folders in which build tools keep things outside a project.
package toolcache
