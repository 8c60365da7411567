// Package secret finds credentials in text, to mask them or to warn of them.
//
// A [Set] knows two kinds: the shapes of tokens and private keys, most of them from
// gitleaks' rule set, and the exact values that an environment, a .env file or a
// credential file holds. It sees both through colour codes and UTF-16, and values also
// in base64, URLs and JSON. One search serves [Set.Mask], [Set.Copy] and [Set.Scan].
// It looks a bounded distance around each position, so a stream gives the same result
// as the whole text, however it is cut. Making a set compiles no regular expression,
// and neither does searching ordinary text.
//
// This is a net, not a proof. It misses a secret of no known shape or value, one that
// is encoded in another way or broken over lines, a key without its BEGIN line, and
// what lies past the first 64 KiB of one token or key. It guesses from randomness only
// right after a telling name, because hashes and ids must stay as they are.
package secret
