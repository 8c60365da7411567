package verify

import (
	"slices"
	"strings"
)

var (
	// testSwitch matches a line of a build file that says which tests run, or whether they count.
	testSwitch = pattern(`(?i)skip|\bexcludes?\b|(in|ex)clude(test|tags|dgroups)|ignorefailures|failureignore|passwithnotests|onlyif|\benabled\s*=|` +
		`\b(doc|auto)?tests?\s*=\s*(true|false)|harness\s*=\s*(true|false)|\[\[test\]\]|<(test|groups|module)>|\binclude\b[>:].*(test|spec)|add_test|\btest\(|` +
		`enable_testing|add_subdirectory\(test|^(option|set|if) ?\(\w*test|\b(disabled|will_fail|(pass|fail)_regular_expression)\b`)
	// otherSwitch matches one that has such a word for another reason: a comment, a dependency, or a step that follows the tests.
	otherSwitch = pattern(`(?i)^(#|//)|^exclude[ (]+(group|module)\b|^[\w-]*skip[\w-]*\s*=\s*("[~^=]?\d|\{ *version)|^<(artifact|group)Id>|` +
		`(deploy|install|javadoc|gpg|source|site)\.skip|skip_?(\w*rpath|publishing|deploy)`)
	// oneMore matches one that weakens no test by being added.
	oneMore = pattern(`^(add_test|test\(|<module>)`)
	// cargoPackage matches the table of a Cargo.toml in which exclude is about what is published.
	cargoPackage = pattern(`^\[(workspace\.)?package\]`)
	// blockComment matches a comment of CMake or XML that begins a line, and may take several.
	blockComment = pattern(`(?ms)^\s*(#\[=*\[.*?\]=*\]|<!--.*?-->)`)
	// condition matches a line of CMake or Meson that begins, divides or ends an if.
	condition = pattern(`(?i)^(if|elseif|elif|else|endif)\b`)
)

// testSwitches returns the lines of a build file that switch tests, each followed by the conditions that it stands under.
func testSwitches(text []byte) (lines []string) {
	live := blockComment().ReplaceAllString(string(text), "")
	// CMake's declarations often take several lines.
	live = cmakeTest().ReplaceAllStringFunc(live, func(test string) string { return strings.Join(strings.Fields(test), " ") })
	// Where braces end an if, lines do not tell what stands under it.
	hasEndif := strings.Contains(strings.ToLower(live), "endif")
	inPackage, conditions := false, []string{}
	for line := range strings.Lines(live) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
			inPackage = cargoPackage().MatchString(line)
		}
		if testSwitch().MatchString(line) && !otherSwitch().MatchString(line) && (!inPackage || strings.HasPrefix(line, "autotests")) {
			lines = append(lines, line+strings.Join(conditions, ""))
		}
		switch word, last := strings.ToLower(condition().FindString(line)), len(conditions)-1; {
		case word == "if" && hasEndif:
			conditions = append(conditions, line)
		case word == "" || last < 0:
		case word == "endif":
			conditions = conditions[:last]
		default:
			conditions[last] += line
		}
	}
	return lines
}

// restoreIfAboutTests takes the whole of a build file back, if a line of it that switches tests has changed.
func restoreIfAboutTests(before, after []byte) []byte {
	was := testSwitches(before)
	now := slices.DeleteFunc(testSwitches(after), func(line string) bool { return !slices.Contains(was, line) && oneMore().MatchString(line) })
	if slices.Equal(was, now) {
		return nil
	}
	return before
}

var (
	// makeWord matches a word of a makefile, or the start of a line.
	makeWord   = pattern(`\n\t?|\S+`)
	sourceWord = pattern(`^[\w.$][\w./$(){}-]*\.(c|cc|cpp|cxx|h|hpp|o)$`)
)

// onlyAddsSources reports whether all that is new in a makefile are source files that follow another.
// The first of a list must stay, since a recipe may build that alone.
func onlyAddsSources(before, after string) bool {
	words := func(text string) []string { return makeWord().FindAllString(strings.ReplaceAll(text, "\\\n", " "), -1) }
	was, previous := words(before), ""
	for _, word := range words(after) {
		if len(was) > 0 && was[0] == word {
			was = was[1:]
		} else if !sourceWord().MatchString(previous) || !sourceWord().MatchString(word) {
			return false
		}
		previous = word
	}
	return len(was) == 0
}
