// Package environ reads an environment that is a list of NAME=VALUE strings.
package environ
