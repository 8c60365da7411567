package config

import (
	"fmt"
	"maps"

	"github.com/pelletier/go-toml/v2"

	encodings "github.com/autocode/autocode/engine/internal/host/text"
)

// ParseProject returns the settings in a project's file that is not on disk, such as a commit's. It passes over every other key.
func ParseProject(name string, content []byte) (Settings, error) {
	file, decoded := File{Path: name}, encodings.Decode(content)
	var table map[string]any
	if err := toml.Unmarshal(decoded, &table); err != nil {
		return Settings{}, file.syntaxError(string(decoded), err)
	}
	keys := file.Settings.keys()
	maps.DeleteFunc(table, func(key string, _ any) bool { return keys[key] == nil })
	if err := assign(table, keys); err != nil {
		return Settings{}, fmt.Errorf("%s: %w", name, err)
	}
	return file.Settings, nil
}
