package sandbox

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/host/environ"
	"github.com/autocode/autocode/engine/internal/secret"
)

// The lists are words, so that they cost nothing until they are used.
const (
	// homeCredentials are below a home folder. Shell histories and start-up files often hold a token.
	homeCredentials = `
		.ssh .gnupg .password-store .pki .netrc .authinfo .authinfo.gpg .pgpass .my.cnf .mylogin.cnf .env .envrc .secrets .Xauthority
		.git-credentials .git-credential-cache .cache/git/credential .subversion/auth
		.aws .azure .kube .minikube .docker .oci .s3cfg .boto .gsutil .vault-token .terraformrc .terraform.d/credentials.tfrc.json
		.pulumi/credentials.json .fly .wrangler .databrickscfg .snowflake .dbt .ansible .kaggle .sentryclirc .1password
		.pypirc .cargo/credentials .cargo/credentials.toml .gem/credentials .composer/auth.json .m2/settings-security.xml
		.ivy2/.credentials .sbt/.credentials .huggingface .cache/huggingface/token .cache/huggingface/stored_tokens
		.qwen .copilot .cursor .continue .aider.conf.yml .openai .anthropic
		.bash_history .zsh_history .python_history .node_repl_history .psql_history .mysql_history
		.bashrc .bash_profile .profile .zshrc .zshenv .zprofile
		.mozilla .thunderbird .var/app snap/firefox snap/chromium
		Library/Keychains Library/Cookies Library/Safari Library/Mail Library/Messages`
	// configCredentials are below the XDG folder for configuration, or its like on macOS.
	configCredentials = `
		git/credentials gh hub glab-cli github-copilot gcloud doctl hcloud heroku netlify configstore rclone op sops age 1Password
		containers/auth.json helm/registry helm/repositories.yaml pypoetry/auth.toml composer/auth.json .wrangler stripe fish
		autocode anthropic goose Code Cursor google-chrome Google/Chrome chromium BraveSoftware microsoft-edge Firefox Slack`
	// dataCredentials are below the XDG folders for data and state.
	dataCredentials = `keyrings kwalletd python_keyring uv/credentials gem/credentials com.vercel.cli autocode fish atuin`
	// systemCredentials can be read by root, or are put there for a container.
	systemCredentials = `/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private /etc/krb5.keytab /etc/kubernetes
		/etc/apt/auth.conf /etc/apt/auth.conf.d /var/run/secrets /Library/Keychains`
	// credentialVariables name files or folders of credentials.
	credentialVariables = `SSH_AUTH_SOCK GNUPGHOME NETRC PGPASSFILE XAUTHORITY KUBECONFIG DOCKER_CONFIG DOCKER_CERT_PATH REGISTRY_AUTH_FILE
		AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE AZURE_CONFIG_DIR AZURE_FEDERATED_TOKEN_FILE
		GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG GH_CONFIG_DIR PASSWORD_STORE_DIR SOPS_AGE_KEY_FILE HF_TOKEN_PATH XDG_RUNTIME_DIR`

	// These say which registry to use, and may say how to log in to it. Commands get them without the login.
	homeSettings = `.gitconfig .npmrc .yarnrc .yarnrc.yml .bunfig.toml .pip/pip.conf .condarc .cargo/config .cargo/config.toml
		.bundle/config .gemrc .m2/settings.xml .gradle/gradle.properties .curlrc .wgetrc .nuget/NuGet/NuGet.Config
		.m2/toolchains.xml .tool-versions .python-version .ruby-version .node-version .nvmrc`
	configSettings    = `git/config go/env pip/pip.conf uv/uv.toml pnpm/rc pypoetry/config.toml mise/config.toml`
	systemSettings    = `/etc/gitconfig /etc/npmrc /etc/pip.conf /etc/uv/uv.toml ` + systemEnvironment
	systemEnvironment = "/etc/environment"
	settingsVariables = `GIT_CONFIG_GLOBAL GOENV NPM_CONFIG_USERCONFIG npm_config_userconfig PIP_CONFIG_FILE UV_CONFIG_FILE`
)

// Credentials returns the files and folders to hide, and the files of settings to show without their logins.
func Credentials(env []string) (hidden, settings []string) {
	// Root can read every home, and HOME need not be the account's own.
	others, _ := filepath.Glob("/home/*")
	macOS, _ := filepath.Glob("/Users/*")
	homes := Real(append(append(others, macOS...), "/root", environ.Get(env, "HOME"))...)
	configs := Real(configFolders(homes, env)...)
	data := Real(append(below(homes, ".local/share", ".local/state"), environ.Get(env, "XDG_DATA_HOME"), environ.Get(env, "XDG_STATE_HOME"))...)
	cargo := Real(environ.Get(env, "CARGO_HOME"))

	hidden = append(strings.Fields(systemCredentials), below(homes, strings.Fields(homeCredentials)...)...)
	hidden = append(hidden, below(configs, strings.Fields(configCredentials)...)...)
	hidden = append(hidden, below(data, strings.Fields(dataCredentials)...)...)
	hidden = append(hidden, below(cargo, "credentials", "credentials.toml")...)
	variables := credentialVariables
	for _, each := range agent.All() {
		own := each.Private
		hidden = slices.Concat(hidden, below(homes, own.Home...), below(configs, own.Config...), below(data, own.Data...))
		variables += " " + strings.Join(own.Variables, " ")
	}
	for _, path := range Real(namedBy(env, variables)...) {
		// Containers often set XDG_RUNTIME_DIR to /tmp or the home folder.
		if path != "/tmp" && !Within(environ.Get(env, "HOME"), path) {
			hidden = append(hidden, path)
		}
	}

	return Real(hidden...), Real(slices.Concat(strings.Fields(systemSettings), settingsIn(homes, env), namedBy(env, settingsVariables))...)
}

func configFolders(homes, env []string) []string {
	return append(below(homes, ".config", "Library/Application Support"), environ.Get(env, "XDG_CONFIG_HOME"))
}

// settingsIn returns the places where the owners of home folders may have a file of settings.
func settingsIn(homes, env []string) []string {
	return slices.Concat(below(homes, strings.Fields(homeSettings)...), below(configFolders(homes, env), strings.Fields(configSettings)...),
		below([]string{environ.Get(env, "CARGO_HOME")}, "config", "config.toml"))
}

// certificatesIn returns the files of certificate authorities that settings name.
func certificatesIn(settings string) (paths []string) {
	for _, match := range certificateLine().FindAllStringSubmatch(settings, -1) {
		paths = append(paths, match[1])
	}
	return paths
}

func below(folders []string, names ...string) (paths []string) {
	for _, folder := range folders {
		for _, name := range names {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

func namedBy(env []string, variables string) (paths []string) {
	for name := range strings.FieldsSeq(variables) {
		paths = append(paths, filepath.SplitList(environ.Get(env, name))...)
	}
	return paths
}

var (
	certificateLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)^\s*(?:cafile|cert|(?:ssl)?cainfo|httpsCaFilePath)\s*[=:]\s*["']?(/[^"'\r\n]+)`)
	})
	urlLogin    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(https?://)[^\s/"']+@`) })
	variableUse = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[^}]*\}`) })
	// loginLine matches a setting by its name, in the INI, TOML, YAML and XML that these files are written in.
	// Bundler names a login after its host, so that is matched by the value.
	loginLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(token|pass(w|wd|word|phrase)?|pwd|secret|auth|authident|credentials?|cookie|key|extraheader|authorization)["']?\s*[=:>]` +
			`|_authtoken|^\s*(-u|(--)?(proxy-)?user)[\s=]+\S+:|^BUNDLE_[A-Z0-9_]+__(COM|ORG|NET|IO|DEV)\w*[:=]`)
	})
	// loginElement matches what holds a login in Maven's settings, on however many lines.
	loginElement = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)<password>.*?</password>|<passphrase>.*?</passphrase>|<httpHeaders>.*?</httpHeaders>`)
	})
	// signingLine matches a setting that has Git sign. No key is in reach, so every commit that a test makes would fail.
	signingLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^\s*(gpgsign|forcesignannotated)\b`) })
)

// withoutLogins returns a file of settings without its tokens and passwords. A line that takes
// one from a variable stays, since the user decides which variables a command gets.
func withoutLogins(settings string) string {
	var kept strings.Builder
	shapes := secret.New(nil)
	settings = loginElement().ReplaceAllStringFunc(settings, func(element string) string {
		if strings.Contains(element, "${") {
			return element
		}
		return ""
	})
	for line := range strings.Lines(settings) {
		fromVariable := strings.Contains(line, "${")
		if !fromVariable {
			line = urlLogin().ReplaceAllString(line, "$1")
		}
		if rest := variableUse().ReplaceAllString(line, ""); (fromVariable || !loginLine().MatchString(line)) && shapes.Mask(rest) == rest && !signingLine().MatchString(line) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
