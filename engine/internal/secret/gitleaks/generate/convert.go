package main

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/secret/gitleaks"
)

// leftOut are the rules that would corrupt ordinary text, or that package secret does better.
var leftOut = []string{
	"generic-api-key",                    // It takes any hash beside the word "key".
	"curl-auth-header", "curl-auth-user", // They take placeholders, and run on over lines.
	"private-key", "jwt", // They miss one that was cut short, or is longer than longest.
	"sidekiq-sensitive-url",                  // Any password in a URL counts.
	"facebook-access-token",                  // It has nothing to be found by.
	"aws-amazon-bedrock-api-key-short-lived", // It matches only the part that all such keys share.
}

// public matches the ids of rules for what is no secret.
var public = regexp.MustCompile(`-id$|-pub(lic)?-`)

// wanted is false also for a rule that holds only in files of some name, since output has none.
func wanted(rule original) bool {
	return rule.Path == "" && !slices.Contains(leftOut, rule.ID) && (!public.MatchString(rule.ID) || strings.Contains(rule.ID, "key-id"))
}

// anchored gives the anchors of the rules that start with none or with dozens, and of those
// with a branch that takes ordinary text: a commit's id, base64, or a method of s.
var anchored = map[string]struct {
	lead    int
	anchors string
}{
	"azure-ad-client-secret":   {3, "0Q~ 1Q~ 2Q~ 3Q~ 4Q~ 5Q~ 6Q~ 7Q~ 8Q~ 9Q~"},
	"hashicorp-tf-api-token":   {14, ".atlasv1."},
	"maxmind-license-key":      {36, "_mmk"},
	"snyk-api-token":           {0, "snyk"},
	"sonar-api-token":          {0, "sonar"},
	"sourcegraph-access-token": {0, "sgp_"},
	"square-access-token":      {0, "sq0atp-"},
	"vault-service-token":      {0, "hvs."},
}

const (
	// namePrefix is the part of a name before the vendor's, and boundary what may follow a secret in source code.
	namePrefix = `[\w.-]{0,50}?`
	boundary   = `(?:[\x60'"\s;]|\\[nr]|$)`
	// In prose a comma or a full stop follows one too.
	anyBoundary = `(?:[^0-9A-Za-z]|$)`
	longest     = 2048
	shortAnchor = 3
)

var plainGroups = strings.NewReplacer(namePrefix, "", boundary, anyBoundary, `(login|token)`, `(?:login|token)`, `([a-z0-9]{4}-){3}`, `(?:[a-z0-9]{4}-){3}`)

func convert(from original) (gitleaks.Rule, error) {
	pattern := regexp.MustCompile(`\(\?P<\w+>`).ReplaceAllString(plainGroups.Replace(from.Regex), "(?:")
	rule := gitleaks.Rule{Kind: kindOf(from.ID), Pattern: `^(?:` + pattern + `)`, Entropy: from.Entropy, Named: strings.Contains(from.Regex, namePrefix)}
	rule.Word = !rule.Named && strings.HasPrefix(strings.TrimPrefix(pattern, "(?i)"), `\b`)
	rule.Bounded = strings.HasSuffix(pattern, anyBoundary) || strings.HasSuffix(pattern, `\b`)
	var examples []string
	for _, list := range from.Allowlists {
		examples = append(examples, list.Regexes...)
	}
	rule.Examples = strings.Join(examples, "|")
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return rule, err
	}
	rule.Least, rule.Most = lengths(tree)
	rule.Most = min(rule.Most, longest)
	if fixed, ok := anchored[from.ID]; ok {
		rule.Lead, rule.Anchors, rule.Fold = fixed.lead, strings.Fields(fixed.anchors), rule.Named
		return rule, nil
	}
	for _, start := range extend([]start{{}}, tree) {
		if len(start.text) < shortAnchor {
			return rule, errors.New("it has no fixed start: add it to anchored or leftOut")
		}
		rule.Anchors, rule.Fold = append(rule.Anchors, start.text), rule.Fold || start.folded
	}
	if rule.Fold {
		rule.Anchors = strings.Split(strings.ToLower(strings.Join(rule.Anchors, "\n")), "\n")
	}
	slices.Sort(rule.Anchors)
	rule.Anchors = slices.Compact(rule.Anchors)
	return rule, nil
}

// kinds holds the names that scan gave before it had these rules, by the start of a rule's id.
var kinds = [][2]string{
	{"github-", "GitHub token"}, {"gitlab-", "GitLab token"}, {"anthropic-", "Anthropic key"}, {"openai-", "OpenAI key"},
	{"aws-access-", "AWS access key"}, {"gcp-", "Google key"}, {"slack-webhook-", "Slack webhook"}, {"slack-", "Slack token"},
	{"stripe-", "Stripe key"}, {"npm-", "npm token"}, {"pypi-", "PyPI token"}, {"huggingface-", "Hugging Face token"},
}

func kindOf(id string) string {
	for _, kind := range kinds {
		if strings.HasPrefix(id, kind[0]) {
			return kind[1]
		}
	}
	return strings.ReplaceAll(id, "-", " ")
}

// start is a text with which a match may begin. It is closed once what follows it is not fixed.
type start struct {
	text           string
	folded, closed bool
}

// extend returns what becomes of the starts when re follows them.
func extend(starts []start, re *syntax.Regexp) (longer []start) {
	for _, s := range starts {
		switch {
		case s.closed, re.Op == syntax.OpWordBoundary, re.Op == syntax.OpEmptyMatch:
			longer = append(longer, s)
		case re.Op == syntax.OpLiteral:
			longer = append(longer, start{text: s.text + string(re.Rune), folded: s.folded || re.Flags&syntax.FoldCase != 0})
		case re.Op == syntax.OpCapture, re.Op == syntax.OpConcat:
			each := []start{s}
			for _, sub := range re.Sub {
				each = extend(each, sub)
			}
			longer = append(longer, each...)
		case re.Op == syntax.OpAlternate, re.Op == syntax.OpQuest:
			for _, sub := range re.Sub {
				longer = append(longer, extend([]start{s}, sub)...)
			}
			if re.Op == syntax.OpQuest {
				longer = append(longer, s)
			}
		case re.Op == syntax.OpCharClass && (len(s.text) < shortAnchor || len(members(re)) <= 4):
			for _, member := range members(re) {
				longer = append(longer, start{text: s.text + string(member), folded: s.folded})
			}
		case re.Op == syntax.OpRepeat && re.Min > 0 && len(s.text) < shortAnchor:
			for _, once := range extend([]start{s}, re.Sub[0]) {
				longer = append(longer, start{once.text, once.folded, true})
			}
		default:
			longer = append(longer, start{s.text, s.folded, true})
		}
	}
	return longer
}

func members(class *syntax.Regexp) (ascii []rune) {
	for pair := range slices.Chunk(class.Rune, 2) {
		for r := pair[0]; r <= min(pair[1], 0x7f); r++ {
			ascii = append(ascii, r)
		}
	}
	return ascii
}

// lengths returns how few and how many characters re matches.
func lengths(re *syntax.Regexp) (least, most int) {
	switch re.Op {
	case syntax.OpLiteral:
		return len(re.Rune), len(re.Rune)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return 1, 1
	case syntax.OpAlternate:
		least = longest
		for _, sub := range re.Sub {
			few, many := lengths(sub)
			least, most = min(least, few), max(most, many)
		}
		return least, most
	}
	for _, sub := range re.Sub {
		few, many := lengths(sub)
		least, most = least+few, most+many
	}
	switch {
	case re.Op == syntax.OpQuest:
		return 0, most
	case re.Op == syntax.OpStar:
		return 0, longest
	case re.Op == syntax.OpPlus:
		return least, longest
	case re.Op == syntax.OpRepeat && re.Max < 0:
		return least * re.Min, longest
	case re.Op == syntax.OpRepeat:
		return least * re.Min, most * re.Max
	}
	return least, most
}
