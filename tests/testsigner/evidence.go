package testsigner

import (
	"crypto"
	"crypto/x509"
	"encoding/asn1"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/digitorus/timestamp"
)

// host names every service. Nothing dials it.
const host = "sigstore.invalid"

// logEntry is the only entry of a Rekor v1 log.
type logEntry struct {
	key  keyPair
	kind string
	body []byte
	time int64
}

func (a *Authority) log(kind string, spec object) logEntry {
	body := marshal(object{"apiVersion": "0.0.1", "kind": kind, "spec": spec})
	return logEntry{key: a.logKey, kind: kind, body: body, time: time.Now().Unix()}
}

// promised is what the log signs when it accepts an entry.
func (e logEntry) promised() object {
	return object{"body": e.body, "integratedTime": e.time, "logID": hex.EncodeToString(e.key.id()), "logIndex": 0}
}

func (e logEntry) forAnnotation() object {
	return object{"SignedEntryTimestamp": e.key.sign(marshal(e.promised())), "Payload": e.promised()}
}

func (e logEntry) forBundle() object {
	rootHash := sum(slices.Concat([]byte{0}, e.body)) // a tree of one leaf
	note := fmt.Sprintf("%s - 1\n1\n%s\n", host, encodeBase64(rootHash))
	checkpoint := fmt.Sprintf("%s\n— %s %s\n", note, host, encodeBase64(slices.Concat(e.key.id()[:4], e.key.sign([]byte(note)))))
	return object{
		"logId":             object{"keyId": e.key.id()},
		"kindVersion":       object{"kind": e.kind, "version": "0.0.1"},
		"integratedTime":    e.time,
		"canonicalizedBody": e.body,
		"inclusionPromise":  object{"signedEntryTimestamp": e.key.sign(marshal(e.promised()))},
		"inclusionProof":    object{"rootHash": rootHash, "treeSize": 1, "checkpoint": object{"envelope": checkpoint}},
	}
}

// timestamp returns an RFC 3161 response that dates sig now.
func (a *Authority) timestamp(sig []byte) []byte {
	stamp := timestamp.Timestamp{
		HashAlgorithm: crypto.SHA256,
		HashedMessage: sum(sig),
		Time:          time.Now(),
		Policy:        asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 57264, 2},
	}
	return must(stamp.CreateResponseWithOpts(a.stamper, a.stampKey.PrivateKey, crypto.SHA256))
}

// sctList returns the extension with which precert proves that it was logged,
// as in sections 3.2 and 3.3 of RFC 6962.
func (a *Authority) sctList(precert *x509.Certificate) []byte {
	var (
		v1           = []byte{0}
		forCert      = []byte{0}
		precertEntry = []byte{0, 1}
		noExtensions = []byte{0, 0}
		sha256ECDSA  = []byte{4, 3}
		now          = binary.BigEndian.AppendUint64(nil, uint64(time.Now().UnixMilli()))
	)
	sig := a.ctLogKey.sign(slices.Concat(v1, forCert, now, precertEntry, a.issuingKey.id(), vector(3, precert.RawTBSCertificate), noExtensions))
	sct := slices.Concat(v1, a.ctLogKey.id(), now, noExtensions, sha256ECDSA, vector(2, sig))
	return must(asn1.Marshal(vector(2, vector(2, sct))))
}

// vector prefixes data with its length in width bytes, as TLS does.
func vector(width int, data []byte) []byte {
	length := binary.BigEndian.AppendUint64(nil, uint64(len(data)))
	return slices.Concat(length[len(length)-width:], data)
}
