// Package isolation decides what the code of a recording may see of this machine.
package isolation
