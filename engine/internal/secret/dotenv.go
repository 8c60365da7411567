package secret

import "strings"

var dotenvEscapes = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\"`, `"`, `\'`, `'`, `\\`, `\`, `\$`, `$`, "\\`", "`")

// readDotenv reports the assignments in a .env file. Loaders disagree on details,
// so it reports each likely reading of a value. It also tries the lines inside a
// quoted value, or else one stray quote would hide the secrets after it.
func readDotenv(text string, found func(name, value string)) {
	for text != "" {
		line, rest, _ := strings.Cut(text, "\n")
		left, right, assigns := strings.Cut(line, "=")
		if words := strings.Fields(left); assigns && (len(words) == 1 || len(words) == 2 && words[0] == "export") && dotted.holds(words[len(words)-1]) {
			for _, value := range readings(right, text[len(left)+1:]) {
				found(words[len(words)-1], value)
			}
		}
		text = rest
	}
}

// readings takes what follows an equals sign, up to the end of the line and of the file.
func readings(line, text string) []string {
	plain := withoutComment(line)
	text = strings.TrimLeft(text, " \t")
	if plain == "" || !strings.ContainsAny(text[:1], "\"'`") {
		return []string{plain}
	}
	quote, inside := text[0], text[1:]
	for i := 0; i < len(inside); i++ {
		switch inside[i] {
		case '\\':
			i++
		case quote:
			values := []string{inside[:i], dotenvEscapes.Replace(inside[:i])}
			if after, _, _ := strings.Cut(inside[i+1:], "\n"); withoutComment(after) != "" {
				values = append(values, strings.Trim(plain, text[:1])) // that quote may belong to something else
			}
			return values
		}
	}
	return []string{strings.Trim(plain, text[:1])}
}

func withoutComment(line string) string {
	line, _, _ = strings.Cut(line, " #")
	line, _, _ = strings.Cut(line, "\t#")
	return strings.Trim(line, " \t")
}
