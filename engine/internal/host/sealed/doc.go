// Package sealed stores a value as one line of JSON with its digest, so that a damaged local file is never believed.
package sealed
