package source

import (
	"strings"
	"unicode/utf8"
)

// Join appends a name to a path, where "" is the top.
func Join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}

// Split is the reverse of Join.
func Split(path string) (dir, name string) {
	slash := strings.LastIndexByte(path, '/')
	return path[:max(slash, 0)], path[slash+1:]
}

func isGit(name string) bool { return spells(name, ".git", "git~1") }

func isAutocode(name string) bool { return spells(name, ".autocode", "autoco~1") }

// Reserved reports whether no source may hold a name in a directory.
func Reserved(dir, name string) bool { return isGit(name) || dir == "" && isAutocode(name) }

// spells reports whether some file system takes name for word. HFS+ skips
// invisible characters. NTFS and FAT drop trailing dots and spaces, start a
// stream at a colon, and give each long name a short one.
func spells(name, word, short string) bool {
	if name == "" || name[0] != '.' && name[0] < utf8.RuneSelf && name[0]|0x20 != short[0] {
		return false
	}
	name, _, _ = strings.Cut(name, ":")
	name = strings.TrimRight(strings.Map(dropInvisible, name), ". ")
	return strings.EqualFold(name, word) || strings.EqualFold(name, short)
}

func dropInvisible(r rune) rune {
	if r >= 0x200b && r <= 0x200f || r >= 0x202a && r <= 0x202e || r >= 0x2060 && r <= 0x206f || r == 0xfeff {
		return -1
	}
	return r
}
