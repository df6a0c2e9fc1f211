// Checks proof files with Go's sumdb packages, and none of the lab's code.
// It prints one line for each file: "ok", or what is wrong.
package main

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

type shown struct {
	Body string
	Data []byte
	Path []tlog.Hash
}

type proof struct {
	Proof, Key, Checkpoint, Earlier string
	Path                            []tlog.Hash
	Heads                           *shown
	Entries                         []shown
}

type body struct {
	Log   string
	Seq   int64
	Data  *string
	Heads map[string]struct {
		Size int64
		Root string
	}
}

// tlog.ParseTree takes only the origin of Go's own log.
func open(text, key string) (tree tlog.Tree, err error) {
	verifier, err := note.NewVerifier(key)
	if err != nil {
		return tree, err
	}
	opened, err := note.Open([]byte(text), note.VerifierList(verifier))
	if err != nil {
		return tree, err
	}
	lines := strings.Split(opened.Text, "\n")
	if tree.N, err = strconv.ParseInt(lines[1], 10, 64); err != nil {
		return tree, err
	}
	tree.Hash, err = tlog.ParseHash(lines[2])
	return tree, err
}

func included(entry shown, trees map[string]tlog.Tree) (parsed body, err error) {
	if err = json.Unmarshal([]byte(entry.Body), &parsed); err != nil {
		return parsed, err
	}
	if sum := sha256.Sum256(entry.Data); parsed.Data != nil && *parsed.Data != hex.EncodeToString(sum[:]) {
		return parsed, errors.New("wrong data")
	}
	tree := trees[parsed.Log]
	return parsed, tlog.CheckRecord(entry.Path, tree.N, tree.Hash, parsed.Seq, tlog.RecordHash([]byte(entry.Body)))
}

func check(path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var p proof
	if err = json.Unmarshal(content, &p); err != nil {
		return err
	}
	run, err := open(p.Checkpoint, p.Key)
	if err != nil {
		return err
	}
	if p.Proof == "consistency" {
		earlier, err := open(p.Earlier, p.Key)
		if err != nil {
			return err
		}
		return tlog.CheckTree(p.Path, run.N, run.Hash, earlier.N, earlier.Hash)
	}
	trees := map[string]tlog.Tree{"run": run}
	if p.Heads != nil {
		heads, err := included(*p.Heads, trees)
		if err != nil {
			return err
		}
		for log, head := range heads.Heads {
			tree := tlog.Tree{N: head.Size}
			if _, err = hex.Decode(tree.Hash[:], []byte(head.Root)); err != nil {
				return err
			}
			trees[log] = tree
		}
	}
	if len(p.Entries) == 0 {
		return errors.New("no entries")
	}
	for _, entry := range p.Entries {
		if _, err = included(entry, trees); err != nil {
			return err
		}
	}
	return nil
}

func main() {
	for _, path := range os.Args[1:] {
		if err := check(path); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println("ok")
		}
	}
}
