package main

import (
	"go/build"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
)

var (
	protoMessage = regexp.MustCompile(`(?ms)^message (\w+) \{$(.*?)^\}`)
	protoField   = regexp.MustCompile(`(?m)^  [^/\n]* (\w+) = (\d+);`)
)

// fieldNumbers holds each package's generated.proto, by "message.field" in lower case. The wire format is generated
// from that file, and the Go struct tags are not bound to agree with it.
type fieldNumbers map[string]map[string]string

func readProto(packagePath string) map[string]string {
	found, err := build.Import(packagePath, ".", build.FindOnly)
	if err != nil {
		log.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(found.Dir, "generated.proto"))
	if err != nil {
		log.Fatal(err)
	}
	numbers := map[string]string{}
	for _, message := range protoMessage.FindAllStringSubmatch(string(text), -1) {
		for _, field := range protoField.FindAllStringSubmatch(message[2], -1) {
			numbers[strings.ToLower(message[1]+"."+field[1])] = field[2]
		}
	}
	return numbers
}

// of gives a field's number. The file names a field as its protobuf tag, its JSON or Go does.
func (n fieldNumbers) of(owner reflect.Type, field reflect.StructField, jsonName string) string {
	if n[owner.PkgPath()] == nil {
		n[owner.PkgPath()] = readProto(owner.PkgPath())
	}
	_, tagName, _ := strings.Cut(field.Tag.Get("protobuf"), "name=")
	tagName, _, _ = strings.Cut(tagName, ",")
	for _, name := range []string{tagName, jsonName, field.Name} {
		number, found := n[owner.PkgPath()][strings.ToLower(owner.Name()+"."+name)]
		if !found {
			continue
		}
		// A list type that marshals itself is the one field of a message of its own.
		if _, isWrapped := field.Type.MethodByName("Marshal"); isWrapped && field.Type.Kind() == reflect.Slice {
			return number + ".1"
		}
		return number
	}
	log.Fatalf("generated.proto has no field for %s.%s", owner, field.Name)
	return ""
}
