package agent

import (
	"strings"
	"testing"
)

var replies = map[string]string{
	` {"a":1} `: `{"a":1}`,
	`{}`:        `{}`,
	"Draft:\n```json\n{\"a\":1}\n```\nFinal:\n```JSON\n{\"a\":2}\n```\nnot {\"a\":3}": `{"a":2}`,
	"```\r\n{\"a\":\"```\"}\r\n```\r\n":                                               "{\"a\":\"```\"}",
	"~~~json\n{\"a\":1}\n~~~\n```js\n{\"b\":2}\n```":                                  `{"a":1}`,
	"```json\n{\"a\":1}":   `{"a":1}`,
	"```json {\"a\":1}```": `{"a":1}`,
	`First {"a":1}, then {"a":{"b":"}"}}; see main() {}.`: `{"a":{"b":"}"}}`,
	`With {"x": y} fixed: {"a":1}`:                        `{"a":1}`,
	"```json\n{\"a\":1,}\n```\nI mean {\"a\":2}":          `{"a":2}`,
	"```json\n{\"a\":1}\n```\n```json\n{\"a\":2,}\n```":   ``,
	"```json\n{\"a\":1}\n```\n```json\n{\"a\":{\"b\":2},": ``,
	`Draft {"met":true}, final {"inner":{"met":true},"me`: ``,
	`No object {here}.`:                                   ``,
	`"text"`:                                              ``,
	strings.Repeat(`{"a":`, 100_000):                      ``,
}

func TestFindObject(t *testing.T) {
	for reply, want := range replies {
		if got := findObject(reply); got != want {
			t.Errorf("in %.100q found %q, want %q", reply, got, want)
		}
	}
}

func FuzzFindObject(f *testing.F) {
	for reply := range replies {
		f.Add(reply[:min(len(reply), 200)])
	}
	f.Fuzz(func(t *testing.T, reply string) {
		if got := findObject(reply); got != "" && (!isObject(got) || !strings.Contains(reply, got)) {
			t.Errorf("found %q", got)
		}
		const object = `{"last":true}`
		if !strings.ContainsAny(reply, "`~") && findObject(reply+"\n```json\n"+object+"\n```") != object {
			t.Error("prose hid a fenced object")
		}
	})
}
