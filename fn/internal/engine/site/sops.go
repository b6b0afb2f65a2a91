package site

import (
	"regexp"
	"strings"
)

// sopsMAC matches the MAC that sops adds to YAML, JSON, dotenv and INI text, such as
// mac: ENC[AES256_GCM,… or sops_mac=ENC[AES256_GCM,….
var sopsMAC = regexp.MustCompile(`mac"? *[:=] *"?ENC\[`)

// isEncryptedText reports whether a text is a file that sops has encrypted.
func isEncryptedText(text string) bool {
	// The first test is much quicker than the second.
	return strings.Contains(text, "ENC[") && sopsMAC.MatchString(text)
}
