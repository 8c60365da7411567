package archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/text"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tree/replica"
	"github.com/autocode/autocode/journal"
	"github.com/autocode/autocode/refusal"
)

// namespace keeps a signature that was made for anything else, such as a commit, from counting here.
const namespace = "autocode"

// Sign signs the manifest of the recording in dir. Key is a private key's file, or a public key's whose other half is in the agent.
func Sign(ctx context.Context, env []string, dir, key string) error {
	manifest, err := os.ReadFile(filepath.Join(dir, history.ManifestName))
	if err != nil {
		return err
	}
	signature, err := keygen(ctx, env, manifest, "sign", "-q", "-n", namespace, "-f", key)
	if err != nil {
		return fmt.Errorf("sign with %s: %w", key, err)
	}
	return os.WriteFile(filepath.Join(dir, signatureName), []byte(signature), 0o666)
}

// Signer returns who signed a history, as a file of allowed signers names them. Any other outcome is a "format" refusal.
func Signer(ctx context.Context, env []string, h *history.History, signers string) (string, error) {
	allowed, err := os.ReadFile(signers)
	if err != nil {
		return "", fmt.Errorf("read the allowed signers: %w", err)
	}
	signature, err := signatureOf(h)
	if err != nil {
		return "", err
	}
	if signature == nil {
		return "", refusal.New(refusal.Format, "The recording is not signed.").WithHint("Ask for one that was made with `autocode share --sign KEY`.")
	}
	folder, err := replica.TempDir()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	signatureFile := filepath.Join(folder, "signature")
	if err := os.WriteFile(signatureFile, plainText(signature), 0o600); err != nil {
		return "", err
	}
	manifest := journal.ManifestOf(h.Events())
	if _, err := keygen(ctx, env, manifest, "check-novalidate", "-n", namespace, "-s", signatureFile); err != nil {
		return "", refuseSignature(err, refusal.New(refusal.Format, "The signature is damaged, or is not for this recording."))
	}
	unlisted := refusal.New(refusal.Format, "The recording was signed with a key that %s does not allow.", signers).
		WithHint("If you trust its owner, add a line with their address and public key.")
	// ssh-keygen names only the first line that has the key, which may be for another namespace or have expired. So it gets one at a time.
	lineFile := filepath.Join(folder, "line")
	for line := range bytes.Lines(plainText(allowed)) {
		if trimmed := bytes.TrimSpace(line); len(trimmed) == 0 || trimmed[0] == '#' {
			continue
		} else if err := os.WriteFile(lineFile, line, 0o600); err != nil {
			return "", err
		}
		var principals string
		principals, err = keygen(ctx, env, nil, "find-principals", "-f", lineFile, "-s", signatureFile)
		for principal := range strings.Lines(principals) {
			principal = strings.TrimSuffix(principal, "\n")
			if _, err = keygen(ctx, env, manifest, "verify", "-n", namespace, "-f", lineFile, "-s", signatureFile, "-I", principal); err == nil {
				return principal, nil
			}
		}
	}
	return "", refuseSignature(err, unlisted)
}

// refuseSignature returns the refusal if ssh-keygen said no, and the error if it could not say.
func refuseSignature(err error, refused *refusal.Refusal) error {
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		return fmt.Errorf("check the signature: %w", err)
	}
	return refused
}

func plainText(data []byte) []byte {
	return bytes.ReplaceAll(text.Decode(data), []byte("\r\n"), []byte("\n"))
}

// IsSigned reports whether a recording's folder has a signature, good or not.
func IsSigned(dir string) bool { return fsutil.Exists(filepath.Join(dir, signatureName)) }

// KeepSignature puts a history's signature, if it has one, into the folder of a copy of it.
func KeepSignature(h *history.History, dir string) error {
	signature, err := signatureOf(h)
	if signature == nil || err != nil {
		return err
	}
	return fsutil.Replace(filepath.Join(dir, signatureName), signature)
}

// signatureOf may read the file anew, since the signature is held against the events that are already open.
func signatureOf(h *history.History) ([]byte, error) {
	if h.Dir == "" || h.IsRun() {
		return nil, nil
	}
	files := os.DirFS(h.Dir)
	if isZip(h.Dir) {
		file, err := fsutil.OpenRegular(h.Dir, os.O_RDONLY)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		var info fs.FileInfo
		if info, err = file.Stat(); err == nil {
			files, err = readZip(file, info.Size())
		}
		if err != nil {
			return nil, err
		}
	}
	return readSmall(files, signatureName)
}

// keygen runs one of the signing commands of ssh-keygen, which asks for a passphrase on the terminal if it needs one.
func keygen(ctx context.Context, env []string, input []byte, args ...string) (string, error) {
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, "ssh-keygen", append([]string{"-Y"}, args...)...)
	cmd.Env, cmd.Stdin, cmd.Stderr = env, bytes.NewReader(input), &complaint
	output, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("%w; install OpenSSH 8.2 or later", err)
	case err != nil:
		return "", fmt.Errorf("ssh-keygen: %.2000s (%w)", bytes.TrimSpace(complaint.Bytes()), err)
	}
	return string(output), nil
}
