// Package transcript writes and reads the lines of a dispatch's transcript, within the limit of a line.
package transcript
